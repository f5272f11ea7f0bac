package ex

import (
	"context"
	"reflect"
	"runtime"
	"strings"
	"sync"
)

// Elixir is a run's process in the application. The package calls provides it.
type Elixir interface {
	// Port answers for the port of this Elixir name, or has written do so.
	Port(label string, arguments []any, written func() any) any
	Call(name string, arguments []any, isEffect bool) any
	IsInCallback() bool
}

// UseElixir gives a run its process in the application, before its handler starts.
func UseElixir(ctx context.Context, elixir Elixir) { currentRun(ctx).elixir = elixir }

// ElixirOf returns what UseElixir was given, or nil.
func ElixirOf(ctx context.Context) Elixir { return currentRun(ctx).elixir }

// Port calls an untyped port with ctx and the arguments, and normalizes and checks its value. While the port
// is still a stub, the application answers for it, if it can be called.
func Port(ctx context.Context, port any, arguments ...any) any {
	function := reflect.ValueOf(port)
	expected := definitionOf(function)
	if expected.Use != "" && function.Type().Out(function.Type().NumOut()-1) == errorType {
		panic(NotPorted("a call of " + expected.Port + " through the package app, which would not lose its error"))
	}
	return expected.call(ctx, function, arguments)
}

func (expected portDefinition) call(ctx context.Context, function reflect.Value, arguments []any) any {
	written := func() any {
		in := []reflect.Value{reflect.ValueOf(ctx)}
		for _, argument := range arguments {
			in = append(in, expected.fitted(argument, parameter(function.Type(), len(in))))
		}
		return expected.checked(function.Call(in)[0].Interface())
	}
	if elixir := ElixirOf(ctx); elixir != nil {
		return elixir.Port(expected.Port, arguments, written)
	}
	return written()
}

func parameter(function reflect.Type, place int) reflect.Type {
	if last := function.NumIn() - 1; function.IsVariadic() && place >= last {
		return function.In(last).Elem()
	}
	return function.In(place)
}

// fitted gives an argument as its parameter takes it, since a written port may name a type.
func (expected portDefinition) fitted(argument any, wanted reflect.Type) reflect.Value {
	value := reflect.ValueOf(argument)
	switch {
	case argument == nil && wanted.Kind() == reflect.Interface:
		return reflect.Zero(wanted)
	case argument != nil && value.Type().AssignableTo(wanted):
		return value
	case is[int](argument) && wanted.Kind() == reflect.Int64:
		return value.Convert(wanted)
	}
	panic(WrongValue("the port " + expected.Port + " takes " + wanted.String() + ", which an argument is not"))
}

var portsByAddress sync.Map

func definitionOf(function reflect.Value) portDefinition {
	found, known := portsByAddress.Load(function.Pointer())
	if !known {
		_, name, _ := strings.Cut(runtime.FuncForPC(function.Pointer()).Name(), "/internal/")
		found = definitions().Ports[name]
		portsByAddress.Store(function.Pointer(), found)
	}
	return found.(portDefinition)
}
