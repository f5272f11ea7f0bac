package runtime

// How a handler's signature and its error become an outcome.

import (
	"context"
	"reflect"
	"strings"
	"time"

	"app/internal/ex"
	"app/internal/null"
)

// Fail is {:error, reason}. If Perform returns it, the job is retried.
func Fail(reason any) error { return &ex.Returned{Pair: ex.Error{Reason: ex.Term(reason)}} }

// Cancel is {:cancel, reason}.
func Cancel(reason any) error { return &ex.Returned{Pair: ex.Cancel{Reason: ex.Term(reason)}} }

// Discard is {:discard, reason}.
func Discard(reason any) error { return &ex.Returned{Pair: ex.Discard{Reason: ex.Term(reason)}} }

// Snooze is {:snooze, period}.
func Snooze(period any) error { return &ex.Returned{Pair: ex.Snooze{Period: ex.Term(period)}} }

// Reason gives what Fail, Cancel, Discard or Snooze was given, or nil for any other error.
func Reason(err error) any {
	if pair := ex.ReturnedIn(err); pair != nil {
		return ex.Elem(pair, 1)
	}
	return nil
}

// Raised reports whether there is an error other than those four, which Elixir returns as values.
func Raised(err error) bool { return err != nil && ex.ReturnedIn(err) == nil }

// Complete is {:ok, result} as the job's outcome. It notes the result, and returns nil.
func Complete(ctx context.Context, result any) error {
	return Finish(ctx, ex.Ok{Value: ex.Term(result)})
}

// Finish ends the job as Oban would if perform returned this value, whatever it is.
func Finish(ctx context.Context, value any) error {
	value = ex.Normalize(value)
	err := ex.ErrorOf(value, nil)
	if err == nil {
		ex.NoteResult(ctx, value)
	}
	return err
}

// raised is what a Handler gives for an error that was raised.
type raised struct{ failure *ex.Raised }

// Adapt makes a Handler of a method. It may take the context, the job and a struct of the job's
// args, and give a value, an error or both.
func Adapt(method any) Handler {
	if handler, ok := method.(Handler); ok {
		return handler
	}
	function := reflect.ValueOf(method)
	return func(job *Job) (value any) {
		in := make([]reflect.Value, function.Type().NumIn())
		for i := range in {
			switch wanted := function.Type().In(i); wanted {
			case reflect.TypeFor[context.Context]():
				in[i] = reflect.ValueOf(ex.KeepingResult(job.Context(), &value))
			case reflect.TypeFor[*Job]():
				in[i] = reflect.ValueOf(job)
			default:
				in[i] = job.typedArgs(wanted)
			}
		}
		for _, out := range function.Call(in) {
			if span, ok := out.Interface().(time.Duration); ok {
				value = int(span.Milliseconds())
			} else if out.Type() != reflect.TypeFor[error]() {
				value = ex.Term(out.Interface())
			} else if err, failed := out.Interface().(error); failed {
				value = ofHandlerError(err)
			}
		}
		return value
	}
}

func ofHandlerError(err error) any {
	if pair := ex.ReturnedIn(err); pair != nil {
		return pair
	}
	return raised{ex.RaisedIn(err)}
}

// ArgsOf gives the job's args as the struct that its handler takes.
func ArgsOf[T any](job *Job) T { return job.typedArgs(reflect.TypeFor[T]()).Interface().(T) }

// typedArgs fills a struct. A field's "arg" tag has its key, with ",optional" if the job may lack
// it, and an "is" tag has its type where the Go type does not say all. A null.Value[any] is
// valid if the job has its key.
func (j *Job) typedArgs(fields reflect.Type) reflect.Value {
	args := reflect.New(fields).Elem()
	for i := range fields.NumField() {
		field := fields.Field(i)
		tag, isArg := field.Tag.Lookup("arg")
		key, isOptional := strings.CutSuffix(tag, ",optional")
		if !isArg || isOptional && !ex.HasKey(j.Args, key) {
			continue
		}
		wanted, isTagged := field.Tag.Lookup("is")
		if !isTagged {
			wanted = argTypes[field.Type.Kind()]
		}
		value := ex.Expect(j.Arg(key), "the job's arg "+ex.Inspect(key), wanted)
		if field.Type == reflect.TypeFor[null.Value[any]]() {
			args.Field(i).Set(reflect.ValueOf(null.From(value)))
		} else {
			ex.Set(args.Field(i), value)
		}
	}
	return args
}

var argTypes = map[reflect.Kind]string{
	reflect.String: "text", reflect.Int: "int", reflect.Float64: "float", reflect.Bool: "true|false",
}
