package runtime

import (
	"cmp"
	"context"
	"slices"
	"time"

	"app/internal/ex"
)

// Job is a job as handlers see it: the fields of %Oban.Job{}, with Oban's meanings.
type Job struct {
	ID          any // a string, where Oban had an integer; nil if no server has the job
	Args        any
	Meta        any
	Tags        any
	Errors      any
	Worker      string
	Queue       string
	State       string
	Priority    int // 0 runs first
	Attempt     int // 1 during the first run
	MaxAttempts int
	InsertedAt  time.Time
	ScheduledAt time.Time
	AttemptedAt time.Time
	Conflict    bool // an insert found this job in the way, and added none
	CancelledAt time.Time
	CompletedAt time.Time
	DiscardedAt time.Time
	AttemptedBy any
	Conf        any // an %Oban.Config{}, while the job runs

	ctx      context.Context
	record   record
	carried  ex.Map
	instance Instance
	request  ex.Map // of a job that was not sent
}

// Context is done once the job has timed out or been cancelled.
func (j *Job) Context() context.Context {
	if j.ctx == nil {
		return context.Background()
	}
	return j.ctx
}

// Arg returns an arg that the job must have, and fails as a pattern in the head of perform would.
func (j *Job) Arg(name string) any {
	value, ok := ex.Fetch(j.Args, name)
	if !ok {
		panic(ex.Raise(ex.Module("FunctionClauseError"), "the job has no arg "+ex.Inspect(name)))
	}
	return value
}

// WithArgs returns a copy of the job with other args.
func (j *Job) WithArgs(args any) *Job {
	changed := *j
	changed.Args = args
	return &changed
}

// Field returns any field of %Oban.Job{}.
func (j *Job) Field(name ex.Atom) any { return ex.Field(j.Struct(), name) }

// obanTime has six decimals, even if all are 0.
func obanTime(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return ex.Update(ex.Normalize(t.UTC()), ex.Atom("microsecond"), ex.Tuple{t.Nanosecond() / 1000, 6})
}

// Struct returns the job as an %Oban.Job{}.
func (j *Job) Struct() any {
	return ex.NewStruct("Oban.Job",
		"id", j.ID, "args", j.Args, "meta", j.Meta, "tags", j.Tags, "errors", j.Errors,
		"worker", j.Worker, "queue", j.Queue, "state", j.State, "priority", j.Priority,
		"attempt", j.Attempt, "max_attempts", j.MaxAttempts, "conflict?", j.Conflict,
		"inserted_at", obanTime(j.InsertedAt), "scheduled_at", obanTime(j.ScheduledAt), "attempted_at", obanTime(j.AttemptedAt),
		"cancelled_at", obanTime(j.CancelledAt), "completed_at", obanTime(j.CompletedAt), "discarded_at", obanTime(j.DiscardedAt),
		"attempted_by", j.AttemptedBy, "conf", j.Conf,
		// Oban sets these only around an insert, or once perform has returned.
		"replace", nil, "unique", nil, "unsaved_error", nil)
}

// CastJob returns the job that an %Oban.Job{}, or a map with some of its fields, stands for.
func CastJob(ctx context.Context, value any) *Job {
	if job, ok := value.(*Job); ok {
		return job
	}
	if !ex.IsMap(value) {
		panic(ex.FunctionClauseError(""))
	}
	given := map[ex.Atom]any{}
	for name, item := range at[ex.Map](value).All() {
		given[at[ex.Atom](name)] = item
	}
	field := func(name ex.Atom, fallback any) any {
		if found, ok := given[name]; ok {
			return found
		}
		return fallback
	}
	moment := func(name ex.Atom) time.Time { return at[time.Time](ex.Native(field(name, nil))) }
	return &Job{
		ID: field("id", nil), Args: field("args", ex.Map{}), Meta: field("meta", ex.Map{}),
		Tags: field("tags", ex.List{}), Errors: field("errors", ex.List{}),
		Worker: ex.Text(field("worker", "")), Queue: ex.Text(field("queue", defaultQueue)), State: ex.Text(field("state", "available")),
		Priority: at[int](field("priority", 0)), Attempt: at[int](field("attempt", 0)), MaxAttempts: at[int](field("max_attempts", defaultAttempts)),
		InsertedAt: moment("inserted_at"), ScheduledAt: moment("scheduled_at"), AttemptedAt: moment("attempted_at"),
		CancelledAt: moment("cancelled_at"), CompletedAt: moment("completed_at"), DiscardedAt: moment("discarded_at"),
		AttemptedBy: field("attempted_by", nil), Conf: field("conf", nil),
		Conflict: field("conflict?", false) == true, ctx: ctx,
	}
}

