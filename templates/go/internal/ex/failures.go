package ex

import "errors"

// An error is one of two things. A *Returned is a value that a function gave, which its caller may
// match or ignore. Any other error was raised, and goes up until something rescues it.

// Returned is {:error, reason}, {:cancel, reason}, {:discard, reason} or {:snooze, period}.
type Returned struct{ Pair any }

func (r *Returned) Error() string { return Inspect(r.Pair) }

// ReturnedIn gives the pair that err is or wraps, or nil.
func ReturnedIn(err error) any {
	var returned *Returned
	if errors.As(err, &returned) {
		return returned.Pair
	}
	return nil
}

// RaisedIn gives what err is or wraps, or nil if it is nil or was returned.
func RaisedIn(err error) (raised *Raised) {
	if err == nil || ReturnedIn(err) != nil || errors.As(err, &raised) {
		return raised
	}
	if exception := exceptionIn(err); exception != nil {
		return exception
	}
	return Caught(err)
}

// exceptionIn gives the raise of the exception's model that err is or wraps, or nil.
func exceptionIn(err error) *Raised {
	var exception model
	if errors.As(err, &exception) {
		return Raise(Normalize(exception))
	}
	return nil
}

// ErrorOf gives err, or else value as an error if it is a pair that Returned holds.
func ErrorOf(value any, err error) error {
	switch value.(type) {
	case Error, Cancel, Discard, Snooze:
		if err == nil {
			return &Returned{value}
		}
	}
	return err
}

// ValueOf is ErrorOf for a function whose other values are of the type T.
func ValueOf[T any](value any, err error) (result T, _ error) {
	if err = ErrorOf(value, err); err != nil {
		return result, err
	}
	return As[T](value), nil
}

// OkOf is ErrorOf for a function whose other values are {:ok, T}.
func OkOf[T any](value any, err error) (result T, _ error) {
	if err = ErrorOf(value, err); err != nil {
		return result, err
	}
	return As[T](MustOk(value)), nil
}

// Either gives the pair that was returned as err, or value if there is none.
func Either(err error, value any) any {
	if err != nil {
		return Term(err)
	}
	return value
}

// Attempt runs the body of a try, and gives a panic that Elixir could rescue as an error too.
func Attempt(body func() error) (err error) {
	defer asError(&err)
	return body()
}

// AttemptValue is Attempt for a body that has a value.
func AttemptValue[T any](body func() (T, error)) (_ T, err error) {
	defer asError(&err)
	return body()
}

func asError(err *error) {
	if raised := Caught(recover()); raised != nil {
		*err = raised
	}
}

// RaisedAsError is to be deferred. It lets Go's own panics go on, with their stack.
func RaisedAsError(err *error) {
	switch recovered := recover().(type) {
	case nil:
	case *Raised:
		*err = recovered
	default:
		panic(recovered)
	}
}

// Rescue gives the exception that err is, if it is of one of these modules or none is named.
func Rescue(err error, modules ...string) (exception any, ok bool) {
	if raised := RaisedIn(err); raised != nil && raised.IsException(modules...) {
		return raised.Value, true
	}
	return nil, false
}

// Catch gives what was raised, thrown or exited with.
func Catch(err error) (kind Atom, value any, ok bool) {
	if raised := RaisedIn(err); raised != nil {
		return raised.Kind, raised.Value, true
	}
	return "", nil, false
}

// Thrown is throw/1 as an error.
func Thrown(value any) error { return &Raised{"throw", value} }

// Exited is exit/1 as an error.
func Exited(reason any) error { return &Raised{"exit", reason} }
