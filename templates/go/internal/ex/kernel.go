package ex

import (
	"reflect"
	"slices"
	"sync/atomic"
)

// Concat is <>.
func Concat(left, right any) string {
	if !IsBinary(left) || !IsBinary(right) {
		panic(ArgumentError("construction of binary failed: expected a binary"))
	}
	return left.(string) + right.(string)
}

// headroom follows the last item of a list that Cons made, in the slice's spare capacity.
// It lets the next Cons fill the slot in front, so that building by [item | list] takes linear time.
type headroom struct {
	buffer []any
	// used counts the slots taken, from the end. Only one list can claim each.
	used atomic.Int64
}

// Cons is [head | tail].
func Cons(head, tail any) List {
	list, ok := tail.(List)
	if !ok {
		panic(NotPorted("an improper list"))
	}
	size := len(list)
	room, _ := optional(list[:cap(list)], size, nil).(*headroom)
	if room == nil || size+1 == len(room.buffer) || !room.used.CompareAndSwap(int64(size), int64(size+1)) {
		room = &headroom{buffer: make([]any, size+size/4+8)}
		room.used.Store(int64(size + 1))
		room.buffer[len(room.buffer)-1] = room
		copy(room.buffer[len(room.buffer)-1-size:], list)
	}
	list = room.buffer[len(room.buffer)-2-size : len(room.buffer)-1]
	list[0] = head
	return list
}

// Append is ++.
func Append(left, right any) any {
	switch list, ok := left.(List); {
	case !ok || len(list) > 0 && is[Tail](list[len(list)-1]):
		panic(argumentError())
	case len(list) == 0:
		return right
	case !IsList(right):
		panic(NotPorted("an improper list"))
	default:
		return slices.Concat(list, right.(List))
	}
}

// Difference is --: each item of right removes its first occurrence.
func Difference(left, right any) List {
	if !IsList(left) || !IsList(right) {
		panic(argumentError())
	}
	unwanted, kept := frequencies(right, Identity), List{}
	for _, item := range left.(List) {
		if count, _ := Lookup(unwanted, item).(int); count > 0 {
			unwanted = unwanted.Put(item, count-1)
		} else {
			kept = append(kept, item)
		}
	}
	return kept
}

func frequencies(items, by any) Map {
	var counts Map
	for item := range Iterate(items) {
		key := Call(by, item)
		count, _ := Lookup(counts, key).(int)
		counts = counts.Put(key, count+1)
	}
	return counts
}

// Length is length/1.
func Length(value any) int {
	if !IsList(value) {
		panic(badArgument(1, "not a list"))
	}
	return len(value.(List))
}

func nonEmpty(value any) List {
	list, _ := value.(List)
	if len(list) == 0 {
		panic(badArgument(1, "not a nonempty list"))
	}
	return list
}

// Hd is hd/1.
func Hd(list any) any { return nonEmpty(list)[0] }

// Tl is tl/1.
func Tl(list any) List { return nonEmpty(list)[1:] }

func tupleArgument(tuple any, position int) []any {
	elements, ok := Elements(tuple)
	if !ok {
		panic(badArgument(position, "not a tuple"))
	}
	return elements
}

// TupleSize is tuple_size/1.
func TupleSize(tuple any) int { return len(tupleArgument(tuple, 1)) }

// Elem is elem/2.
func Elem(tuple, index any) any {
	Add(index, 1) // Erlang counts from one, so an index that is no number is an ArithmeticError.
	elements := tupleArgument(tuple, 2)
	i, ok := index.(int)
	if !ok || i < 0 || i >= len(elements) {
		panic(badArgument(1, "out of range"))
	}
	return elements[i]
}

// PutElem is put_elem/3.
func PutElem(tuple, index, value any) any {
	Elem(tuple, index)
	elements := slices.Clone(tupleArgument(tuple, 2))
	elements[index.(int)] = value
	return NewTuple(elements...)
}

// ByteSize is byte_size/1.
func ByteSize(value any) int {
	if !IsBinary(value) {
		panic(badArgument(1, "not a bitstring"))
	}
	return len(value.(string))
}

