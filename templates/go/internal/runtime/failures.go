package runtime

// A job's failed attempts, as job.errors shows them.

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"app/internal/ex"
)

// The classes of error that Oban records.
const (
	performError = "Oban.PerformError"
	timeoutError = "Oban.TimeoutError"
	crashError   = "Oban.CrashError"
)

func banner(class, message string) string { return "** (" + class + ") " + message }

// failures lists those from before the job was copied, and then those that the server has.
func (j *Job) failures() ex.List {
	all := slices.Clone(at[ex.List](j.carried, "errors"))
	for i, failure := range j.record.Errors {
		attempt := at[int](j.carried, "attempts") + i + 1
		all = append(all, ex.NewMap("at", failedAt(failure), "attempt", attempt, "error", at[any](failure.value, "message")))
	}
	return mapped(all, func(one any) any {
		return ex.NewMap("at", cmp.Or(at[string](one, "at"), timestamp(j.InsertedAt)),
			"attempt", at[any](one, "attempt"), "error", inFull(at[string](one, "error"), j.Worker))
	})
}

// retryTime is when a job that has failed was due again. Only the PostgreSQL server says.
func (r record) retryTime() time.Time {
	if len(r.Errors) == 0 {
		return time.Time{}
	}
	return cmp.Or(r.retryDue(), later(r.ScheduledAt, r.EnqueuedAt))
}

// retryDue is the end of the wait after a job's last failure, if that can be worked out.
func (r record) retryDue() time.Time {
	if len(r.Errors) == 0 || r.RetryDelayMS == 0 || r.State == "discarded" {
		return time.Time{}
	}
	failed := parseTime(failedAt(r.Errors[len(r.Errors)-1]))
	if failed.IsZero() {
		return failed
	}
	return failed.Add(time.Duration(r.RetryDelayMS) * time.Millisecond)
}

// failedAt is the time that the worker sent, since servers record none for a failure.
func failedAt(failure term) string {
	return cmp.Or(at[string](failure.value, "details", "at"), at[string](failure.value, "occurred_at"))
}

// inFull is for a job that has waited since workers stored only the reason, without Oban's words.
func inFull(text, worker string) string {
	switch {
	case strings.HasPrefix(text, "** "):
		return text
	case strings.HasPrefix(text, "(throw) "), strings.HasPrefix(text, "(exit) "):
		return banner(crashError, "** "+text)
	case strings.HasPrefix(text, "("):
		return "** " + text
	case strings.HasPrefix(text, "not ported: "):
		return banner("NotPorted", text)
	case strings.HasPrefix(text, worker+" timed out "):
		return banner(timeoutError, text)
	}
	return banner(performError, worker+" failed with {:error, "+text+"}")
}
