package ex

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
)

// Decimal's arithmetic in its default context. No big.Int is changed once a decimalParts holds it.

func bigPowerOfTen(exponent int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil)
}

// scaled returns the signed coefficient at an exponent that is no larger.
func (d decimalParts) scaled(exp int) *big.Int {
	scaled := bigPowerOfTen(d.exp - exp)
	return scaled.Mul(scaled, d.coef).Mul(scaled, big.NewInt(int64(d.sign)))
}

// shortened drops the last digits.
func (d decimalParts) shortened(places int, mode any) decimalParts {
	unit := bigPowerOfTen(places)
	kept, rest := new(big.Int).QuoRem(d.coef, unit, new(big.Int))
	half := new(big.Int).Lsh(rest, 1).Cmp(unit)
	goesUp, known := map[Atom]bool{
		"down":      false,
		"up":        true,
		"ceiling":   rest.Sign() > 0 && d.sign > 0,
		"floor":     rest.Sign() > 0 && d.sign < 0,
		"half_up":   half >= 0,
		"half_down": half > 0,
		"half_even": half > 0 || half == 0 && kept.Bit(0) == 1,
	}[need[Atom](mode)]
	if require(known); goesUp {
		kept.Add(kept, big.NewInt(1))
	}
	return decimalParts{d.sign, kept, d.exp + places}
}

// result rounds to the precision.
func (d decimalParts) result(digits []any) any {
	if excess := d.length() - decimalPrecision(digits); excess > 0 {
		d = d.shortened(excess, Atom("half_up"))
	}
	if size := d.exp + d.length() - 1; max(size, -size) >= decimalMostExponent {
		panic(NotPorted("a Decimal with the exponent " + strconv.Itoa(d.exp)))
	}
	return d.value()
}

func decimalOperand(value any, digits []any) decimalParts {
	if IsFloat(value) {
		panic(ArgumentError("implicit conversion of " + Inspect(value) + " to Decimal is not allowed"))
	}
	return finiteDecimal(DecimalNew(value, digits...))
}

func decimalSum(a, b decimalParts, digits []any) any {
	exp := min(a.exp, b.exp)
	total := new(big.Int).Add(a.scaled(exp), b.scaled(exp))
	sign := cmp.Or(total.Sign(), max(a.sign, b.sign))
	return decimalParts{sign, total.Abs(total), exp}.result(digits)
}

// DecimalAdd is Decimal.add/2.
func DecimalAdd(left, right any, digits ...any) any {
	return decimalSum(decimalOperand(left, digits), decimalOperand(right, digits), digits)
}

// DecimalSub is Decimal.sub/2.
func DecimalSub(left, right any, digits ...any) any {
	a, b := decimalOperand(left, digits), decimalOperand(right, digits)
	return decimalSum(a, decimalParts{-b.sign, b.coef, b.exp}, digits)
}

// DecimalMult is Decimal.mult/2.
func DecimalMult(left, right any, digits ...any) any {
	a, b := decimalOperand(left, digits), decimalOperand(right, digits)
	return decimalParts{a.sign * b.sign, new(big.Int).Mul(a.coef, b.coef), a.exp + b.exp}.result(digits)
}

func decimalDivision(left, right any, digits []any) (a, b decimalParts) {
	switch a, b = decimalOperand(left, digits), decimalOperand(right, digits); {
	case b.coef.Sign() != 0:
		return a, b
	case a.coef.Sign() != 0:
		panic(decimalError(Atom("division_by_zero"), nil))
	}
	panic(decimalError(Atom("invalid_operation"), "0 / 0"))
}

// DecimalDiv is Decimal.div/2.
func DecimalDiv(left, right any, digits ...any) any {
	a, b := decimalDivision(left, right, digits)
	// The quotient gains decimals until it is exact, or has one digit more than is kept.
	quotient, rest := new(big.Int).QuoRem(a.coef, b.coef, new(big.Int))
	exp, ten, enough := a.exp-b.exp, big.NewInt(10), bigPowerOfTen(decimalPrecision(digits))
	for ; rest.Sign() != 0 && quotient.Cmp(enough) < 0; exp-- {
		digit, _ := new(big.Int).QuoRem(new(big.Int).Mul(rest, ten), b.coef, rest)
		quotient.Mul(quotient, ten).Add(quotient, digit)
	}
	return decimalParts{a.sign * b.sign, quotient, exp}.result(digits)
}

func wholeQuotient(a, b decimalParts, digits []any) decimalParts {
	exp := min(a.exp, b.exp)
	quotient := new(big.Int).Quo(a.scaled(exp), b.scaled(exp))
	if quotient.Abs(quotient).Cmp(bigPowerOfTen(decimalPrecision(digits))) > 0 {
		panic(decimalError(Atom("invalid_operation"), "integer division impossible, quotient too large"))
	}
	return decimalParts{a.sign * b.sign, quotient, 0}
}

// DecimalDivInt is Decimal.div_int/2.
func DecimalDivInt(left, right any, digits ...any) any {
	a, b := decimalDivision(left, right, digits)
	quotient := wholeQuotient(a, b, digits)
	if quotient.coef.Sign() == 0 {
		quotient.exp = a.exp - b.exp
	}
	return quotient.value()
}

