package ex

import (
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func isBase(base any) bool { return is[int](base) && base.(int) >= 2 && base.(int) <= 36 }

// IntegerParse is Integer.parse/1,2.
func IntegerParse(value any, base ...any) any {
	radix := optional(base, 0, 10)
	if !isBase(radix) {
		panic(ArgumentError("invalid base " + Inspect(radix)))
	}
	text, start := need[string](value), 0
	if strings.HasPrefix(text, "+") || strings.HasPrefix(text, "-") {
		start = 1
	}
	digits := "0123456789abcdefghijklmnopqrstuvwxyz"[:radix.(int)]
	rest := strings.TrimLeft(text[start:], digits+strings.ToUpper(digits))
	parsed, ok := new(big.Int).SetString(text[:len(text)-len(rest)], radix.(int))
	if !ok {
		return atomError
	}
	return Tuple{shrink(parsed), rest}
}

// IntegerToString is Integer.to_string/1,2.
func IntegerToString(value any, base ...any) string {
	radix := optional(base, 0, 10)
	if !IsInteger(value) {
		panic(badArgument(1, "not an integer"))
	}
	if !isBase(radix) {
		panic(badArgument(2, "not an integer in the range 2 through 36"))
	}
	return strings.ToUpper(toBig(value).Text(radix.(int)))
}

// IntegerDigits is Integer.digits/1,2.
func IntegerDigits(value any, base ...any) List {
	radix := optional(base, 0, 10)
	require(IsInteger(value) && needInt(radix) >= 2)
	digits := List{Rem(value, radix)}
	for rest := Div(value, radix); rest != 0; rest = Div(rest, radix) {
		digits = append(digits, Rem(rest, radix))
	}
	slices.Reverse(digits)
	return digits
}

// IntegerUndigits is Integer.undigits/1,2.
func IntegerUndigits(digits any, base ...any) any {
	radix, total := optional(base, 0, 10), any(0)
	needCount(radix, 2)
	for _, digit := range need[List](digits) {
		if require(IsInteger(digit)); GreaterEqual(digit, radix) {
			panic(ArgumentError("invalid digit " + Text(digit) + " in base " + Text(radix)))
		}
		total = Add(Multiply(total, radix), digit)
	}
	return total
}

// IntegerMod is Integer.mod/2.
func IntegerMod(dividend, by any) any { return Rem(Add(Rem(dividend, by), by), by) }

// IntegerFloorDiv is Integer.floor_div/2.
func IntegerFloorDiv(dividend, by any) any {
	return Div(Subtract(dividend, IntegerMod(dividend, by)), by)
}

// IntegerGcd is Integer.gcd/2.
func IntegerGcd(left, right any) any {
	require(IsInteger(left) && IsInteger(right))
	return shrink(new(big.Int).GCD(nil, nil, toBig(left), toBig(right)))
}

// IntegerPow is Integer.pow/2.
func IntegerPow(base, exponent any) any {
	if require(IsInteger(base) && IsInteger(exponent)); Less(exponent, 0) {
		panic(arithmeticError())
	}
	return shrink(new(big.Int).Exp(toBig(base), toBig(exponent), nil))
}

// IntegerIsEven is Integer.is_even/1.
func IntegerIsEven(value any) bool { return IsInteger(value) && toBig(value).Bit(0) == 0 }

// IntegerIsOdd is Integer.is_odd/1.
func IntegerIsOdd(value any) bool { return IsInteger(value) && toBig(value).Bit(0) == 1 }

var floatPrefix = regexp.MustCompile(`^[+-]?\d+(\.\d+)?([eE][+-]?\d+)?`)

// FloatParse is Float.parse/1.
func FloatParse(value any) any {
	token := floatPrefix.FindString(need[string](value))
	parsed, err := strconv.ParseFloat(token, 64)
	if err != nil {
		return atomError
	}
	return Tuple{parsed, value.(string)[len(token):]}
}

// FloatToString is Float.to_string/1.
func FloatToString(value any) string { return floatText(need[float64](value)) }

// toPrecision works on the float's exact value: 5.5675 is a little below that, so rounds to 5.567.
func toPrecision(value any, precision []any, whole func(numerator, denominator any) any) float64 {
	exact, places := exactly(need[float64](value)), optional(precision, 0, 0)
	if !IsInteger(places) || Less(places, 0) || Greater(places, 15) {
		panic(ArgumentError("precision " + Inspect(places) + " is out of valid range of 0..15"))
	}
	if exact.Sign() == 0 {
		return value.(float64)
	}
	scale := IntegerPow(10, places)
	scaled := whole(Multiply(exact.Num(), scale), shrink(exact.Denom()))
	result, _ := new(big.Rat).SetFrac(toBig(scaled), toBig(scale)).Float64()
	return result
}

// FloatRound is Float.round/1,2.
func FloatRound(value any, precision ...any) float64 {
	if optional(precision, 0, 0) == 0 {
		return toFloat(Round(need[float64](value)))
	}
	return toPrecision(value, precision, func(numerator, denominator any) any {
		half := Multiply(denominator, Compare(numerator, 0))
		return Div(Add(Multiply(numerator, 2), half), Multiply(denominator, 2))
	})
}

// FloatFloor is Float.floor/1,2.
func FloatFloor(value any, precision ...any) float64 {
	return toPrecision(value, precision, IntegerFloorDiv)
}

// FloatCeil is Float.ceil/1,2.
func FloatCeil(value any, precision ...any) float64 {
	if optional(precision, 0, 0) == 0 {
		return math.Ceil(need[float64](value))
	}
	return toPrecision(value, precision, func(numerator, denominator any) any {
		return Negate(IntegerFloorDiv(Negate(numerator), denominator))
	})
}

func operand(value any) float64 { return toFloat(needNumber(value)) }

// MathCeil is :math.ceil/1.
func MathCeil(value any) float64 { return math.Ceil(operand(value)) }

// MathFloor is :math.floor/1.
func MathFloor(value any) float64 { return math.Floor(operand(value)) }

// MathFmod is :math.fmod/2.
func MathFmod(dividend, by any) float64 { return finite(math.Mod(operand(dividend), operand(by))) }

// MathPi is :math.pi/0.
func MathPi() float64 { return math.Pi }

// MathSqrt is :math.sqrt/1.
func MathSqrt(value any) float64 { return finite(math.Sqrt(operand(value))) }

// MathPow is :math.pow/2.
func MathPow(base, exponent any) float64 {
	x, y := operand(base), operand(exponent)
	estimate := finite(math.Pow(x, y))
	if estimate == 0 || y == 0 {
		return estimate
	}
	// math.Pow is often a digit off the C library's answer, which is all but correctly rounded.
	whole, fraction := math.Modf(math.Abs(y))
	wide := func(value float64) *big.Float { return big.NewFloat(value).SetPrec(256) }
	result := wide(1)
	for square := wide(math.Abs(x)); whole > 0; whole = math.Floor(whole / 2) {
		if math.Mod(whole, 2) == 1 {
			result.Mul(result, square)
		}
		square.Mul(square, square)
	}
	for root := wide(math.Abs(x)); fraction > 0; {
		root.Sqrt(root)
		if whole, fraction = math.Modf(fraction * 2); whole == 1 {
			result.Mul(result, root)
		}
	}
	if y < 0 {
		result.Quo(wide(1), result)
	}
	rounded, _ := result.Float64()
	return finite(math.Copysign(rounded, estimate))
}

// Power is **.
func Power(base, exponent any) any {
	require(IsNumber(base) && IsNumber(exponent))
	if IsInteger(base) && IsInteger(exponent) && GreaterEqual(exponent, 0) {
		return IntegerPow(base, exponent)
	}
	return MathPow(base, exponent)
}

// RandUniform is :rand.uniform/0,1.
func RandUniform(limit ...any) any {
	if len(limit) == 0 {
		return rand.Float64()
	}
	return rand.IntN(needCount(limit[0], 1)) + 1
}