// Request returns what would have been sent for a job of Outcome.Enqueued.
func (j *Job) Request() ex.Map { return j.request }

// uniqueness returns the rule that the job was inserted with.
func (j *Job) uniqueness(policy *Policy) *Unique {
	if rule, ok := j.carried.Get("unique"); ok {
		return uniqueOf(rule)
	}
	return policy.Unique
}

// again returns a prepared copy that goes on where this job stands.
func (j *Job) again(policy *Policy) NewJob {
	carried := j.carried.Delete("args").Delete("queue").Delete("unique").Delete("scheduled_at").Put("id", j.ID).Put("inserted_at", timestamp(j.InsertedAt))
	if j.Attempt > 0 {
		carried = carried.Put("attempts", j.Attempt)
	}
	if ex.Length(j.Errors) > 0 {
		carried = carried.Put("errors", j.Errors)
	}
	return NewJob{
		policy: policy, args: j.Args, queue: j.record.Queue, obanQueue: j.Queue, priority: j.record.Priority,
		maxAttempts: j.MaxAttempts, tags: j.record.Tags, meta: j.Meta, unique: j.uniqueness(policy), carried: carried,
	}
}

// read returns the job that a server returned. A job of another type has that type's worker.
func read(r record, policy *Policy) *Job {
	r = r.restored()
	meta, carried := at[ex.Map](r.Meta.value), r.carried()
	spent := at[int](carried, "attempts")
	// Some servers count finished attempts and others started ones; their errors agree.
	started := len(r.Errors)
	if r.State == "active" || r.State == "completed" {
		started++
	}
	attempt := max(r.Attempt, started)
	job := &Job{
		Args:        union(at[ex.Map](r.arg(0)), at[ex.Map](carried, "args")),
		Meta:        meta.Delete(ours),
		Tags:        ex.Normalize(r.Tags),
		Worker:      policy.Worker,
		Queue:       cmp.Or(at[string](carried, "queue"), policy.tables.obanQueue(r.Queue)),
		State:       obanState(r.State),
		Priority:    max(slices.Index(policy.tables.Priorities, r.Priority), 0),
		Attempt:     spent + attempt,
		MaxAttempts: spent + max(cmp.Or(r.MaxAttempts, policy.MaxAttempts), attempt),
		InsertedAt:  firstTime(parseTime(at[string](carried, "inserted_at")), r.CreatedAt),
		AttemptedAt: parseTime(r.StartedAt),
		record:      r,
		carried:     carried,
		instance:    policy.tables.instanceOf(carried, r.Queue),
	}
	job.ScheduledAt = firstTime(r.retryTime(), parseTime(at[string](carried, "scheduled_at")), r.ScheduledAt, job.InsertedAt)
	if id := cmp.Or(at[string](carried, "id"), r.ID); id != "" {
		job.ID = id
	}
	if r.Type != policy.Type {
		job.Worker = policy.tables.workerOf(r.Type)
	}
	job.Errors = job.failures()
	if job.Attempt > 0 {
		job.AttemptedBy = ex.NewUnknown("attempted_by of another job")
	}
	switch endedAt := cmp.Or(r.CancelledAt, r.CompletedAt); r.State {
	case "cancelled":
		job.CancelledAt = endedAt
	case "completed":
		job.CompletedAt = endedAt
	case "discarded":
		job.DiscardedAt = endedAt
	}
	return job
}

// justAdded returns a job that was just inserted. On Oban any schedule, even a past one, makes it scheduled.
func justAdded(r record, job NewJob) *Job {
	added := read(r, job.policy)
	if !job.at.IsZero() {
		added.State = "scheduled"
	}
	return added
}

// unsent returns a prepared job that no server has seen.
func unsent(job NewJob) *Job {
	request := job.body()
	r := record{
		Type: job.policy.Type, State: "available", Queue: job.queue, Priority: job.priority,
		MaxAttempts: job.maxAttempts, Args: []term{{job.args}}, Meta: term{at[any](request, "meta")},
		Tags: job.tags, ScheduledAt: job.at,
	}
	if !job.at.IsZero() {
		r.State = "scheduled"
	}
	result := read(r, job.policy)
	result.request = request
	return result
}
