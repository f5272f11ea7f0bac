package ex

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// The last, optional argument of these functions is the precision: 28, or 34 from Decimal 3.
const decimalDigits = 28

// Decimal 3 reads no larger exponent, and its results overflow or underflow about here.
const decimalMostExponent = 6144

var (
	decimalNumber  = regexp.MustCompile(`^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?`)
	decimalSpecial = regexp.MustCompile(`^([+-]?)(?:([nN][aA][nN])|[iI][nN][fF]([iI][nN][iI][tT][yY])?)`)
	decimalLoneE   = regexp.MustCompile(`^[eE]([+-]|$)`)
)

// decimalParts is a finite Decimal.
type decimalParts struct {
	sign int
	coef *big.Int
	exp  int
}

func (d decimalParts) value() any {
	return NewStruct("Decimal", "sign", d.sign, "coef", shrink(d.coef), "exp", d.exp)
}

func decimalPrecision(digits []any) int { return needInt(optional(digits, 0, decimalDigits)) }

func decimalError(signal, reason any) *Raised {
	return failure("Decimal.Error", "signal", signal, "reason", reason)
}

func isBeyondDecimalLimits(coef, exp any, digits []any) bool {
	most := decimalPrecision(digits)
	return most != decimalDigits && (len(Text(coef)) > most || Greater(Abs(exp), decimalMostExponent))
}

// scanDecimal returns the Decimal that text starts with, or nil.
func scanDecimal(text string, digits []any) (value any, rest string) {
	var coef, exp any = Atom("inf"), 0
	groups := decimalSpecial.FindStringSubmatch(text)
	switch {
	case groups == nil:
		if groups = decimalNumber.FindStringSubmatch(text); groups[2]+groups[3] == "" {
			return nil, text
		}
		if coef, exp = BigInt(groups[2]+groups[3]), -len(groups[3]); groups[4] != "" {
			exp = Add(exp, BigInt(groups[4]))
		}
		if isBeyondDecimalLimits(coef, exp, digits) {
			return nil, text
		}
	case groups[2] != "":
		coef = Atom("NaN")
	case groups[3] == "" && len(text)-len(groups[0]) >= len("inity"):
		return nil, text
	}
	sign, _ := strconv.Atoi(groups[1] + "1")
	return NewStruct("Decimal", "sign", sign, "coef", coef, "exp", exp), text[len(groups[0]):]
}

// refuseLoneE is there because releases of Decimal 2 disagree about an e that no exponent follows.
func refuseLoneE(found bool, digits []any) {
	if found && decimalPrecision(digits) == decimalDigits {
		panic(NotPorted("a Decimal with an `e` and no exponent"))
	}
}

// DecimalParse is Decimal.parse/1.
func DecimalParse(written any, digits ...any) any {
	value, rest := scanDecimal(need[string](written), digits)
	if value == nil {
		return atomError
	}
	refuseLoneE(strings.IndexAny(rest, "eE") == 0, digits)
	return Tuple{value, rest}
}

// DecimalCast is Decimal.cast/1.
func DecimalCast(value any, digits ...any) any {
	switch {
	case IsBinary(value):
		scanned, rest := scanDecimal(value.(string), digits)
		if refuseLoneE(scanned != nil && decimalLoneE.MatchString(rest), digits); rest != "" {
			return atomError
		}
		value = scanned
	case IsFloat(value):
		value = DecimalFromFloat(value)
	case IsInteger(value):
		value = DecimalNew(value)
	}
	if StructName(value) != "Decimal" || isBeyondDecimalLimits(Field(value, "coef"), Field(value, "exp"), digits) {
		return atomError
	}
	return Ok{value}
}

// DecimalNew is Decimal.new/1.
func DecimalNew(value any, digits ...any) any {
	if StructName(value) == "Decimal" {
		return value
	}
	if IsInteger(value) {
		return decimalParts{toBig(value).Sign() | 1, toBig(Abs(value)), 0}.value()
	}
	result, ok := DecimalCast(need[string](value), digits...).(Ok)
	if !ok {
		panic(decimalError(nil, "number parsing syntax: "+Inspect(value)))
	}
	return finiteDecimal(result.Value).value()
}

// DecimalFromFloat is Decimal.from_float/1.
func DecimalFromFloat(value any) any {
	return DecimalNew(strings.Replace(Text(need[float64](value)), ".0e", "e", 1))
}

func finiteDecimal(value any) decimalParts {
	fields := needStruct(value, "Decimal")
	if !IsInteger(fields.at("coef")) || Greater(Abs(fields.at("exp")), 9999) {
		panic(NotPorted("a Decimal that is not finite, or has the exponent " + Text(fields.at("exp"))))
	}
	return decimalParts{fields.intAt("sign"), toBig(fields.at("coef")), fields.intAt("exp")}
}

// DecimalToString is Decimal.to_string/1,2.
func DecimalToString(value any, style ...any) string {
	number := finiteDecimal(value)
	switch chosen := optional(style, 0, Atom("scientific")); {
	case chosen == Atom("raw") && number.exp != 0:
		return Text(decimalParts{number.sign, number.coef, 0}.value()) + "E" + strconv.Itoa(number.exp)
	case chosen == Atom("raw") || chosen == Atom("normal"):
		return decimalText(value.(Map), false)
	default:
		require(chosen == Atom("scientific"))
		return Text(value)
	}
}
