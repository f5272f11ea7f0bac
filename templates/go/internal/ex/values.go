// Package ex holds Elixir's values and the parts of its standard library that the handlers use.
//
// A value is an any holding nil, bool, int (*big.Int beyond 64 bits), float64, string, Atom,
// List, Tuple, Ok, Error, Cancel, Discard, Snooze, Map, or a func that takes and returns any.
// Values are never changed once built. Where Elixir raises, these functions panic with *Raised.
package ex

import (
	"math/big"
	"strconv"
	"strings"
)

// Atom is any atom but nil, true and false, which are Go's own.
type Atom string

// List is a proper list.
type List = []any

// Tuple is any tuple other than the five tagged pairs below.
type Tuple []any

// Ok is {:ok, Value}.
type Ok struct{ Value any }

// Error is {:error, Reason}.
type Error struct{ Reason any }

// Cancel is {:cancel, Reason}.
type Cancel struct{ Reason any }

// Discard is {:discard, Reason}.
type Discard struct{ Reason any }

// Snooze is {:snooze, Period}.
type Snooze struct{ Period any }

type absent struct{}

// Missing stands for an absent key, where nil would be a value like any other.
var Missing any = absent{}

const (
	atomOk        Atom = "ok"
	atomError     Atom = "error"
	atomStruct    Atom = "__struct__"
	atomException Atom = "__exception__"
)

// Module returns the atom that an alias such as Shop.Order stands for.
func Module(name string) Atom { return Atom("Elixir." + name) }

// NewAtom returns the atom of that name, which for three names is nil, true or false.
func NewAtom(name string) any {
	switch name {
	case "nil":
		return nil
	case "true", "false":
		return name == "true"
	}
	return Atom(name)
}

func atomName(value any) (string, bool) {
	switch value := value.(type) {
	case nil:
		return "nil", true
	case bool:
		return strconv.FormatBool(value), true
	case Atom:
		return string(value), true
	}
	return "", false
}

// BigInt returns the integer written in decimal digits.
func BigInt(digits string) any {
	value, ok := new(big.Int).SetString(digits, 10)
	if !ok {
		panic(badArgument(1, "not a textual representation of an integer"))
	}
	return shrink(value)
}

// shrink keeps one form per integer, so that a type switch is a whole test.
func shrink(value *big.Int) any {
	if value.IsInt64() {
		return int(value.Int64())
	}
	return value
}

// Pair builds {first, second}, as Ok, Error and so on when first is their tag.
func Pair(first, second any) any {
	switch first {
	case atomOk:
		return Ok{second}
	case atomError:
		return Error{second}
	case Atom("cancel"):
		return Cancel{second}
	case Atom("discard"):
		return Discard{second}
	case Atom("snooze"):
		return Snooze{second}
	}
	return Tuple{first, second}
}

// NewTuple builds a tuple whose size or tag is only known at run time.
func NewTuple(elements ...any) any {
	if len(elements) == 2 {
		return Pair(elements[0], elements[1])
	}
	return Tuple(elements)
}

// Elements opens a tuple of any form.
func Elements(value any) ([]any, bool) {
	switch value := value.(type) {
	case Tuple:
		return value, true
	case Ok:
		return []any{atomOk, value.Value}, true
	case Error:
		return []any{atomError, value.Reason}, true
	case Cancel:
		return []any{Atom("cancel"), value.Reason}, true
	case Discard:
		return []any{Atom("discard"), value.Reason}, true
	case Snooze:
		return []any{Atom("snooze"), value.Period}, true
	}
	return nil, false
}

// TupleOf opens a tuple of the given size.
func TupleOf(value any, size int) ([]any, bool) {
	elements, ok := Elements(value)
	return elements, ok && len(elements) == size
}

// Keyword builds a keyword list from alternating names and values, which go through Term.
func Keyword(entries ...any) List {
	list := make(List, 0, len(entries)/2)
	for i := 0; i < len(entries); i += 2 {
		name := entries[i]
		if text, ok := name.(string); ok {
			name = NewAtom(text)
		}
		list = append(list, Pair(name, Term(entries[i+1])))
	}
	return list
}

// NewStruct builds a struct from alternating field names (atoms or strings) and values.
func NewStruct(module string, fields ...any) Map {
	return NewMap(atomStruct, Module(module)).with(fields...)
}

// StructName returns a struct's module without its "Elixir." prefix, or "" for any other value.
func StructName(value any) string {
	name, _ := Lookup(value, atomStruct).(Atom)
	return strings.TrimPrefix(string(name), "Elixir.")
}

// optional returns an optional argument, or its default.
func optional(arguments []any, index int, fallback any) any {
	if index < len(arguments) {
		return arguments[index]
	}
	return fallback
}
