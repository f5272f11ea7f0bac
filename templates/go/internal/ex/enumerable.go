package ex

import (
	"iter"
	"slices"
)

// NewRange is first..last, which counts down when first is the greater, or first..last//step.
func NewRange(first, last any, step ...any) any {
	if !IsInteger(first) || !IsInteger(last) {
		panic(ArgumentError("ranges (first..last) expect both sides to be integers, got: " + Inspect(first) + ".." + Inspect(last)))
	}
	by := optional(step, 0, 1)
	if len(step) == 0 && Greater(first, last) {
		by = -1
	}
	if !IsInteger(by) || by == 0 {
		panic(ArgumentError("ranges (first..last//step) expect the step to be a non-zero integer"))
	}
	return NewStruct("Range", "first", first, "last", last, "step", by)
}

// newStream makes a lazy enumerable, which runs items each time it is walked.
// NewStream returns a lazy Stream of the items.
func NewStream(items iter.Seq[any]) any { return NewStruct("Stream", "enum", items) }

func inclusive(first, last, step any, convert func(any) any) iter.Seq[any] {
	return func(yield func(any) bool) {
		beyond := Compare(step, 0)
		for n := first; Compare(n, last) != beyond && yield(convert(n)); {
			n = Add(n, step)
		}
	}
}

// Iterate is the Enumerable protocol: what for, in, Enum and Stream walk over.
func Iterate(value any) iter.Seq[any] {
	if list, ok := value.(List); ok {
		return slices.Values(list)
	}
	if handle, ok := value.(Handle); ok {
		return handle.Items(value)
	}
	m, ok := value.(Map)
	if !ok {
		panic(protocolError("Enumerable", value, ""))
	}
	if handle, ok := m.at(Enumerable).(Handle); ok {
		return handle.Items(value)
	}
	switch name := StructName(m); name {
	case "":
		return slices.Values(m.pairs())
	case "Range":
		return m.stopping(inclusive(m.at("first"), m.at("last"), m.at("step"), Identity))
	case "MapSet":
		return slices.Values(needMap(m.at("map")).keys())
	case "Stream", "File.Stream":
		return m.stopping(need[iter.Seq[any]](m.at("enum")))
	case "Date.Range":
		toDate := func(day any) any { return dateOfDay(needInt(day)) }
		return m.stopping(inclusive(m.at("first_in_iso_days"), m.at("last_in_iso_days"), m.at("step"), toDate))
	case "Date", "Time", "NaiveDateTime", "DateTime", "Decimal", "Regex", "URI":
		panic(protocolError("Enumerable", value, ""))
	default:
		panic(NotPorted("Enumerable for " + name))
	}
}

// ToList is Enum.to_list/1.
func ToList(value any) List {
	if list, ok := value.(List); ok {
		return list
	}
	return slices.AppendSeq(List{}, Iterate(value))
}

// Member is item in collection.
func Member(item, collection any) bool {
	switch StructName(collection) {
	case "Range":
		first, last, step := Field(collection, "first"), Field(collection, "last"), Field(collection, "step")
		beyond := Compare(step, 0)
		return IsInteger(item) && Compare(first, item) != beyond && Compare(item, last) != beyond &&
			Rem(Subtract(item, first), step) == 0
	case "MapSet":
		return HasKey(Field(collection, "map"), item)
	}
	for other := range Iterate(collection) {
		if Same(item, other) {
			return true
		}
	}
	return false
}
