package runtime

// Noticing that a job's worker died while running it, which spends an attempt as on Oban.
//
// When a lease runs out, the Redis and PostgreSQL servers queue the job again and count nothing. They
// do the same for a job whose fetch was never answered, or that an operator retries. Where taking one
// for the other would do harm, a note on the server says whether the job had started.

import (
	"cmp"
	"time"

	"app/internal/ex"
)

const (
	// A server keeps a note for days after it has expired.
	startSeconds = 5
	// Servers queue a scheduled job within a second of its time.
	promotion = 2 * time.Second
)

// begin is called before a job runs. It is false if its last run never ended, and must be counted instead.
func (s session) begin(r record, isLastAttempt bool) (mayRun bool, err error) {
	isReminder := r.Type == reminderType
	// Other servers count the attempt themselves, but a reminder's is not its job's.
	if !isReminder && !s.isTriedServer() {
		return true, nil
	}
	// A first attempt that is not the last is the common case, and costs no request.
	isNoted := isReminder || isLastAttempt || !r.isFirstAndUnscheduled()
	failed, place := len(r.Errors), 0
	if isReminder {
		failed = 0
	}
	if r.hasComeBack() || isReminder && len(r.Errors) > 0 {
		var hasStarted bool
		place, hasStarted, err = s.lastStart(r.ID, failed, surely)
		if err != nil || hasStarted || place == 0 && !isNoted {
			return false, err
		}
	}
	if isNoted || place > 0 {
		started := expiringNote(ex.List{}, object{"started": true}, startSeconds)
		err = s.store(started.Put("id", derivedID(r.ID, "run", failed, place)))
	}
	return err == nil, err
}

// release is called before a job is given back or discarded, so that its return is not taken for a death.
func (s session) release(r record) error {
	if !s.isTriedServer() {
		return nil
	}
	place, hasStarted, err := s.lastStart(r.ID, 0, atAGlance)
	if err != nil || place > 0 && !hasStarted {
		return err
	}
	id := derivedID(r.ID, "run", 0, place)
	if err := s.store(note(ex.List{}, object{"started": false}).Put("id", id)); err != nil {
		return err
	}
	// A job may come back after any time, and servers never delete a cancelled note.
	return s.cancelIfUnfinished(id)
}

// hasComeBack reports whether the job was queued again after it was due.
func (r record) hasComeBack() bool {
	if r.isFirstAndUnscheduled() {
		return r.EnqueuedAt.After(r.CreatedAt)
	}
	return r.EnqueuedAt.After(later(r.CreatedAt, cmp.Or(r.retryDue(), r.ScheduledAt)).Add(promotion))
}

func (r record) isFirstAndUnscheduled() bool {
	return len(r.Errors) == 0 && !r.ScheduledAt.After(r.CreatedAt)
}

// lastStart returns the first free place in an attempt's row of notes, and what the one before it says.
func (s session) lastStart(id string, failed, missing int) (place int, hasStarted bool, _ error) {
	for ; ; place++ {
		written, found, err := s.look(derivedID(id, "run", failed, place), missing)
		if !found {
			return place, hasStarted, err
		}
		hasStarted = at[bool](written.facts(), "started")
	}
}
