package ex

import "slices"

// Or is value || fallback.
func Or(value, fallback any) any {
	if Truthy(value) {
		return value
	}
	return fallback
}

// Guard runs a guard, which is false if it raises.
func Guard(test func() bool) (passed bool) {
	Try(func() { passed = test() })
	return passed
}

// Try returns what body raised, threw or exited with, or nil.
func Try(body func()) *Raised { return attempt(body) }

// TryValue is Try for a body that has a value.
func TryValue(body func() any) (value any, failure *Raised) {
	failure = attempt(func() { value = body() })
	return value, failure
}

// IsException reports whether rescue takes r: it is one of these exceptions, or any if none is
// named. A throw or an exit is never rescued.
func (r *Raised) IsException(modules ...string) bool {
	return r.Kind == atomError && (len(modules) == 0 || slices.Contains(modules, StructName(r.Value)))
}

// NewException builds an exception from alternating field names and values.
func NewException(module string, fields ...any) any {
	return Raise(Module(module), Keyword(fields...)).Value
}

// Hole stands where a value could not be translated. It panics, though no linter can tell, so the
// translated code after it still counts as reachable.
func Hole(what NotPorted) any { return stop(what) }

var stop = func(what NotPorted) any { panic(what) }
