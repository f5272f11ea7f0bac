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

// Outcome is what a handler's return value, or its panic, means for the job.
type Outcome struct {
	Kind      Kind
	Reason    string
	ErrorType string
	Stack     string // of a panic
	Seconds   int    // of a snooze
	Enqueued  []*Job // after a run without a server, the jobs that the handler would have inserted

	ok         *ex.Ok
	cause      any    // what the handler raised or panicked with
	recorded   string // the failure as Oban records it, where that is more than its type and reason
	wasStopped bool
	mayWait    bool // it met unported code before any effect, so it can start afresh
}

var died = Outcome{Kind: Failed, Reason: "its worker died, or lost the server for longer than the lease", ErrorType: crashError}

func (o Outcome) isRetryable() bool { return o.Kind == Failed || o.Kind == NotPorted }

// Result returns the value of {:ok, value} as JSON data, unless there is none or it has no JSON form.
func (o Outcome) Result() (any, bool) {
	if o.ok == nil {
		return nil, false
	}
	result, err := plain(o.ok.Value)
	return result, err == nil
}

// ofReturn completes the job for anything that its version of Oban does not know as a failure or a snooze.
func ofReturn(returned any, policy *Policy) Outcome {
	if returned, ok := returned.(raised); ok {
		return ofFailure(returned.failure)
	}
	returned, since := ex.Normalize(returned), policy.tables.since
	stopped := func(kind Kind, reason any) Outcome {
		recorded := banner(performError, policy.Worker+" failed with "+ex.Inspect(returned))
		return Outcome{Kind: kind, Reason: ex.Inspect(reason), ErrorType: performError, recorded: recorded}
	}
	switch returned := returned.(type) {
	case ex.Ok:
		return Outcome{Kind: Completed, ok: &returned}
	case ex.Error:
		return stopped(Failed, returned.Reason)
	case ex.Cancel:
		if since(2, 13) {
			return stopped(Cancelled, returned.Reason)
		}
	case ex.Discard:
		if since(2, 1) {
			return stopped(Discarded, returned.Reason)
		}
	case ex.Atom:
		if returned == "discard" && since(2) {
			return stopped(Discarded, returned)
		}
	case ex.Snooze:
		seconds, ok := policy.tables.secondsOf(returned.Period, 2, 20, 3)
		if ok && since(2) && (seconds > 0 || seconds == 0 && since(2, 15) || !since(2, 7)) {
			return Outcome{Kind: Snoozed, Seconds: max(seconds, 0)}
		}
	}
	return Outcome{Kind: Completed}
}

// ofPanic is for a deferred function, where the stack still shows the panic.
func ofPanic(recovered any) Outcome {
	outcome := ofFailure(recovered)
	outcome.Stack = string(debug.Stack())
	return outcome
}

func ofFailure(recovered any) Outcome {
	outcome := Outcome{Kind: Failed, Reason: fmt.Sprint(recovered), ErrorType: "RuntimeError", cause: recovered}
	switch recovered := recovered.(type) {
	case nil:
		outcome.Reason, outcome.ErrorType = "the handler's goroutine exited", crashError
	case ex.NotPorted:
		outcome.Kind, outcome.Reason, outcome.ErrorType = NotPorted, string(recovered), "NotPorted"
	case ex.CallFailed:
		outcome.ErrorType = "CallFailed"
	case *ex.Raised:
		outcome.ErrorType, outcome.recorded = ex.StructName(recovered.Value), "** "+outcome.Reason
		if recovered.Kind != "error" {
			outcome.ErrorType = crashError
			// A value that cannot be printed leaves the plainer text.
			_ = caught(func() {
				outcome.recorded = banner(crashError, ex.ExceptionFormatBanner(recovered.Kind, recovered.Value))
			})
		}
	}
	return outcome
}

// Waiting is the outcome of an attempt that could not start, so that its job waits.
func Waiting(reason string) Outcome {
	return Outcome{Kind: NotPorted, Reason: reason, ErrorType: "NotPorted", mayWait: true}
}

// Cause is what the handler raised or panicked with, if it did.
func (o Outcome) Cause() any { return o.cause }

// WasStopped reports whether the handler was given up on: it timed out, or its job was cancelled.
func (o Outcome) WasStopped() bool { return o.wasStopped }

func ofTimeout(worker string, limitMS int) Outcome {
	return Outcome{Kind: Failed, Reason: fmt.Sprintf("%s timed out after %dms", worker, limitMS), ErrorType: timeoutError, wasStopped: true}
}

func ofError(err error) Outcome {
	if err == nil {
		return Outcome{Kind: Completed}
	} else if what, ok := err.(notPortedError); ok {
		return Outcome{Kind: NotPorted, Reason: string(what), ErrorType: "NotPorted"}
	}
	return Outcome{Kind: Failed, Reason: err.Error(), ErrorType: "RuntimeError"}
}

// completedWith stores a fact of the runtime's own as the job's result.
func completedWith(key string, value any) Outcome {
	return Outcome{Kind: Completed, ok: &ex.Ok{Value: asMap(object{ours: object{key: value}})}}
}
