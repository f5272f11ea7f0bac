package runtime

// Oban's uniqueness on servers that each obey a part of it. The server only nominates a
// duplicate. Whether it blocks the new job is decided here.

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"time"

	"app/internal/ex"
)

const spareDelay = 5 * time.Minute

// What a server can make a job's key of.
var keyParts = []string{"type", "queue", "args"}

func (s session) insertUnique(job NewJob, id string) (*Job, error) {
	if comparedArgs(job) == nil || !s.needsTickets(job.unique) {
		endTurn, err := s.takeTurn(job)
		if err != nil {
			return nil, err
		}
		defer endTurn()
		return s.insertKeyed(job, id)
	}
	for {
		ticket, named, err := s.claimTicket(job, id)
		if err != nil {
			return nil, err
		}
		var holder *Job
		if named != id {
			if holder, err = s.witnessedBy(ticket.ID).holderNamed(named, job.policy); err != nil {
				return nil, err
			}
		}
		var result *Job
		switch {
		case holder != nil && blocks(holder, job):
			named = holder.record.ID
			result, err = s.conflict(holder, job)
		case named == id || holder == nil && isFresh(ticket):
			// If the job that is named comes after all, the server takes only one of the two.
			result, err = s.insertKeyed(job, named)
		}
		if err != nil || result != nil && result.record.ID == named {
			return result, err
		}
		if err := s.cancelIfUnfinished(ticket.ID); err != nil {
			return nil, err
		}
		if result != nil {
			_, _, err = s.claimTicket(job, result.record.ID)
			return result, err
		}
	}
}

// holderNamed returns nil if the job is not there.
func (s session) holderNamed(id string, policy *Policy) (*Job, error) {
	r, found, err := s.findOrExhume(id)
	if !found {
		return nil, err
	}
	r, err = s.latest(r)
	return read(r, policy), err
}

func (s session) insertKeyed(job NewJob, id string) (*Job, error) {
	states := job.unique.States
	if s.backend == postgres {
		// It answers 500 if an unfinished job in an unlisted state holds the key, and would let a
		// finished one hold it whatever the period.
		states = slices.Concat(unfinished, filter(finished, func(state string) bool {
			return job.unique.Period == Forever && slices.Contains(states, state)
		}))
	}
	for {
		found, created, err := s.pushUnique(job, states, id)
		if err != nil {
			return nil, err
		}
		if created {
			return justAdded(found, job), nil
		}
		current, err := s.latest(found)
		if err != nil {
			return nil, err
		}
		if holder := read(current, job.policy); blocks(holder, job) {
			return s.conflict(holder, job)
		}
		// Only Redis hands the key of an unfinished job on to a new one.
		canTakeKey := slices.Contains(states, found.State) && (s.backend == redis || found.isFinished())
		states = filter(states, func(state string) bool { return canTakeKey && state != found.State })
	}
}

func (s session) conflict(holder *Job, job NewJob) (*Job, error) {
	holder, err := s.replaced(holder, job)
	if err == nil {
		holder.Conflict = true
	}
	return holder, err
}

// insertSuccessor inserts the job that takes over from another, with that job's key if it can.
func (s session) insertSuccessor(job NewJob, holderState, id string) (record, error) {
	if s.backend != redis || job.unique == nil {
		pushed, _, err := s.push(job.dated().body().Put("id", id))
		return pushed, err
	}
	return s.pushRegardless(job, filter(unfinished, func(state string) bool { return state != holderState }), id)
}

// pushRegardless inserts a job with its key, or without if another job has it.
func (s session) pushRegardless(job NewJob, states []string, id string) (record, error) {
	pushed, created, err := s.pushUnique(job, states, id)
	if err == nil && !created {
		pushed, _, err = s.pushUnique(job, nil, id)
	}
	return pushed, err
}

// latest follows a job through its snoozes.
func (s session) latest(r record) (record, error) {
	for movedTo(r.Result.value) != "" {
		next, found, err := s.findOrExhume(movedTo(r.Result.value))
		if !found {
			return r, err
		}
		r = next
	}
	return r, nil
}

func (s session) pushUnique(job NewJob, states []string, id string) (record, bool, error) {
	args := comparedArgs(job)
	request := job.dated().body(args...).Put("id", id)
	if args == nil || len(states) == 0 {
		return s.push(request)
	}
	inOrder := filter(allStates, func(state string) bool { return slices.Contains(states, state) })
	return s.push(keyedBy(request, inOrder, job.unique.keys(args), job.period()))
}

func (u *Unique) keys(args []any) []string {
	return filter(keyParts, func(key string) bool { return u.compares(key) || key == "args" && len(args) > 1 })
}

// key stands for the job's key in a note.
func (job NewJob) key() ex.List {
	args := comparedArgs(job)
	compared := ex.List{job.policy.Type, job.queue, args}
	for i, name := range keyParts {
		if !slices.Contains(job.unique.keys(args), name) {
			compared[i] = nil
		}
	}
	return ex.List{"unique", fmt.Sprintf("%x", sha256.Sum256(encode(compared)))}
}

// period returns the seconds for which a new job is to hold its key.
func (job NewJob) period() int {
	if job.unique.Period != Forever && job.unique.FromSchedule {
		return job.unique.Period + job.secondsToGo()
	}
	return cmp.Or(job.unique.Period, century)
}

func (job NewJob) secondsToGo() int { return int(math.Ceil(max(time.Until(job.at), 0).Seconds())) }

func (u *Unique) compares(field string) bool { return slices.Contains(u.Fields, field) }

