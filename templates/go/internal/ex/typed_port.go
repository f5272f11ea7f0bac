package ex

import (
	"context"
	"errors"
	"reflect"
)

// What the functions of the package app are made of.

// CallPort gives the value of the port of this Elixir name, once it is normalized and checked, or
// what the port raised. While it is still a stub, the application answers for it, if it can be called.
func CallPort(ctx context.Context, label string, written func() (any, error), arguments ...any) (value any, err error) {
	defer RaisedAsError(&err)
	expected := portsByLabel()[label]
	own := func() any { return expected.checked(expected.valueOf(written())) }
	if elixir := ElixirOf(ctx); elixir != nil {
		value = elixir.Port(label, termsIn(ctx, arguments), own)
	} else {
		value = own()
	}
	return expected.typed(value), nil
}

// CallUntyped is CallPort for a port that takes and gives Elixir values, and fails by a panic.
func CallUntyped(ctx context.Context, label string, port any, arguments ...any) (value any, err error) {
	defer RaisedAsError(&err)
	expected := portsByLabel()[label]
	terms := termsIn(ctx, arguments)
	for i, term := range terms {
		if bound, ok := term.(*closure); ok {
			terms[i] = bound.plain()
		}
	}
	return expected.typed(expected.call(ctx, reflect.ValueOf(port), terms)), nil
}

// Gave is a written port's value. Naming T has the compiler check the port's signature.
func Gave[T any](value T, err error) (any, error) { return value, err }

// GaveOk is Gave for a port that stands for a function which gives {:ok, T}.
func GaveOk[T any](value T, err error) (any, error) { return Ok{value}, err }

// UsedValue gives as much of a port's value as its handlers can tell from any other.
func UsedValue(label string, value any) any {
	expected := portsByLabel()[label]
	if expected.Use == "ignored" || expected.Use == "outcome" && !decides(value) && !fits(value, expected.Result) {
		return nil
	}
	return value
}

func decides(value any) bool {
	return is[Ok](value) || value == Atom("discard") || ErrorOf(value, nil) != nil
}

func termsIn(ctx context.Context, arguments []any) List {
	terms := make(List, len(arguments))
	for i, argument := range arguments {
		terms[i] = TermIn(ctx, argument)
	}
	return terms
}

// valueOf takes one of Go's own errors for {:error, exception} only where the type has room for that.
func (expected portDefinition) valueOf(value any, err error) any {
	var raised *Raised
	if err == nil {
		return value
	} else if pair := ReturnedIn(err); pair != nil {
		return pair
	} else if errors.As(err, &raised) {
		panic(raised)
	} else if raised = exceptionIn(err); raised != nil {
		panic(raised)
	}
	returned := Normalize(err)
	if expected.Errors == "" && expected.Result != "any" && fits(returned, expected.Result) {
		return returned
	}
	panic(failure("RuntimeError", "message", "the port "+expected.Port+" failed: "+err.Error()))
}

func (expected portDefinition) typed(value any) any {
	value = UsedValue(expected.Port, value)
	check(value, expected.Result, "the value of the port "+expected.Port)
	return value
}
