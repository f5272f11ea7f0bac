package db

// Builds an Ecto.Multi. steps.go runs it.

import (
	"context"
	"slices"

	"app/internal/ex"
)

// MultiNew is Ecto.Multi.new/0.
func MultiNew() any { return multiOf(ex.List{}, ex.MapSetNew()) }

// MultiRun is Ecto.Multi.run/3.
func MultiRun(multi, name, function any) any {
	return multiAdded(multi, name, ex.Tuple{multiCall, multiFunction(function, 2)})
}

// MultiPut is Ecto.Multi.put/3.
func MultiPut(multi, name, value any) any { return multiAdded(multi, name, ex.Tuple{multiPut, value}) }

// MultiError is Ecto.Multi.error/3.
func MultiError(multi, name, reason any) any {
	return multiAdded(multi, name, ex.Error{Reason: reason})
}

// MultiMerge is Ecto.Multi.merge/2.
func MultiMerge(multi, function any) any {
	step := ex.Tuple{ex.Atom("merge"), ex.Tuple{multiMerge, multiFunction(function, 1)}}
	return multiOf(ex.Cons(step, multiSteps(multi)), ex.Field(multi, "names"))
}

// MultiAppend is Ecto.Multi.append/2.
func MultiAppend(first, second any) any {
	steps := slices.Concat(multiSteps(second), multiSteps(first))
	some, others := ex.Field(first, "names"), ex.Field(second, "names")
	if common := ex.MapSetToList(ex.MapSetIntersection(some, others)); len(common) > 0 {
		panic(ex.ArgumentError("error when merging two Ecto.Multi structs: both declared operations: " + ex.Inspect(common)))
	}
	return multiOf(steps, ex.MapSetUnion(some, others))
}

// MultiPrepend is Ecto.Multi.prepend/2.
func MultiPrepend(second, first any) any { return MultiAppend(first, second) }

// MultiWrite is insert, update, delete or insert_or_update, which perform does to a changeset.
func MultiWrite(multi, name, action, subject, perform any) any {
	subject, perform = ex.TermIn(context.Background(), subject), multiFunction(perform, 1)
	if ex.StructName(subject) != "Ecto.Changeset" {
		takesStruct := action == ex.Atom("insert") || action == ex.Atom("delete")
		if !ex.IsFunction(subject, 1) && !(takesStruct && ex.IsStruct(subject)) {
			panic(ex.FunctionClauseError(""))
		}
		return MultiRun(multi, name, func(ctx context.Context, _, changes any) any {
			return ex.Call(ex.TermIn(ctx, perform), multiGiven(ctx, subject, changes))
		})
	}
	if action == ex.Atom("insert_or_update") {
		action = ex.Atom("insert")
		if ex.Lookup(ex.Lookup(ex.Field(subject, "data"), ex.Atom("__meta__")), ex.Atom("state")) == ex.Atom("loaded") {
			action = ex.Atom("update")
		}
	}
	if set := ex.Field(subject, "action"); set != nil && set != action {
		panic(ex.ArgumentError("you provided a changeset with an action already set to " + ex.Inspect(set) + " when trying to " + ex.Text(action) + " it"))
	}
	return multiAdded(multi, name, ex.Tuple{multiWrite, ex.MapPut(subject, ex.Atom("action"), action), perform})
}

// multiGiven returns what a step was given, or what that makes of the changes so far.
func multiGiven(ctx context.Context, subject, changes any) any {
	if subject = ex.TermIn(ctx, subject); ex.IsFunction(subject, 1) {
		return ex.Call(subject, changes)
	}
	return subject
}

// multiFunction makes a term of a function. One that takes a context gets the transaction's when it runs.
func multiFunction(function any, arity int) any {
	if function = ex.TermIn(context.Background(), function); !ex.IsFunction(function, arity) {
		panic(ex.FunctionClauseError(""))
	}
	return function
}

func multiAdded(multi, name, step any) any {
	steps, names := multiSteps(multi), ex.Field(multi, "names")
	if ex.MapSetMember(names, name) {
		panic(raised("RuntimeError", "message", ex.Inspect(name)+" is already a member of the Ecto.Multi"))
	}
	return multiOf(ex.Cons(ex.Pair(name, step), steps), ex.MapSetPut(names, name))
}

func multiOf(steps ex.List, names any) any {
	return ex.NewStruct("Ecto.Multi", "operations", steps, "names", names)
}
