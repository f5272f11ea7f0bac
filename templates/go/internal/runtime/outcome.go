package runtime

import (
	"fmt"
	"runtime/debug"

	"app/internal/ex"
)

// Kind is how a run ended.
type Kind string

// The ways a run can end.
const (
	Completed Kind = "completed"
	Failed    Kind = "failed"
	Cancelled Kind = "cancelled"
	Discarded Kind = "discarded"
	Snoozed   Kind = "snoozed"
	NotPorted Kind = "not_ported"
)

// The classes of error that Oban records.
const (
	performError = "Oban.PerformError"
	timeoutError = "Oban.TimeoutError"
	crashError   = "Oban.CrashError"
)

// Outcome is what a handler's return value, or its panic, means for the job.
type Outcome struct {
	Kind      Kind
	Reason    string
	ErrorType string
	Stack     string // of a panic
	Seconds   int    // of a snooze
	Enqueued  []*Job // after a run without a server, the jobs that the handler would have inserted

	ok    *ex.Ok
	cause any // what the handler panicked with
}

// Result returns the value of {:ok, value} as JSON data, unless there is none or it has no JSON form.
func (o Outcome) Result() (any, bool) {
	if o.ok == nil {
		return nil, false
	}
	result, err := plain(o.ok.Value)
	return result, err == nil
}

// ofReturn completes the job for anything that is not a known failure or snooze, as Oban does.
func ofReturn(returned any) Outcome {
	stopped := func(kind Kind, reason any) Outcome {
		return Outcome{Kind: kind, Reason: ex.Inspect(reason), ErrorType: performError}
	}
	switch returned := ex.Normalize(returned).(type) {
	case ex.Ok:
		return Outcome{Kind: Completed, ok: &returned}
	case ex.Error:
		return stopped(Failed, returned.Reason)
	case ex.Cancel:
		return stopped(Cancelled, returned.Reason)
	case ex.Discard:
		return stopped(Discarded, returned.Reason)
	case ex.Atom:
		if returned == "discard" {
			return stopped(Discarded, returned)
		}
	case ex.Snooze:
		if seconds, ok := secondsOf(returned.Period); ok && seconds >= 0 {
			return Outcome{Kind: Snoozed, Seconds: seconds}
		}
	}
	return Outcome{Kind: Completed}
}

// ofPanic is for a deferred function, where the stack still shows the panic.
func ofPanic(recovered any) Outcome {
	outcome := Outcome{Kind: Failed, Reason: fmt.Sprint(recovered), ErrorType: "RuntimeError", Stack: string(debug.Stack()), cause: recovered}
	switch recovered := recovered.(type) {
	case nil:
		outcome.Reason, outcome.ErrorType = "the handler's goroutine exited", crashError
	case ex.NotPorted:
		outcome.Kind, outcome.Reason, outcome.ErrorType = NotPorted, string(recovered), "NotPorted"
	case *ex.Raised:
		if outcome.ErrorType = ex.StructName(recovered.Value); recovered.Kind != "error" {
			outcome.ErrorType = crashError
		}
	}
	return outcome
}

func ofError(err error) Outcome {
	if err == nil {
		return Outcome{Kind: Completed}
	}
	return Outcome{Kind: Failed, Reason: err.Error(), ErrorType: "RuntimeError"}
}
