package ex

import (
	"cmp"
	"math/big"
	"slices"
)

const (
	rankNumber = iota
	rankAtom
	rankFunction
	rankTuple
	rankMap
	rankList
	rankBinary
	rankForeign
)

func rank(value any) int {
	switch value.(type) {
	case int, float64, *big.Int:
		return rankNumber
	case nil, bool, Atom:
		return rankAtom
	case Tuple, Ok, Error, Cancel, Discard, Snooze:
		return rankTuple
	case Map:
		return rankMap
	case List:
		return rankList
	case string:
		return rankBinary
	}
	if IsFunction(value) {
		return rankFunction
	}
	return rankForeign
}

// Compare returns -1, 0 or 1, by the order that Elixir puts on any two values.
func Compare(left, right any) int { return compare(left, right, false) }

// compare with strict is the order of map keys, where integers come before all floats.
func compare(left, right any, strict bool) int {
	kind := rank(left)
	if order := cmp.Compare(kind, rank(right)); order != 0 {
		return order
	}
	switch kind {
	case rankNumber:
		return compareNumbers(left, right, strict)
	case rankBinary:
		return cmp.Compare(left.(string), right.(string))
	case rankAtom:
		first, _ := atomName(left)
		second, _ := atomName(right)
		return cmp.Compare(first, second)
	case rankList:
		return compareItems(left.(List), right.(List), strict)
	case rankTuple:
		first, _ := Elements(left)
		second, _ := Elements(right)
		if len(first) != len(second) {
			return cmp.Compare(len(first), len(second))
		}
		return compareItems(first, second, strict)
	case rankMap:
		return compareMaps(left.(Map), right.(Map), strict)
	}
	if is[Handle](left) && is[Handle](right) {
		return cmp.Compare(left.(Handle).Number(), right.(Handle).Number())
	} else if is[Tail](left) && is[Tail](right) {
		return compare(left.(Tail).value, right.(Tail).value, strict)
	}
	panic(NotPorted("comparing two functions or Go values"))
}

func compareItems(left, right List, strict bool) int {
	return slices.CompareFunc(left, right, func(a, b any) int { return compare(a, b, strict) })
}

func compareMaps(left, right Map, strict bool) int {
	if left.root == right.root || left.Len() != right.Len() {
		return cmp.Compare(left.Len(), right.Len())
	}
	if order := compareItems(left.keys(), right.keys(), true); order != 0 {
		return order
	}
	return compareItems(left.values(), right.values(), strict)
}

func compareNumbers(left, right any, strict bool) int {
	switch {
	case is[int](left) && is[int](right):
		return cmp.Compare(left.(int), right.(int))
	case IsFloat(left) && IsFloat(right):
		return cmp.Compare(left.(float64), right.(float64))
	case strict && IsFloat(left):
		return 1
	case strict && IsFloat(right):
		return -1
	}
	return exactly(left).Cmp(exactly(right))
}

func exactly(number any) *big.Rat {
	if float, ok := number.(float64); ok {
		return new(big.Rat).SetFloat64(float)
	}
	return new(big.Rat).SetInt(toBig(number))
}

// Equal is ==: 1 equals 1.0.
func Equal(left, right any) bool { return compare(left, right, false) == 0 }

// NotEqual is !=.
func NotEqual(left, right any) bool { return !Equal(left, right) }

// Same is ===, which is also how patterns compare: 1 is not 1.0.
func Same(left, right any) bool { return compare(left, right, true) == 0 }

// NotSame is !==.
func NotSame(left, right any) bool { return !Same(left, right) }

// Less is <.
func Less(left, right any) bool { return Compare(left, right) < 0 }

// LessEqual is <=.
func LessEqual(left, right any) bool { return Compare(left, right) <= 0 }

// Greater is >.
func Greater(left, right any) bool { return Compare(left, right) > 0 }

// GreaterEqual is >=.
func GreaterEqual(left, right any) bool { return Compare(left, right) >= 0 }

// Min is min/2.
func Min(left, right any) any {
	if LessEqual(left, right) {
		return left
	}
	return right
}

// Max is max/2.
func Max(left, right any) any {
	if GreaterEqual(left, right) {
		return left
	}
	return right
}
