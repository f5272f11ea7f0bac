package runtime

// One attempt of a job, from the checks before it runs until the server has its outcome.

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"app/internal/ex"
)

const (
	// After an outage that outlasted a lease, the worker that ran the job has this long to report it.
	grace         = 5 * time.Second
	reclaimTime   = 2 * time.Second
	rememberedFor = 24 * time.Hour
)

type attempts struct {
	session
	stopping context.Context
	// Final outcomes that were refused because their job's lease had run out, by its id.
	unreported sync.Map
	reclaims   sync.WaitGroup
}

// run is given the reminder that this process has fetched, if r was held.
func (a *attempts) run(r record, jobType *JobType, reminder *record) error {
	if len(r.Args) > 0 && !ex.IsMap(r.arg(0)) {
		return a.end(r, ofError(errors.New("the job's first argument is not a map")), reminder, false)
	}
	job := read(r, jobType.Policy)
	// Servers drop a step's schedule.
	if early := time.Until(job.record.ScheduledAt); r.isStep() && early > 0 {
		return a.hold(early, reminder, r)
	}

	running := &scope{job: job, isCancelled: func() bool { return a.hasEnded(r) }}
	defer running.awaitCall(a.stopping)
	isLastAttempt := job.Attempt >= job.MaxAttempts
	outcome, err := a.outcomeOf(r, reminder, jobType, running)
	switch {
	case err != nil || outcome.Kind == "":
		return err
	case outcome.Kind == Snoozed && r.isStep():
		// Completing a step would start the next one.
		return a.hold(seconds(outcome.Seconds), reminder, r)
	case outcome.Kind == Snoozed:
		outcome = a.witnessedBy(r.ID).snooze(job, jobType.Policy, outcome.Seconds)
	}
	if state := outcome.finalState(isLastAttempt); state != "" && !outcome.mayWait {
		if err := a.prepareEnd(job, jobType.Policy, state, outcome); err != nil {
			return err
		}
	}
	return a.end(r, outcome, reminder, isLastAttempt)
}

// outcomeOf gives no Kind if there is nothing to report.
func (a *attempts) outcomeOf(r record, reminder *record, jobType *JobType, running *scope) (Outcome, error) {
	if cancelled, err := a.isStepCancelled(r); cancelled || err != nil {
		return Outcome{Kind: Cancelled, Reason: "cancelled before its retry"}, err
	}
	if mayRun, err := a.witnessedBy(r.ID).begin(*cmp.Or(reminder, &r), running.job.Attempt >= running.job.MaxAttempts); err != nil {
		return Outcome{}, err
	} else if !mayRun {
		return a.witnessedBy(r.ID).ofLostRun(r, reminder)
	}
	outcome := execute(a.witnessedBy(r.ID).ctx, jobType, running)
	// Oban stores no result, so a handler may return what must not be kept.
	if !jobType.Policy.StoreResult {
		outcome.ok = nil
	}
	return outcome, nil
}

// ofLostRun returns what to report for a run that was never reported, if there is still a need.
func (s session) ofLostRun(r record, reminder *record) (Outcome, error) {
	time.Sleep(grace)
	if _, ok, err := s.stillClaimed(r.ID, r.StartedAt); !ok {
		return Outcome{}, err
	}
	// Its worker may have got as far as sending the job's next reminder, or its copy.
	if reminder != nil {
		if _, found, err := s.find(reminder.successorID()); found || err != nil {
			return Outcome{}, err
		}
	}
	successor, found, err := s.find(r.successorID())
	if found {
		return completedWith("moved_to", successor.ID), nil
	}
	return died, err
}

func (a *attempts) prepareEnd(job *Job, policy *Policy, state string, outcome Outcome) error {
	if state == "discarded" {
		// An operator may retry it.
		if err := a.release(job.record); err != nil {
			return err
		}
	}
	if unique := job.uniqueness(policy); a.needsTickets(unique) {
		return a.bury(job.record, state, outcome.storable(), unique, policy.tables.PruneAfter)
	}
	return nil
}

