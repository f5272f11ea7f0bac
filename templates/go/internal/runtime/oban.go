package runtime

// Oban's functions for translated code. They take and return Elixir values.

import (
	"cmp"
	"context"

	"app/internal/ex"
)

const (
	atomData   = ex.Atom("data")
	atomValid  = ex.Atom("valid?")
	atomErrors = ex.Atom("errors")
)

// graph is a Workflow or a Batch.
type graph interface {
	Insert(context.Context) ([]*Job, error)
}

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
	return ex.NewStruct("Ecto.Changeset", atomValid, len(errors) == 0, atomErrors, errors, "changes", changes, atomData, &job)
}

// ObanInsert is Oban.insert/1,2,3.
func ObanInsert(ctx context.Context, arguments ...any) any {
	changeset := subject(arguments)
	if at[*NewJob](changeset, atomData) != nil && !at[bool](changeset, atomValid) {
		return ex.Error{Reason: changeset}
	}
	return ex.Ok{Value: ObanInsertOrRaise(ctx, changeset)}
}

// ObanInsertOrRaise is Oban.insert!/1,2,3.
func ObanInsertOrRaise(ctx context.Context, arguments ...any) any {
	newJob := jobOf(subject(arguments))
	job := must(Insert(ctx, newJob))
	if !job.Conflict {
		// Oban returns a new job with its args as they were given, not as JSON.
		job = job.WithArgs(newJob.args)
	}
	return job.Struct()
}

// ObanInsertAll is Oban.insert_all/1,2,3.
func ObanInsertAll(ctx context.Context, arguments ...any) any {
	changesets := subject(arguments)
	if listed, ok := ex.Fetch(changesets, ex.Atom("changesets")); ok {
		changesets = listed
	}
	var jobs []*Job
	if built := at[graph](changesets, atomData); built != nil {
		jobs = must(built.Insert(ctx))
	} else {
		jobs = must(InsertAll(ctx, jobsOf(changesets)))
	}
	structs := make(ex.List, len(jobs))
	for i, job := range jobs {
		structs[i] = job.Struct()
	}
	return structs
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
		panic(ex.NotPorted("cancelling job " + ex.Text(id) + ", whose id is Oban's and not an OJS id"))
	}
	if !ex.IsBinary(id) {
		panic(ex.FunctionClauseError("Oban.cancel_job/2"))
	}
	raise(CancelJob(ctx, ex.Text(id)))
	return ex.Atom("ok")
}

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

// subject skips the name of an Oban instance. Trailing options are for Oban's database.
func subject(arguments []any) any {
	if len(arguments) > 1 && ex.IsAtom(arguments[0]) {
		return arguments[1]
	}
	return arguments[0]
}

func optional(options []any) any {
	if len(options) == 0 {
		return ex.List{}
	}
	return options[0]
}