func (u *Unique) narrowed(values any) ex.Map {
	kept := at[ex.Map](values)
	for key := range kept.All() {
		if len(u.Keys) > 0 && !slices.Contains(u.Keys, ex.Text(key)) {
			kept = kept.Delete(key)
		}
	}
	return kept
}

// comparedArgs returns args that hold just what Oban compares, or nil if Oban would find no duplicate.
func comparedArgs(job NewJob) []any {
	unique := job.unique
	for field, values := range map[string]any{"args": job.args, "meta": job.meta} {
		if unique.compares(field) && ex.MapSize(values) > 0 && unique.narrowed(values).Len() == 0 {
			return nil
		}
	}
	var args, beside ex.Map
	if unique.compares("args") {
		args = whole(unique.narrowed(job.args)).(ex.Map)
	}
	if unique.compares("meta") {
		beside = beside.Put("meta", whole(unique.narrowed(job.meta)))
	}
	if job.table() != "" {
		beside = beside.Put("table", job.table())
	}
	if unique.compares("queue") && job.isRespelt() {
		beside = beside.Put("queue", job.obanQueue)
	}
	if beside.Len() > 0 {
		return []any{args, ex.NewMap(ours, beside)}
	} else if unique.compares("args") {
		return []any{args}
	}
	return []any{job.args}
}

// whole writes 1.0 as 1. Oban takes one for the other, and servers compare them as text.
func whole(value any) any {
	return withFloats(value, func(number float64) any {
		if number == math.Trunc(number) {
			return int(number)
		}
		return number
	})
}

func (job NewJob) table() string { return job.policy.tables.instanceOf(job.carried, job.queue).Table }

func blocks(holder *Job, job NewJob) bool {
	unique, r := job.unique, holder.record
	same := map[string]bool{
		"type":  r.Type == job.policy.Type,
		"queue": holder.Queue == job.queueInOban(),
		"args":  ex.Equal(unique.narrowed(holder.Args), unique.narrowed(job.args)),
		"meta":  ex.Equal(unique.narrowed(holder.Meta), unique.narrowed(job.meta)),
	}
	if holder.instance.Table != job.table() {
		return false
	}
	if !slices.Contains(unique.States, r.State) || slices.ContainsFunc(unique.Fields, func(f string) bool { return !same[f] }) {
		return false
	}
	since := holder.InsertedAt
	if unique.FromSchedule {
		since = holder.ScheduledAt
	}
	insertedAt := firstTime(parseTime(at[string](job.carried, "inserted_at")))
	if unique.Period != Forever && insertedAt.Sub(since).Seconds() >= float64(unique.Period) {
		return false
	}
	return !isPruned(holder, job.policy.tables.PruneAfter)
}

func isPruned(holder *Job, pruneAfter int) bool {
	r := holder.record
	if pruneAfter == 0 || !r.isFinished() {
		return false
	}
	// Oban's Pruner counts a completed job's age from when it was due.
	since := holder.ScheduledAt
	if r.State != "completed" {
		since = firstTime(r.CancelledAt, r.CompletedAt, since)
	}
	return time.Since(since) > seconds(pruneAfter)
}

// overwrite takes a field from another job if that job sets it, as Oban's changeset would.
func (job *NewJob) overwrite(field string, from NewJob) {
	switch {
	case field == "args":
		job.args = from.args
	case field == "worker":
		job.policy = from.policy
	case field == "priority":
		job.priority = from.priority
	case field == "meta" && ex.MapSize(from.meta) > 0:
		job.meta = from.meta
	case field == "tags" && len(from.tags) > 0:
		job.tags = from.tags
	case field == "scheduled_at" && !from.at.IsZero():
		job.at = from.at
	case field == "queue" && from.queueInOban() != defaultQueue:
		job.queue, job.obanQueue = from.queue, from.obanQueue
	case field == "max_attempts" && from.maxAttempts != defaultAttempts:
		job.maxAttempts = from.maxAttempts
	}
}

// replaced applies `replace`. No server can edit a job, so a changed copy takes its place.
func (s session) replaced(holder *Job, job NewJob) (*Job, error) {
	state, policy := holder.record.State, job.policy.tables.policies[holder.Worker]
	if state == "active" || holder.record.isFinished() || policy == nil {
		return holder, nil
	}
	unchanged := holder.again(policy)
	unchanged.unique, unchanged.at = job.unique, holder.ScheduledAt
	changed := unchanged
	for _, field := range job.replace[state] {
		changed.overwrite(field, job)
	}
	if ex.Equal(changed.body(), unchanged.body()) {
		return holder, nil
	}
	// The caller learns the copy's id, and can cancel only by that.
	changed.carried = changed.carried.Delete("id")
	if state == "available" {
		changed.at = time.Time{}
	}
	pushed, err := s.toTheEnd().swap(holder.record, changed)
	if err != nil {
		return nil, err
	}
	return read(pushed, changed.policy), nil
}

// swap keeps some copy on the server at every moment, so a crash here can only repeat the job.
func (s session) swap(holder record, job NewJob) (record, error) {
	if s.backend == redis {
		pushed, err := s.insertSuccessor(job, holder.State, newID())
		if err != nil {
			return pushed, err
		}
		return pushed, s.cancelIfUnfinished(holder.ID)
	}
	delayed := job
	delayed.at = later(job.at, time.Now().Add(spareDelay))
	spare, _, err := s.push(delayed.body())
	if err == nil {
		err = s.cancelIfUnfinished(holder.ID)
	}
	if err != nil {
		return record{}, err
	}
	pushed, err := s.pushRegardless(job, unfinished, newID())
	if err == nil {
		_ = s.cancelIfUnfinished(spare.ID) // The job is in; failing now would invite a third copy.
	}
	return pushed, err
}
