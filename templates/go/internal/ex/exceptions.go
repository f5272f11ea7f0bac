package ex

var exitReasons = map[Atom]string{
	"normal": "normal", "shutdown": "shutdown", "killed": "killed", "timeout": "time out", "noconnection": "no connection",
}

func exitReason(reason any) string {
	if name, _ := reason.(Atom); exitReasons[name] != "" {
		return exitReasons[name]
	}
	if tagged, ok := TupleOf(reason, 2); ok && tagged[0] == Atom("shutdown") {
		return "shutdown: " + Inspect(tagged[1])
	}
	return Inspect(reason)
}

// ExceptionFormatBanner is Exception.format_banner/2,3.
func ExceptionFormatBanner(kind, reason any, _ ...any) string {
	switch {
	case kind == Atom("throw"):
		return "** (throw) " + Inspect(reason)
	case kind == Atom("exit"):
		return "** (exit) " + exitReason(reason)
	case kind != atomError:
		panic(FunctionClauseError(""))
	case IsException(reason):
		return "** (" + StructName(reason) + ") " + Message(reason)
	case is[Atom](reason) || IsTuple(reason):
		panic(NotPorted("the wording of the Erlang error " + Inspect(reason)))
	}
	return "** (ErlangError) Erlang error: " + Inspect(reason)
}

// ExceptionFormat is Exception.format/2,3. Translated code has no stack traces.
func ExceptionFormat(kind, reason any, _ ...any) string { return ExceptionFormatBanner(kind, reason) }

// ExceptionFormatStacktrace is Exception.format_stacktrace/0,1.
func ExceptionFormatStacktrace(...any) string { return "\n" }
