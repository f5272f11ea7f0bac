package runtime

// An insert or a cancellation that waits for its transaction. The package db stores them.

import (
	"context"
	"maps"
	"slices"

	"app/internal/ex"
	"app/internal/transport"
)

// A Deferred inserts a job under its ID, or else cancels the job of that ID.
type Deferred struct {
	ID  string
	Job *NewJob // prepared; nil to cancel
}

// DeferInsert gives a prepared job its id.
func DeferInsert(job NewJob) Deferred { return Deferred{newID(), &job} }

// Result is what the insert returns. Nobody knows yet whether the server holds a duplicate.
func (d Deferred) Result() *Job {
	job := unsent(*d.Job)
	job.ID = d.ID
	return job
}

// IsUnique reports whether its job can be a duplicate.
func (d Deferred) IsUnique() bool { return d.Job.unique != nil && comparedArgs(*d.Job) != nil }

// Blocks reports whether a unique job is a duplicate of this one.
func (d Deferred) Blocks(job NewJob) bool {
	return d.Job != nil && blocks(d.Result(), job)
}

// ReplacedBy returns it with what a duplicate's `replace` overwrites, and whether that names anything.
func (d Deferred) ReplacedBy(job NewJob) (Deferred, bool) {
	changed, fields := *d.Job, job.replace[d.Result().record.State]
	for _, field := range fields {
		changed.overwrite(field, job)
	}
	return Deferred{d.ID, &changed}, len(fields) > 0
}

// Stored keeps the job as text, since jsonb would respell its numbers.
func (d Deferred) Stored() ex.Map {
	job := d.Job
	if job == nil {
		return ex.NewMap("id", d.ID)
	}
	fields := object{
		"args": job.args, "meta": job.meta, "queue": job.queue, "oban_queue": job.obanQueue,
		"priority": job.priority, "max_attempts": job.maxAttempts, "carried": job.carried,
		"tags": append([]string{}, job.tags...), "unique": job.unique.rule(), "replace": job.replace, "at": nil,
	}
	if !job.at.IsZero() {
		fields["at"] = timestamp(job.at)
	}
	return ex.NewMap("id", d.ID, "worker", job.policy.Worker, "job", string(encode(fields)))
}

// Workers lists those whose jobs RestoreDeferred can read.
func (t *Tables) Workers() []string { return slices.Sorted(maps.Keys(t.policies)) }

// RestoreDeferred is the inverse of Stored.
func RestoreDeferred(stored any, tables *Tables) Deferred {
	id := at[string](stored, "id")
	if !ex.HasKey(stored, "job") {
		return Deferred{ID: id}
	}
	fields := must(ex.FromJSON([]byte(at[string](stored, "job"))))
	job := NewJob{
		policy: tables.policies[at[string](stored, "worker")], args: at[any](fields, "args"), meta: at[any](fields, "meta"),
		queue: at[string](fields, "queue"), obanQueue: at[string](fields, "oban_queue"), priority: at[int](fields, "priority"),
		maxAttempts: at[int](fields, "max_attempts"), carried: at[ex.Map](fields, "carried"), tags: stringsAt(fields, "tags"),
		unique: uniqueOf(at[any](fields, "unique")), replace: Replace{}, at: parseTime(at[string](fields, "at")),
	}
	for state, names := range at[ex.Map](fields, "replace").All() {
		job.replace[ex.Text(state)] = stringsAt(names)
	}
	return Deferred{id, &job}
}

// IsDryRun reports whether jobs are listed and not sent.
func IsDryRun(ctx context.Context) bool { return scopeOf(ctx) != nil && scopeOf(ctx).dry }

// ListDeferred is SendDeferred for a dry run.
func ListDeferred(ctx context.Context, entries []Deferred) {
	for _, entry := range entries {
		if entry.Job != nil {
			withheld(ctx, *entry.Job)
		}
	}
}

// IsOutage reports whether SendDeferred failed for want of the server.
func IsOutage(err error) bool { return transport.Failure(err).IsOutage() }

// SendDeferred gives up during an outage, since the caller holds a transaction open.
func SendDeferred(ctx context.Context, entries []Deferred, mayBeThere bool) error {
	s, err := open(ctx)
	s.isBrief = true
	var jobs []NewJob
	var ids []string
	for i := 0; err == nil && i <= len(entries); i++ {
		if i < len(entries) && entries[i].Job != nil {
			isThere := false
			if mayBeThere {
				_, isThere, err = s.find(entries[i].ID)
			}
			if !isThere {
				jobs, ids = append(jobs, *entries[i].Job), append(ids, entries[i].ID)
			}
			continue
		}
		_, err = s.insertEach(jobs, func(place int) string { return ids[place] })
		if jobs, ids = nil, nil; err == nil && i < len(entries) {
			err = s.cancel(entries[i].ID)
		}
	}
	return err
}