func (a *attempts) end(r record, outcome Outcome, reminder *record, isLastAttempt bool) error {
	if outcome.mayWait {
		slog.Warn("waits", "type", r.Type, "id", r.ID, "error", notPortedError(outcome.Reason))
		return a.hold(waitFor(r), reminder, r)
	}
	if outcome.Kind != Completed {
		details := []any{"type", r.Type, "id", r.ID, "reason", outcome.Reason}
		if outcome.Stack != "" {
			details = append(details, "stack", outcome.Stack)
		}
		slog.Warn(string(outcome.Kind), details...)
	}
	if err := a.report(r, outcome, isLastAttempt); !isNotActive(err) {
		return err
	}
	slog.Warn("the server refused the outcome of a job that is not active", "id", r.ID)
	// A failure needs no more, since the lost lease is counted as one.
	if outcome.finalState(isLastAttempt) == "" {
		return nil
	}
	if _, ok, err := a.unended(r.ID, outcome); !ok {
		return err
	}
	a.unreported.Store(r.ID, outcome)
	time.AfterFunc(rememberedFor, func() { a.unreported.Delete(r.ID) })
	goIn(&a.reclaims, func() {
		time.Sleep(reclaimTime)
		if err := a.reclaim(r.ID, outcome); err != nil {
			slog.Error("a job that has run could not be ended", "id", r.ID, "error", err)
		}
	})
	return nil
}

// reportAgain ends a job that has run and has been fetched again. It is false for any other.
func (a *attempts) reportAgain(r record) (bool, error) {
	outcome := a.earlierEnd(r)
	if remembered, ok := a.unreported.LoadAndDelete(r.ID); ok {
		outcome = remembered.(Outcome)
	}
	if outcome.Kind == "" {
		return false, nil
	} else if outcome.isRetryable() {
		outcome.Kind = Discarded
	}
	return true, a.end(r, outcome, nil, false)
}

// earlierEnd is needed since an insert that arrives after its own resend revives the job on the Redis server.
func (a *attempts) earlierEnd(r record) Outcome {
	outcome := Outcome{Reason: "it had ended, and was sent again"}
	switch {
	case a.backend != redis:
	case !r.CancelledAt.IsZero():
		outcome.Kind = Cancelled
	case !r.CompletedAt.IsZero() && r.Error.value != nil:
		outcome.Kind = Discarded
	case !r.CompletedAt.IsZero():
		outcome.Kind = Completed
	}
	return outcome
}

// reclaim ends a job that ran here and is queued again, before another process repeats it.
func (a *attempts) reclaim(id string, outcome Outcome) error {
	r, ok, err := a.unended(id, outcome)
	switch {
	case err != nil:
	case !ok:
		a.unreported.Delete(id)
	case r.State == "active":
		_, err = a.reportAgain(r)
	case r.isStep():
		// Deleting a step would leave its workflow running for ever.
	default:
		if _, isOurs := a.unreported.LoadAndDelete(id); isOurs {
			slog.Warn("has run, and is cancelled so that it runs only once", "id", id)
			return a.cancelIfUnfinished(id)
		}
	}
	return err
}

// unended returns a job whose outcome was refused, unless it is over.
func (a *attempts) unended(id string, outcome Outcome) (_ record, ok bool, _ error) {
	r, found, err := a.look(id, onceSeen)
	// A job that was cancelled as it snoozed must not live on in its copy.
	if successor := movedTo(outcome.storable()); successor != "" && r.State == "cancelled" {
		err = a.cancelIfUnfinished(successor)
	}
	return r, found && !r.isFinished(), err
}

// hasEnded reports whether someone has cancelled a job that is running here.
func (a *attempts) hasEnded(r record) bool {
	current, _ := a.job(r.ID)
	return current.State == "cancelled" || current.State == "discarded"
}
