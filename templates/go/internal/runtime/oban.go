package runtime

// Oban's functions for translated code. They take and return Elixir values.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"app/internal/ex"
)

const (
	atomData   = ex.Atom("data")
	atomValid  = ex.Atom("valid?")
	atomErrors = ex.Atom("errors")
)

// ObanNew is Worker.new/2: an %Ecto.Changeset{} whose data is the job to insert.
func ObanNew(policy *Policy, args any, options ...any) any {
	given := optional(options)
	if !ex.IsMap(args) || !ex.IsList(given) {
		panic(ex.FunctionClauseError(cmp.Or(policy.Worker, "Oban.Job") + ".new/2"))
	}
	job := policy.New(args)
	errors := ex.List{}
	for _, p := range job.merge(keyword(given)) {
		errors = append(errors, ex.Pair(ex.Atom(p.field), ex.Tuple{p.message, ex.List{}}))
	}
	changes := ex.NewMap(ex.Atom("args"), args, ex.Atom("worker"), job.policy.Worker)
	// Elixir makes a changeset of its own from these, if it is given this one.
	asGiven := ex.List{cmp.Or(policy.Worker, "Oban.Job"), args, given}
	return ex.NewStruct("Ecto.Changeset", atomValid, len(errors) == 0, atomErrors, errors, "changes", changes, atomData, &job, "__given__", asGiven)
}

// ObanInsert is Oban.insert/1,2,3.
func ObanInsert(ctx context.Context, arguments ...any) any {
	changeset, _ := subject(arguments)
	if value, ok := inElixir(ctx, "insert", arguments, isElixirs(changeset)); ok {
		return value
	}
	if at[*NewJob](changeset, atomData) != nil && !at[bool](changeset, atomValid) {
		return ex.Error{Reason: changeset}
	}
	return ex.Ok{Value: ObanInsertOrRaise(ctx, arguments...)}
}

// ObanInsertOrRaise is Oban.insert!/1,2,3.
func ObanInsertOrRaise(ctx context.Context, arguments ...any) any {
	changeset, place := subject(arguments)
	if value, ok := inElixir(ctx, "insert!", arguments, isElixirs(changeset)); ok {
		return value
	}
	newJob := place(jobOf(changeset))
	job := must(Insert(ctx, newJob))
	if job.Conflict || job.instance.isPro() {
		return job.Struct()
	}
	// Oban does not read a new job back, so it has what the changeset gave it and no more.
	job.Args, job.Meta, job.InsertedAt = newJob.args, at[ex.Map](newJob.meta), time.Time{}
	if newJob.at.IsZero() && newJob.delay == nil {
		job.ScheduledAt = time.Time{}
	}
	fields := ex.Update(job.Struct(), ex.Atom("unique"), newJob.unique.asGiven(), ex.Atom("replace"), newJob.replace.asGiven())
	if job.Priority == 0 && !newJob.spellsPriority && !defaultsPriority(newJob.policy.tables) {
		return fields.Put(ex.Atom("priority"), nil)
	}
	return fields
}

// defaultsPriority reports whether Oban.Job's schema has a default priority, where others leave it to the database.
func defaultsPriority(t *Tables) bool {
	return !t.since(2, 15, 1) || t.since(2, 17, 4) && !t.since(2, 17, 6)
}

var statesInObansOrder = slices.Concat([]string{"pending", "available", "scheduled", "active", "retryable"}, finished)

func atoms(names []string) ex.List {
	return mapped(names, func(name string) any { return ex.Atom(name) })
}

func (u *Unique) asGiven() any {
	if u == nil {
		return nil
	}
	var period any = u.Period
	if u.Period == Forever {
		period = ex.Atom("infinity")
	}
	timestamp := ex.Atom("inserted_at")
	if u.FromSchedule {
		timestamp = "scheduled_at"
	}
	states := filter(statesInObansOrder, func(state string) bool { return slices.Contains(u.States, state) })
	return ex.NewMap(
		ex.Atom("fields"), atoms(slices.Sorted(slices.Values(mapped(u.Fields, obanField)))), ex.Atom("keys"), atoms(u.Keys),
		ex.Atom("period"), period, ex.Atom("states"), atoms(mapped(states, obanState)), ex.Atom("timestamp"), timestamp)
}

func (r Replace) asGiven() any {
	if r == nil {
		return nil
	}
	states := filter(allStates, func(state string) bool { return r[state] != nil })
	return mapped(states, func(state string) any { return ex.Pair(ex.Atom(obanState(state)), atoms(r[state])) })
}

