package ex

import (
	"math/big"
	"reflect"
	"slices"
)

// Truthy is false for nil and false only: 0, "" and [] are true.
func Truthy(value any) bool { return value != nil && value != false }

// Boolean checks the left side of and (or of the operator given).
func Boolean(value any, operator ...Atom) bool {
	result, ok := value.(bool)
	if !ok {
		panic(failure("BadBooleanError", "term", value, "operator", append(operator, "and")[0]))
	}
	return result
}

// Negation is not/1.
func Negation(value any) bool {
	if !IsBoolean(value) {
		panic(argumentError())
	}
	return value == false
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

// IsNil is is_nil/1.
func IsNil(value any) bool { return value == nil }

// IsBoolean is is_boolean/1.
func IsBoolean(value any) bool { return is[bool](value) }

// IsAtom is is_atom/1.
func IsAtom(value any) bool { return value == nil || is[Atom](value) || is[bool](value) }

// IsInteger is is_integer/1.
func IsInteger(value any) bool { return is[int](value) || is[*big.Int](value) }

// IsFloat is is_float/1.
func IsFloat(value any) bool { return is[float64](value) }

// IsNumber is is_number/1.
func IsNumber(value any) bool { return IsInteger(value) || IsFloat(value) }

// IsBinary is is_binary/1.
func IsBinary(value any) bool { return is[string](value) }

// IsList is is_list/1.
func IsList(value any) bool { return is[List](value) }

// IsMap is is_map/1.
func IsMap(value any) bool { return is[Map](value) }

// IsTuple is is_tuple/1.
func IsTuple(value any) bool {
	_, ok := Elements(value)
	return ok
}

// IsStruct is is_struct/1,2.
func IsStruct(value any, module ...any) bool {
	if len(module) > 0 && !IsAtom(module[0]) {
		panic(argumentError())
	}
	name, ok := Lookup(value, atomStruct).(Atom)
	return ok && (len(module) == 0 || module[0] == name)
}

// IsException is is_exception/1,2.
func IsException(value any, module ...any) bool {
	return IsStruct(value, module...) && Lookup(value, atomException) == true
}

// IsFunction is is_function/1,2.
func IsFunction(value any, arity ...any) bool {
	count := Arity(value)
	isFunc := count >= 0
	switch {
	case len(arity) == 0:
		return isFunc
	case !IsInteger(arity[0]):
		panic(badArgument(2, "not an integer"))
	case Less(arity[0], 0):
		panic(badArgument(2, "out of range"))
	}
	return isFunc && arity[0] == count
}

// Arity gives the number of a function's parameters, or -1 for any other value.
func Arity(value any) int {
	if handle, ok := value.(Handle); ok {
		return handle.Arity()
	} else if bound, ok := value.(*closure); ok {
		return bound.arity()
	} else if reflect.ValueOf(value).Kind() == reflect.Func {
		return reflect.TypeOf(value).NumIn()
	}
	return -1
}

// IsKeyword is Keyword.keyword?/1.
func IsKeyword(value any) bool {
	list, ok := value.(List)
	return ok && !slices.ContainsFunc(list, func(item any) bool {
		entry, ok := TupleOf(item, 2)
		return !ok || !IsAtom(entry[0])
	})
}

// need is the guard of a library function on the type of one argument.
func need[T any](value any) T {
	typed, ok := value.(T)
	require(ok)
	return typed
}

// needInt reads a count or an index. One beyond 64 bits is as far out of reach as one of 62.
func needInt(value any) int {
	const far = 1 << 61
	if huge, ok := value.(*big.Int); ok {
		return huge.Sign() * far
	}
	return min(max(need[int](value), -far), far)
}

func needCount(value any, least int) int {
	count := needInt(value)
	require(count >= least)
	return count
}

func needPair(value any) (first, second any) {
	elements, ok := TupleOf(value, 2)
	require(ok)
	return elements[0], elements[1]
}

func needMap(value any) Map {
	m, ok := value.(Map)
	if !ok {
		panic(failure("BadMapError", "term", value))
	}
	return m
}

func needStruct(value any, module string) Map {
	require(StructName(value) == module)
	return value.(Map)
}

// needOptions reads a keyword list. An option that is not known must not be ignored silently.
func needOptions(value any, known ...Atom) map[Atom]any {
	require(IsKeyword(value))
	options := map[Atom]any{}
	for _, entry := range slices.Backward(value.(List)) {
		key, item := needPair(entry)
		name, _ := atomName(key)
		if !slices.Contains(known, Atom(name)) {
			panic(NotPorted("the option :" + name))
		}
		options[Atom(name)] = item
	}
	return options
}

// IsNonStructMap is is_non_struct_map/1.
func IsNonStructMap(value any) bool { return IsMap(value) && !IsAtom(Lookup(value, atomStruct)) }