// BinaryPart is binary_part/3.
func BinaryPart(value, start, size any) string {
	if !IsBinary(value) || !IsInteger(start) || !IsInteger(size) {
		panic(argumentError())
	}
	from, to := needInt(start), needInt(start)+needInt(size)
	if min(from, to) < 0 || max(from, to) > ByteSize(value) {
		panic(argumentError())
	}
	return value.(string)[min(from, to):max(from, to)]
}

// MapSize is map_size/1.
func MapSize(value any) int { return needMap(value).Len() }

// IsMapKey is is_map_key/2.
func IsMapKey(value, key any) bool { return HasKey(needMap(value), key) }

// Fetch matches value against %{^key => found}.
func Fetch(value, key any) (found any, ok bool) {
	m, _ := value.(Map)
	return m.Get(key)
}

// HasKey reports whether value matches %{^key => _}.
func HasKey(value, key any) bool {
	_, ok := Fetch(value, key)
	return ok
}

// Lookup returns what %{^key => found} binds, or Missing.
func Lookup(value, key any) any {
	if found, ok := Fetch(value, key); ok {
		return found
	}
	return Missing
}

// Update is %{value | key => new}, with alternating keys and values.
func Update(value any, changes ...any) Map {
	m := needMap(value)
	for i := 0; i < len(changes); i += 2 {
		if !HasKey(m, changes[i]) {
			panic(keyError(changes[i], value))
		}
		m = m.Put(changes[i], changes[i+1])
	}
	return m
}

// Field is value.name.
func Field(value any, name Atom) any {
	switch found, ok := Fetch(value, name); {
	case ok:
		return found
	case IsMap(value):
		panic(keyError(name, value))
	case is[Atom](value):
		// Elixir takes this for a call, which only a module can answer.
		function := Inspect(value) + "." + string(name) + "/0"
		if function[0] != ':' {
			panic(NotPorted(function))
		}
		panic(failure("UndefinedFunctionError", "message", "function "+function+" is undefined (module "+Inspect(value)+" is not available)"))
	}
	panic(failure("KeyError", "key", name, "term", value, "message", "key "+Inspect(name)+" not found in: "+Inspect(value)+
		". If you are using the dot syntax, such as map.field, make sure the left-hand side of the dot is a map"))
}

// keywordFind returns the first value under key.
func keywordFind(options List, key any) (any, bool) {
	for _, item := range options {
		if entry, _ := Elements(item); len(entry) > 0 && entry[0] == key {
			if len(entry) != 2 {
				panic(CaseClauseError(item))
			}
			return entry[1], true
		}
	}
	return nil, false
}

// Get is container[key], and Access.get/3.
func Get(container, key any, fallback ...any) any {
	if found, ok := accessFetch(container, key); ok {
		return found
	}
	return optional(fallback, 0, nil)
}

func accessFetch(container, key any) (any, bool) {
	if name := StructName(container); name != "" {
		panic(failure("UndefinedFunctionError", "message",
			"function "+name+".fetch/2 is undefined ("+name+" does not implement the Access behaviour)"))
	}
	if container == nil || IsMap(container) {
		return Fetch(container, key)
	}
	options := need[List](container)
	if !IsAtom(key) {
		panic(ArgumentError("the Access calls for keywords expect the key to be an atom, got: " + Inspect(key)))
	}
	return keywordFind(options, key)
}

// Call is function.(arguments...).
func Call(function any, arguments ...any) any {
	if f, ok := function.(func(any) any); ok && len(arguments) == 1 {
		return f(arguments[0])
	}
	if f, ok := function.(func(any, any) any); ok && len(arguments) == 2 {
		return f(arguments[0], arguments[1])
	}
	if !IsFunction(function) {
		panic(failure("BadFunctionError", "term", function))
	}
	if !IsFunction(function, len(arguments)) {
		panic(failure("BadArityError", "function", function, "args", arguments))
	}
	if handle, ok := function.(Handle); ok {
		return handle.Call(arguments)
	} else if bound, ok := function.(*closure); ok {
		return bound.call(arguments)
	}
	return callTyped(reflect.ValueOf(function), nil, arguments)
}

// Apply is apply/2.
func Apply(function, arguments any) any {
	Length(arguments)
	return Call(function, arguments.(List)...)
}

// Identity is Function.identity/1.
func Identity(value any) any { return value }