// ObanInsertAll is Oban.insert_all/1,2,3.
func ObanInsertAll(ctx context.Context, arguments ...any) any {
	changesets, place := subject(arguments)
	if listed, ok := ex.Fetch(changesets, ex.Atom("changesets")); ok {
		changesets = listed
	}
	if built, ok := at[any](changesets, atomData).(group); ok {
		if value, ok := inElixir(ctx, "insert_all", arguments, false); ok {
			return value
		}
		return mapped(must(built.insertPlaced(ctx, place)), (*Job).Struct)
	}
	changesets, arguments = ex.ToList(changesets), slices.Clone(arguments)
	arguments[position(arguments)] = changesets
	if value, ok := inElixir(ctx, "insert_all", arguments, slices.ContainsFunc(changesets.(ex.List), isElixirs)); ok {
		return value
	}
	return mapped(must(InsertAll(ctx, mapped(jobsOf(changesets), place))), (*Job).Struct)
}

// A group is jobs that are inserted as one: a workflow or a batch.
type group interface {
	insertPlaced(ctx context.Context, place func(NewJob) NewJob) ([]*Job, error)
}

// ObanCancelJob is Oban.cancel_job/1,2.
func ObanCancelJob(ctx context.Context, arguments ...any) any {
	id := arguments[len(arguments)-1]
	if _, isJob := id.(*Job); isJob || ex.IsMap(id) {
		if id = CastJob(ctx, id).ID; id == nil {
			return ex.Atom("ok")
		}
	}
	if ex.IsInteger(id) {
		if value, ok := inElixir(ctx, "cancel_job", append(slices.Clone(arguments[:len(arguments)-1]), id), true); ok {
			return value
		}
		panic(ex.NotPorted("cancelling job " + ex.Text(id) + ", whose id is Oban's and not an OJS id"))
	}
	if !ex.IsBinary(id) {
		panic(ex.FunctionClauseError("Oban.cancel_job/2"))
	}
	raise(CancelJob(ctx, ex.Text(id)))
	return ex.Atom("ok")
}

// inElixir has Oban itself take what Elixir has made, and all that may be part of its transaction.
func inElixir(ctx context.Context, function string, arguments []any, isElixirs bool) (any, bool) {
	elixir := ex.ElixirOf(ctx)
	if elixir == nil || !isElixirs && !elixir.IsInCallback() {
		return nil, false
	}
	if ex.ProcessOf(ctx).Connection != nil {
		panic(ex.NotPorted("Oban." + function + " in Elixir, inside a transaction that is held here"))
	}
	return elixir.Call(fmt.Sprintf("Oban.%s/%d", function, len(arguments)), arguments, true), true
}

func isElixirs(changeset any) bool { return at[*NewJob](changeset, atomData) == nil }

// jobOf returns the job in a changeset, and raises if it is invalid.
func jobOf(changeset any) NewJob {
	job := at[*NewJob](changeset, atomData)
	if job == nil {
		panic(ex.NotPorted("inserting something other than what Worker.new returned"))
	}
	if !at[bool](changeset, atomValid) {
		message := "could not perform insert because changeset is invalid: " + ex.Inspect(at[any](changeset, atomErrors))
		panic(ex.Raise(ex.Module("Ecto.InvalidChangesetError"), message))
	}
	return *job
}

func jobsOf(changesets any) (jobs []NewJob) {
	for changeset := range ex.Iterate(changesets) {
		jobs = append(jobs, jobOf(changeset))
	}
	return jobs
}

// subject returns what is inserted, and a function that gives a job the call's instance and `prefix:`.
func subject(arguments []any) (any, func(NewJob) NewJob) {
	var instance, prefix string
	if position(arguments) == 1 {
		instance, arguments = nameOf(arguments[0]), arguments[1:]
	}
	if options := optional(arguments[1:]); ex.IsKeyword(options) && ex.Truthy(keyword(options)["prefix"]) {
		prefix = ex.Text(keyword(options)["prefix"])
	}
	return arguments[0], func(job NewJob) NewJob {
		job.instance, job.prefix = instance, prefix
		return job
	}
}

// position returns the place of what is inserted, which may follow the name of an instance.
func position(arguments []any) int {
	if first := arguments[0]; len(arguments) > 1 && (ex.IsAtom(first) || ex.IsTuple(first) || ex.IsBinary(first)) {
		return 1
	}
	return 0
}

func optional(options []any) any {
	if len(options) == 0 {
		return ex.List{}
	}
	return options[0]
}
