package ex

import (
	"regexp"
	"strconv"
)

var (
	decimalNumber  = regexp.MustCompile(`^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,4}))?$`)
	decimalSpecial = regexp.MustCompile(`(?i)^[+-]?(nan|inf|infinity|[\d.]+e[+-]?\d+)$`)
)

// DecimalNew is Decimal.new/1, so that amounts can be put in a job's args. Its arithmetic is left to ports.
func DecimalNew(value any) any {
	if StructName(value) == "Decimal" {
		return value
	}
	require(IsInteger(value) || IsBinary(value))
	if groups := decimalNumber.FindStringSubmatch(Text(value)); groups != nil && groups[2]+groups[3] != "" {
		exponent, _ := strconv.Atoi(groups[4])
		return NewStruct("Decimal", "sign", BigInt(groups[1]+"1"), "coef", BigInt(groups[2]+groups[3]), "exp", exponent-len(groups[3]))
	}
	if decimalSpecial.MatchString(Text(value)) {
		panic(NotPorted("Decimal.new(" + Inspect(value) + ")"))
	}
	panic(failure("Decimal.Error", "message", "number parsing syntax: "+Inspect(value)))
}
