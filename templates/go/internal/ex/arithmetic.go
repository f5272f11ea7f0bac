package ex

import (
	"math"
	"math/big"
)

func toBig(value any) *big.Int {
	switch value := value.(type) {
	case int:
		return big.NewInt(int64(value))
	case *big.Int:
		return value
	}
	panic(arithmeticError())
}

func toFloat(value any) float64 {
	switch value := value.(type) {
	case float64:
		return value
	case int:
		return float64(value)
	}
	float, _ := toBig(value).Float64()
	return finite(float)
}

func finite(value float64) float64 {
	if math.IsInf(value, 0) || math.IsNaN(value) {
		panic(arithmeticError())
	}
	return value
}

// smallInts reports whether both are integers whose sum, difference and product fit an int.
func smallInts(left, right any) (a, b int, ok bool) {
	a, leftOk := left.(int)
	b, rightOk := right.(int)
	return a, b, leftOk && rightOk && a == int(int32(a)) && b == int(int32(b))
}

// Add is +.
func Add(left, right any) any {
	if a, b, ok := smallInts(left, right); ok {
		return a + b
	}
	if IsFloat(left) || IsFloat(right) {
		return finite(toFloat(left) + toFloat(right))
	}
	return shrink(new(big.Int).Add(toBig(left), toBig(right)))
}

// Subtract is -.
func Subtract(left, right any) any {
	if a, b, ok := smallInts(left, right); ok {
		return a - b
	}
	if IsFloat(left) || IsFloat(right) {
		return finite(toFloat(left) - toFloat(right))
	}
	return shrink(new(big.Int).Sub(toBig(left), toBig(right)))
}

// Multiply is *.
func Multiply(left, right any) any {
	if a, b, ok := smallInts(left, right); ok {
		return a * b
	}
	if IsFloat(left) || IsFloat(right) {
		return finite(toFloat(left) * toFloat(right))
	}
	return shrink(new(big.Int).Mul(toBig(left), toBig(right)))
}

// Divide is /, which always gives a float.
func Divide(left, right any) float64 { return finite(toFloat(left) / toFloat(right)) }

// Negate is unary -.
func Negate(value any) any { return Multiply(value, -1) }

// Positive is unary +.
func Positive(value any) any { return Multiply(value, 1) }

func divisor(value any) *big.Int {
	if value == 0 {
		panic(arithmeticError())
	}
	return toBig(value)
}

// Div is div/2.
func Div(left, right any) any {
	if a, b, ok := smallInts(left, right); ok && b != 0 {
		return a / b
	}
	return shrink(new(big.Int).Quo(toBig(left), divisor(right)))
}

// Rem is rem/2.
func Rem(left, right any) any {
	if a, b, ok := smallInts(left, right); ok && b != 0 {
		return a % b
	}
	return shrink(new(big.Int).Rem(toBig(left), divisor(right)))
}

// floorDivMod divides toward negative infinity, as calendars need.
func floorDivMod(dividend, by int) (quotient, remainder int) {
	remainder = (dividend%by + by) % by
	return (dividend - remainder) / by, remainder
}

func needNumber(value any) any {
	if !IsNumber(value) {
		panic(badArgument(1, "not a number"))
	}
	return value
}

// Abs is abs/1.
func Abs(value any) any {
	if Less(needNumber(value), 0) {
		return Negate(value)
	}
	return value
}

func toInteger(value any, round func(float64) float64) any {
	float, ok := needNumber(value).(float64)
	if !ok {
		return value
	}
	whole, _ := big.NewFloat(round(float)).Int(nil)
	return shrink(whole)
}

// Trunc is trunc/1.
func Trunc(value any) any { return toInteger(value, math.Trunc) }

// Round is round/1.
func Round(value any) any { return toInteger(value, math.Round) }

// Floor is floor/1.
func Floor(value any) any { return toInteger(value, math.Floor) }

// Ceil is ceil/1.
func Ceil(value any) any { return toInteger(value, math.Ceil) }
