package ex

import "strings"

// What follows takes values apart for patterns. Only the Must functions panic: the others give
// false or Missing, which no pattern matches, for a value of another shape.

// AsOk opens {:ok, value}.
func AsOk(term any) (value any, ok bool) {
	success, ok := term.(Ok)
	return success.Value, ok
}

// AsError opens {:error, reason}.
func AsError(term any) (reason any, ok bool) {
	failed, ok := term.(Error)
	return failed.Reason, ok
}

// AsTagged opens {tag, value}.
func AsTagged(term any, tag Atom) (value any, ok bool) {
	value = Tagged(term, tag)
	return value, value != Missing
}

// AsPair opens {first, second}.
func AsPair(term any) (first, second any, ok bool) {
	return Item(term, 0), Item(term, 1), IsTupleOf(term, 2)
}

// AsTriple opens {first, second, third}.
func AsTriple(term any) (first, second, third any, ok bool) {
	return Item(term, 0), Item(term, 1), Item(term, 2), IsTupleOf(term, 3)
}

// MustOk is {:ok, value} = term.
func MustOk(term any) any {
	value, ok := AsOk(term)
	if !ok {
		panic(MatchError(term))
	}
	return value
}

// MustPair is {first, second} = term.
func MustPair(term any) (first, second any) {
	first, second, ok := AsPair(term)
	if !ok {
		panic(MatchError(term))
	}
	return first, second
}

// HasTag reports whether term is {tag, _}.
func HasTag(term any, tag Atom) bool { return Tagged(term, tag) != Missing }

// Tagged returns the value of {tag, value}.
func Tagged(term any, tag Atom) any {
	if first, second, ok := AsPair(term); ok && first == tag {
		return second
	}
	return Missing
}

// IsTupleOf reports whether term is a tuple of that size.
func IsTupleOf(term any, size int) bool {
	_, ok := TupleOf(term, size)
	return ok
}

// IsEmptyList reports whether term is [].
func IsEmptyList(term any) bool { return ListLength(term) == 0 }

// ListLength returns the length of a list, or -1.
func ListLength(term any) int {
	if list, ok := term.(List); ok {
		return len(list)
	}
	return -1
}

// Item returns an element of a list or a tuple.
func Item(term any, index int) any {
	items, ok := term.(List)
	if !ok {
		items, _ = Elements(term)
	}
	if index >= len(items) {
		return Missing
	}
	return items[index]
}

// ItemsFrom returns a list without its first elements.
func ItemsFrom(term any, index int) any {
	if ListLength(term) < index {
		return Missing
	}
	return term.(List)[index:]
}

// HasKeys reports whether term is a map with all these keys.
func HasKeys(term any, keys ...any) bool {
	for _, key := range keys {
		if !HasKey(term, key) {
			return false
		}
	}
	return IsMap(term)
}

// LookupIn is Lookup through nested maps.
func LookupIn(term any, path ...any) any {
	for _, key := range path {
		term = Lookup(term, key)
	}
	return term
}

// HasPrefix reports whether term is prefix <> _.
func HasPrefix(term any, prefix string) bool { return AfterPrefix(term, prefix) != Missing }

// AfterPrefix returns the rest of prefix <> rest.
func AfterPrefix(term any, prefix string) any {
	if text, ok := term.(string); ok && strings.HasPrefix(text, prefix) {
		return text[len(prefix):]
	}
	return Missing
}
