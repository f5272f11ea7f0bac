package ex

import "iter"

// Enumerable is the key under which a struct that Elixir walks has its Handle.
const Enumerable Atom = "__enumerable__"

// A Handle stands for a pid, a reference or a function that stays in the Elixir application.
type Handle interface {
	Number() uint64 // the same for equal values
	Arity() int     // or -1
	Call(arguments []any) any
	Items(enumerable any) iter.Seq[any]
	String() string
}

// Tail is the last item of an improper list, as iodata often is.
type Tail struct{ value any }

// NewTail returns the Tail for a value.
func NewTail(value any) Tail { return Tail{value} }

// Value returns what the list ends in.
func (t Tail) Value() any { return t.value }

// Application answers what the library cannot know. It is nil unless the package calls has set it.
var Application interface {
	Protocol(question string, value Map, options ...any) (answer string, ok bool)
	Setting(application, key string) any // Missing if it is not set
}

func askApplication(question string, value Map, options ...any) (string, bool) {
	if Application == nil {
		return "", false
	}
	return Application.Protocol(question, value, options...)
}