// DecimalRem is Decimal.rem/2.
func DecimalRem(left, right any, digits ...any) any {
	a, b := decimalDivision(left, right, digits)
	if quotient := wholeQuotient(a, b, digits); quotient.coef.Sign() != 0 {
		return DecimalSub(left, DecimalMult(right, quotient.value(), digits...), digits...)
	}
	if a.length() > decimalDigits && decimalPrecision(digits) == decimalDigits {
		panic(NotPorted("a remainder that only some releases of Decimal 2 round"))
	}
	return a.result(digits)
}

// DecimalAbs is Decimal.abs/1.
func DecimalAbs(value any, digits ...any) any {
	number := finiteDecimal(value)
	return decimalParts{1, number.coef, number.exp}.result(digits)
}

// DecimalNegate is Decimal.negate/1.
func DecimalNegate(value any, digits ...any) any {
	number := decimalOperand(value, digits)
	return decimalParts{-number.sign, number.coef, number.exp}.result(digits)
}

// DecimalNormalize is Decimal.normalize/1.
func DecimalNormalize(value any, digits ...any) any {
	number := finiteDecimal(value)
	if number.coef.Sign() == 0 {
		return decimalParts{number.sign, number.coef, 0}.value()
	}
	for Rem(shrink(number.coef), 10) == 0 {
		number = number.shortened(1, Atom("down"))
	}
	return number.result(digits)
}

// DecimalRound is Decimal.round/1,2,3. The precision may follow the places and the mode.
func DecimalRound(value any, options ...any) any {
	digits := options[min(len(options), 2):]
	number := finiteDecimal(DecimalNormalize(decimalOperand(value, digits).value(), digits...))
	exp := -needInt(optional(options, 0, 0))
	if max(exp, -exp) > decimalMostExponent {
		panic(NotPorted("a Decimal with " + strconv.Itoa(-exp) + " places"))
	}
	if number.exp < exp {
		return number.shortened(exp-number.exp, optional(options, 1, Atom("half_up"))).result(digits)
	}
	return decimalParts{number.sign, new(big.Int).Abs(number.scaled(exp)), exp}.result(digits)
}

func decimalOrder(left, right any, digits []any) int {
	a, b := decimalOperand(left, digits), decimalOperand(right, digits)
	exp := min(a.exp, b.exp)
	return a.scaled(exp).Cmp(b.scaled(exp))
}

// DecimalCompare is Decimal.compare/2.
func DecimalCompare(left, right any, digits ...any) any {
	return []Atom{"lt", "eq", "gt"}[decimalOrder(left, right, digits)+1]
}

// DecimalEq is Decimal.eq?/2 and Decimal.equal?/2.
func DecimalEq(left, right any, digits ...any) bool { return decimalOrder(left, right, digits) == 0 }

// DecimalGt is Decimal.gt?/2.
func DecimalGt(left, right any, digits ...any) bool { return decimalOrder(left, right, digits) > 0 }

// DecimalGte is Decimal.gte?/2.
func DecimalGte(left, right any, digits ...any) bool { return decimalOrder(left, right, digits) >= 0 }

// DecimalLt is Decimal.lt?/2.
func DecimalLt(left, right any, digits ...any) bool { return decimalOrder(left, right, digits) < 0 }

// DecimalLte is Decimal.lte?/2.
func DecimalLte(left, right any, digits ...any) bool { return decimalOrder(left, right, digits) <= 0 }

// decimalExtreme lets the sign and then the exponent decide between equal numbers.
func decimalExtreme(left, right any, direction int, digits []any) any {
	a, b := decimalOperand(left, digits), decimalOperand(right, digits)
	if cmp.Or(decimalOrder(left, right, digits), a.sign-b.sign, (a.exp-b.exp)*a.sign)*direction > 0 {
		return a.result(digits)
	}
	return b.result(digits)
}

// DecimalMax is Decimal.max/2.
func DecimalMax(left, right any, digits ...any) any { return decimalExtreme(left, right, 1, digits) }

// DecimalMin is Decimal.min/2.
func DecimalMin(left, right any, digits ...any) any { return decimalExtreme(left, right, -1, digits) }

// DecimalPositive is Decimal.positive?/1.
func DecimalPositive(value any) bool {
	number := finiteDecimal(value)
	return number.sign*number.coef.Sign() > 0
}

// DecimalNegative is Decimal.negative?/1.
func DecimalNegative(value any) bool {
	number := finiteDecimal(value)
	return number.sign*number.coef.Sign() < 0
}

// DecimalToInteger is Decimal.to_integer/1.
func DecimalToInteger(value any) any {
	number := finiteDecimal(value)
	exp := min(number.exp, 0)
	whole, rest := new(big.Int).QuoRem(number.scaled(exp), bigPowerOfTen(-exp), new(big.Int))
	if rest.Sign() != 0 {
		panic(ArgumentError("cannot convert " + Inspect(value) + " without losing precision"))
	}
	return shrink(whole)
}

// DecimalToFloat is Decimal.to_float/1.
func DecimalToFloat(value any) float64 {
	const smallestNormal = 0x1p-1022
	number := finiteDecimal(value)
	if number.coef.Sign() == 0 {
		return 0
	}
	nearest, _ := strconv.ParseFloat(Text(value), 64)
	if size := math.Abs(nearest); size <= smallestNormal || size >= math.MaxFloat64 {
		panic(NotPorted("a Decimal beyond the range of a float"))
	}
	// Decimal takes a whole number of 53 bits for a tie, and rounds it to even.
	if number.exp == 0 && number.coef.BitLen() == 53 {
		return nearest + float64(number.sign*int(number.coef.Bit(0)))
	}
	return nearest
}

func (d decimalParts) length() int { return len(d.coef.String()) }
