// Evaluates the oracle's syntax trees with the Go library: main TREES OUTPUT.
// The test generates the table `functions` beside this file.
package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"os"
	"reflect"
	"slices"
	"strings"

	"app/internal/ex"
)

//go:embed settings.json
var settings []byte

var ctx = ex.Running(context.Background(), false)

// scope has the variables, and under "" the context of the task, if there is one.
type scope map[string]any

func (s scope) call(signature string, arguments []any) any {
	function := reflect.ValueOf(functions[signature])
	if !function.IsValid() {
		panic(signature + " is not in the table")
	}
	in := []reflect.Value{reflect.ValueOf(ex.Or(s[""], ctx))}
	for i := range arguments {
		in = append(in, reflect.ValueOf(&arguments[i]).Elem())
	}
	return function.Call(in)[0].Interface()
}

func (s scope) apply(names []any, body any, arguments ...any) any {
	inner := maps.Clone(s)
	for i, name := range names {
		inner[name.(string)] = arguments[i]
	}
	return inner.evaluate(body)
}

// task is a closure that takes its context, as the printer writes one for Task.
func (s scope) task(names []any, body any) any {
	names = append([]any{""}, names...)
	return []any{
		func(ctx context.Context) any { return s.apply(names, body, ctx) },
		func(ctx context.Context, a any) any { return s.apply(names, body, ctx, a) },
	}[len(names)-1]
}

func (s scope) closure(names []any, body any) any {
	run := func(arguments ...any) any { return s.apply(names, body, arguments...) }
	return []any{
		func() any { return run() },
		func(a any) any { return run(a) },
		func(a, b any) any { return run(a, b) },
		func(a, b, c any) any { return run(a, b, c) },
	}[len(names)]
}

func (s scope) each(trees []any) []any {
	var values []any
	for _, tree := range trees {
		values = append(values, s.evaluate(tree))
	}
	return values
}

func (s scope) evaluate(tree any) (result any) {
	form, parts := tree.([]any)[0], tree.([]any)[1:]
	switch form {
	case "constant":
		return ex.ErlangBinaryToTerm(string(must(base64.StdEncoding.DecodeString(parts[0].(string)))))
	case "call":
		arguments := s.each(parts[1:])
		for i, part := range parts[1:] {
			if fn := part.([]any); fn[0] == "fn" && strings.HasPrefix(parts[0].(string), "Task.") {
				arguments[i] = s.task(fn[1].([]any), fn[2])
			}
		}
		return s.call(parts[0].(string), arguments)
	case "variable":
		return s[parts[0].(string)]
	case "list":
		return s.each(parts)
	case "tuple":
		return ex.NewTuple(s.each(parts)...)
	case "map":
		return ex.NewMap(s.each(parts)...)
	case "fn":
		return s.closure(parts[0].([]any), parts[1])
	case "if":
		if ex.Truthy(s.evaluate(parts[0])) {
			return s.evaluate(parts[1])
		}
		return s.evaluate(parts[2])
	case "block":
		return s.each(parts)[len(parts)-1]
	case "field":
		return ex.Field(s.evaluate(parts[0]), ex.Atom(parts[1].(string)))
	case "raise":
		arguments := s.each(parts)
		panic(ex.Raise(arguments[0], arguments[1:]...))
	case "canonical_json":
		return must(ex.ToJSON(s.evaluate(parts[0])))
	case "exit_reason":
		if raised := ex.Try(func() { result = s.evaluate(parts[0]) }); raised != nil {
			return ex.List{raised.Kind, ex.Elem(raised.Value, 0)}
		}
		return result
	case "message":
		defer func() {
			if raised := ex.Caught(recover()); raised != nil {
				result = ex.Message(raised.Value)
			}
		}()
		return s.evaluate(parts[0])
	}
	panic(fmt.Sprint("unknown tree ", tree))
}

func escape(text string) string {
	var out []byte
	for _, b := range []byte(text) {
		if b < 32 || b > 126 || strings.IndexByte(`"%'\`, b) >= 0 {
			out = fmt.Appendf(out, "%%%02X", b)
		} else {
			out = append(out, b)
		}
	}
	return string(out)
}

func dumpAll(items []any) string {
	var parts []string
	for _, item := range items {
		parts = append(parts, dump(item))
	}
	return strings.Join(parts, ",")
}

// dump panics on a value in a form that generated code would not recognise.
func dump(value any) string {
	switch value := value.(type) {
	case nil:
		return ":nil"
	case bool, ex.Atom:
		if name := fmt.Sprint(value); ex.NewAtom(name) == value {
			return ":" + escape(name)
		}
	case int:
		return fmt.Sprint(value)
	case *big.Int:
		if !value.IsInt64() {
			return value.String()
		}
	case float64:
		return fmt.Sprintf("f%016X", math.Float64bits(value))
	case string:
		return "'" + escape(value) + "'"
	case []any:
		return "[" + dumpAll(value) + "]"
	case ex.Map:
		var entries []string
		for key, item := range value.All() {
			entries = append(entries, dump(key)+"="+dump(item))
		}
		slices.Sort(entries)
		return "%{" + strings.Join(entries, ",") + "}"
	}
	if elements, ok := ex.Elements(value); ok && reflect.TypeOf(ex.NewTuple(elements...)) == reflect.TypeOf(value) {
		return "{" + dumpAll(elements) + "}"
	}
	panic(fmt.Sprintf("%#v", value))
}

func answer(tree any) (text string) {
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case ex.NotPorted:
			text = "not ported: " + string(recovered)
		case *ex.Raised:
			if text = "!" + ex.StructName(recovered.Value); recovered.Kind != "error" {
				text = "!" + string(recovered.Kind) + " " + dump(recovered.Value)
			}
		default:
			text = fmt.Sprint("malformed: ", recovered)
		}
	}()
	return dump(scope{}.evaluate(tree))
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	ex.UseSettings(settings)
	var answers []string
	for line := range bytes.Lines(must(os.ReadFile(os.Args[1]))) {
		var parsed struct{ Tree any }
		check(json.Unmarshal(line, &parsed))
		answers = append(answers, answer(parsed.Tree))
	}
	check(os.WriteFile(os.Args[2], must(json.Marshal(answers)), 0o600))
}
