package ex

import (
	"context"
	"reflect"
)

// closure is an Elixir function whose Go function takes a context first.
type closure struct {
	ctx      context.Context // for a caller that gives none
	function reflect.Value
}

// Closure makes an Elixir function of one that takes a context first. CallIn gives it the
// caller's context, and any other call gives it ctx.
func Closure(ctx context.Context, function any) any { return TermIn(ctx, function) }

// TermIn is Term for an argument of a port, whose context a closure is to run in.
func TermIn(ctx context.Context, value any) any {
	if bound, ok := value.(*closure); ok && bound.ctx != ctx {
		return &closure{ctx, bound.function}
	}
	function := reflect.ValueOf(value)
	if function.Kind() == reflect.Func && function.Type().NumIn() > 0 && function.Type().In(0) == contextType {
		return &closure{ctx, function}
	}
	return Term(value)
}

// CallIn calls any Elixir function, and gives what it raises as an error. The ports that a
// handler's closure calls get ctx.
func CallIn(ctx context.Context, function any, arguments ...any) (value any, err error) {
	defer RaisedAsError(&err)
	return Call(TermIn(ctx, function), termsOf(arguments)...), nil
}

func termsOf(values []any) List {
	terms := make(List, len(values))
	for i, value := range values {
		terms[i] = Term(value)
	}
	return terms
}

func (c *closure) arity() int { return c.function.Type().NumIn() - 1 }

func (c *closure) call(arguments []any) any {
	return callTyped(c.function, []reflect.Value{reflect.ValueOf(c.ctx)}, arguments)
}

// plain gives it as the func(any) any, or the like, that untyped code expects.
func (c *closure) plain() any {
	parameters := make([]reflect.Type, c.arity())
	for i := range parameters {
		parameters[i] = anyType
	}
	return reflect.MakeFunc(reflect.FuncOf(parameters, []reflect.Type{anyType}, false), func(in []reflect.Value) []reflect.Value {
		arguments := make(List, len(in))
		for i, argument := range in {
			arguments[i] = argument.Interface()
		}
		result := c.call(arguments)
		return []reflect.Value{reflect.ValueOf(&result).Elem()}
	}).Interface()
}

// typedFunction makes an Elixir function into one that a port can be given.
func typedFunction(wanted reflect.Type, function any) reflect.Value {
	return reflect.MakeFunc(wanted, func(in []reflect.Value) []reflect.Value {
		var arguments List
		for _, argument := range in[1:] {
			arguments = append(arguments, Term(argument.Interface()))
		}
		result := reflect.New(wanted.Out(0)).Elem()
		err := Attempt(func() error {
			Set(result, Call(TermIn(in[0].Interface().(context.Context), function), arguments...))
			return nil
		})
		return []reflect.Value{result, reflect.ValueOf(&err).Elem()}
	})
}

// callTyped calls a Go function of any signature with Elixir values, which follow those in first.
func callTyped(function reflect.Value, first []reflect.Value, arguments []any) any {
	in := first
	for _, argument := range arguments {
		parameter := reflect.New(parameter(function.Type(), len(in))).Elem()
		Set(parameter, argument)
		in = append(in, parameter)
	}
	out := function.Call(in)
	if last := out[len(out)-1]; last.Type() == errorType && !last.IsNil() {
		panic(RaisedIn(last.Interface().(error)))
	}
	return Term(out[0].Interface())
}
