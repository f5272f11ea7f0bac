package ex

import (
	"fmt"
	"strconv"
	"strings"
)

// NotPorted is the panic of code that nobody has written yet, or of input with no exact
// translation. No rescue or catch stops it.
type NotPorted string

// WrongValue is the panic of a port's value that would send its handler down the wrong branch.
type WrongValue string

// CallFailed is the panic of a call into Elixir that was refused, or whose answer was lost.
type CallFailed string

// ShadowStop is the panic that ends a shadow run before it changes the outside world.
type ShadowStop string

// Interrupted is the panic that ends a run whose context is done.
type Interrupted string

// Raised is the error, or the panic, of raise, throw and exit. Kind is :error, :throw or :exit.
type Raised struct {
	Kind  Atom
	Value any
}

func (r *Raised) Error() string {
	if IsException(r.Value) {
		return "(" + StructName(r.Value) + ") " + Message(r.Value)
	}
	return "(" + string(r.Kind) + ") " + Inspect(r.Value)
}

// Caught turns the result of recover into what catch sees, and nil into nil.
// It panics again with NotPorted, WrongValue, CallFailed, ShadowStop and Interrupted.
func Caught(recovered any) *Raised {
	switch recovered := recovered.(type) {
	case nil:
		return nil
	case NotPorted, WrongValue, CallFailed, ShadowStop, Interrupted:
		panic(recovered)
	case *Raised:
		return recovered
	}
	return failure("RuntimeError", "message", fmt.Sprint(recovered))
}

// attempt returns what body raised, or nil.
func attempt(body func()) (raised *Raised) {
	defer func() { raised = Caught(recover()) }()
	body()
	return nil
}

// Throw is throw/1.
func Throw(value any) any { panic(&Raised{"throw", value}) }

// Exit is exit/1.
func Exit(reason any) any { panic(&Raised{"exit", reason}) }

func failure(module string, fields ...any) *Raised {
	return &Raised{atomError, NewStruct(module, fields...).Put(atomException, true)}
}

// ArgumentError returns an ArgumentError to fail with.
func ArgumentError(message string) *Raised { return failure("ArgumentError", "message", message) }

func argumentError() *Raised { return ArgumentError("argument error") }

// badArgument is worded as Erlang's built-in functions word it.
func badArgument(position int, problem string) *Raised {
	ordinal := []string{"1st", "2nd", "3rd"}[position-1]
	return ArgumentError("errors were found at the given arguments:\n\n  * " + ordinal + " argument: " + problem + "\n")
}

func arithmeticError() *Raised {
	return failure("ArithmeticError", "message", "bad argument in arithmetic expression")
}

func keyError(key, term any) *Raised {
	return failure("KeyError", "key", key, "term", term, "message", nil)
}

func protocolError(protocol string, value any, description string) *Raised {
	return failure("Protocol.UndefinedError", "protocol", Module(protocol), "value", value, "description", description)
}

// unmatched may be given a call's error. If that was raised, there was nothing to match.
func unmatched(module string, term any) *Raised {
	if err, ok := term.(error); ok && !is[model](term) && RaisedIn(err) != nil {
		return RaisedIn(err)
	}
	return failure(module, "term", Term(term))
}

// MatchError is raised when = does not match.
func MatchError(term any) *Raised { return unmatched("MatchError", term) }

// CaseClauseError is raised when no clause of a case matches.
func CaseClauseError(term any) *Raised { return unmatched("CaseClauseError", term) }

// WithClauseError is raised when no else clause of a with matches.
func WithClauseError(term any) *Raised { return unmatched("WithClauseError", term) }

// TryClauseError is raised when no else clause of a try matches.
func TryClauseError(term any) *Raised { return unmatched("TryClauseError", term) }

// CondClauseError is raised when no condition of a cond holds.
func CondClauseError() *Raised { return failure("CondClauseError") }

// FunctionClauseError is raised when no clause of function, written as in Shop.Orders.get/1, matches.
func FunctionClauseError(function string) *Raised {
	dot, slash := strings.LastIndex(function, "."), strings.LastIndex(function, "/")
	arity, err := strconv.Atoi(function[slash+1:])
	if err != nil || dot < 0 || slash < dot {
		return failure("FunctionClauseError", "module", nil, "function", nil, "arity", nil)
	}
	return failure("FunctionClauseError", "module", Module(function[:dot]), "function", Atom(function[dot+1:slash]), "arity", arity)
}

// require is the guard of a library function.
func require(condition bool) {
	if !condition {
		panic(FunctionClauseError(""))
	}
}
