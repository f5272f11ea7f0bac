package ex

// ErlangRaise is :erlang.raise/3.
func ErlangRaise(kind, reason, _ any) any {
	if kind != Atom("throw") && kind != Atom("exit") && (kind != atomError || !IsException(reason)) {
		panic(NotPorted("the Erlang error " + Inspect(reason)))
	}
	panic(&Raised{kind.(Atom), reason})
}
