package runtime

// Telling the server how a run ended.

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"app/internal/ex"
	"app/internal/transport"
)

const (
	longestMessage = 4000
	largestResult  = 500_000
)

// snooze sends a delayed copy to go on while this job completes, since no server can reschedule one.
func (s session) snooze(job *Job, policy *Policy, period int) Outcome {
	delayed := snoozed(*job, policy.tables).again(policy)
	delayed.at = time.Now().Add(seconds(period))
	endTurn, err := s.takeTurn(delayed)
	if err != nil {
		return ofError(err)
	}
	defer endTurn()
	successor, err := s.insertSuccessor(delayed, "active", job.record.successorID())
	if err != nil {
		return ofError(err)
	}
	return completedWith("moved_to", successor.ID)
}

// successorID is for the job that takes this one's place. Whoever fetches this one again can look for it.
func (r record) successorID() string { return derivedIDAt(r.CreatedAt, r.ID, "successor") }

// snoozed gives the attempt back and counts the snooze, as Oban 2.24 and Pro do. Before, Oban added one.
func snoozed(job Job, tables *Tables) *Job {
	if !job.instance.isPro() && !tables.since(2, 24) {
		job.MaxAttempts++
		return &job
	}
	meta := at[ex.Map](job.Meta).Put("snoozed", at[int](job.Meta, "snoozed")+1)
	if job.instance.isPro() && !ex.HasKey(meta, "orig_scheduled_at") {
		meta = meta.Put("orig_scheduled_at", int(job.ScheduledAt.UnixMicro()))
	}
	job.Attempt, job.Meta = job.Attempt-1, meta
	return &job
}

// finalState returns the state in which an outcome leaves its job for good, if it does.
func (o Outcome) finalState(isLastAttempt bool) string {
	switch {
	case !o.isRetryable():
		return string(o.Kind)
	case isLastAttempt:
		return "discarded"
	}
	return ""
}

// storable leaves out a result that the server would refuse, so that the job still completes.
func (o Outcome) storable() any {
	if result, ok := o.Result(); ok && len(encode(result)) <= largestResult {
		return result
	}
	return nil
}

// isNotActive reports whether the server refused a report because of its job's state.
func isNotActive(err error) bool { return transport.Status(err) == http.StatusConflict }

func (s session) report(r record, outcome Outcome, isLastAttempt bool) error {
	if len(encode(r.recording(outcome.ok))) > largestResult {
		outcome = Outcome{Kind: Discarded, Reason: "the value to record takes more than 500 kB"}
	}
	state := outcome.finalState(isLastAttempt)
	switch {
	case state == "":
		return s.fail(r, outcome)
	case state == "cancelled" && !r.isStep():
		return s.cancelIfUnfinished(r.ID)
	case state == "completed":
		return s.ending(r, state, outcome.ok, func() error { return s.acknowledge(r, outcome.storable()) })
	}
	return s.ending(r, state, nil, func() error { return s.fail(r, outcome) })
}

// dismiss ends one of the runtime's own jobs.
func (s session) dismiss(r record) error { return unless(http.StatusConflict, s.acknowledge(r, nil)) }

func (s session) acknowledge(r record, result any) error {
	ack := object{"job_id": r.ID}
	if result != nil {
		ack["result"] = result
	}
	return s.tell(r,
		func() error { return s.Ack(s.ctx, encode(ack)) },
		func(current record) bool { return current.State == "completed" })
}

func (s session) fail(r record, outcome Outcome) error {
	return s.tell(r,
		func() error { return s.Nack(s.ctx, encode(object{"job_id": r.ID, "error": errorOf(outcome)})) },
		func(current record) bool { return len(current.Errors) > len(r.Errors) })
}

// tell looks before it repeats a report. Servers take one from anyone, so it could end the job's next attempt.
func (s session) tell(r record, request func() error, shows func(record) bool) error {
	wasSent := false
	return s.patiently(func() error {
		if wasSent {
			if current, err := s.job(r.ID); err != nil || shows(current) {
				return err
			}
		}
		wasSent = true
		return request()
	})
}

func errorOf(outcome Outcome) object {
	code, message := "handler_error", cmp.Or(outcome.recorded, outcome.Reason)
	if outcome.recorded == "" && outcome.Kind == Failed {
		message = banner(outcome.ErrorType, message)
	}
	switch {
	case outcome.Kind == Cancelled:
		code = "cancelled"
	case outcome.Kind == NotPorted:
		message = notPortedError(message).Error()
	case outcome.ErrorType == timeoutError:
		code = "timeout"
	}
	message = strings.ToValidUTF8(strings.ReplaceAll(message[:min(len(message), longestMessage)], "\x00", "?"), "?")
	return object{
		"code":      code,
		"message":   cmp.Or(message, string(outcome.Kind)),
		"retryable": outcome.isRetryable(),
		"details":   object{"type": outcome.ErrorType, "at": timestamp(time.Now())},
	}
}
