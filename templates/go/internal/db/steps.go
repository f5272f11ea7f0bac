package db

// Runs the steps of an Ecto.Multi.

import (
	"context"
	"slices"

	"app/internal/ex"
)

// Ecto's own steps have other tags, so those of a Multi that Elixir made are told apart.
const multiCall, multiWrite, multiMerge, multiPut, multiError ex.Atom = "call", "write", "expand", "put", "error"

// multiRepo stands for the Repo that Ecto passes to a function. Translated code never reads it.
var multiRepo = ex.Module("Ecto.Repo")

func multiPerform(ctx context.Context, multi, timeout any) any {
	answer := multiAttempt(ctx, multi, timeout)
	failed, hasFailed := answer.(ex.Error)
	if !hasFailed {
		return answer
	} else if parts, ok := ex.TupleOf(failed.Reason, 3); ok {
		return append(ex.Tuple{multiError}, parts...)
	}
	panic(raised("RuntimeError", "message", "operation "+ex.Inspect(failed.Reason)+" is rolling back unexpectedly."))
}

// multiSteps returns the latest step first.
func multiSteps(multi any) ex.List {
	if ex.StructName(multi) != "Ecto.Multi" {
		panic(ex.FunctionClauseError(""))
	}
	return ex.Field(multi, "operations").(ex.List)
}

func multiParts(step any) (name, tag, subject any) {
	return ex.Elem(step, 0), ex.Elem(ex.Elem(step, 1), 0), ex.Elem(ex.Elem(step, 1), 1)
}

func multiAttempt(ctx context.Context, multi, timeout any) any {
	steps := slices.Clone(multiSteps(multi))
	slices.Reverse(steps)
	for _, step := range steps {
		if _, tag, _ := multiParts(step); !slices.Contains([]any{multiCall, multiWrite, multiMerge, multiPut, multiError}, tag) {
			panic(ex.NotPorted("running an Ecto.Multi that Elixir has made"))
		}
	}
	for _, step := range steps {
		if name, tag, subject := multiParts(step); tag == multiError || tag == multiWrite && ex.Field(subject, "valid?") == false {
			return ex.Error{Reason: ex.Tuple{name, subject, ex.Map{}}}
		}
	}
	if len(steps) == 0 {
		return ex.Ok{Value: ex.Map{}}
	}
	return pgTransaction(ctx, timeout, func() any { return multiApply(ctx, steps, ex.Field(multi, "names")) })
}

func multiApply(ctx context.Context, steps ex.List, names any) (changes ex.Map) {
	for _, step := range steps {
		name, tag, subject := multiParts(step)
		var answer any = ex.Ok{Value: subject}
		switch tag {
		case multiMerge:
			changes, names = multiExpand(ctx, ex.Call(ex.TermIn(ctx, subject), changes), changes, names)
			continue
		case multiCall:
			answer = ex.Call(ex.TermIn(ctx, subject), multiRepo, changes)
		case multiWrite:
			answer = ex.Call(ex.TermIn(ctx, ex.Elem(ex.Elem(step, 1), 2)), subject)
		}
		switch answer := answer.(type) {
		case ex.Ok:
			changes = changes.Put(name, answer.Value)
		case ex.Error:
			rollback(ctx, ex.Tuple{name, answer.Reason, changes})
		default:
			panic(raised("RuntimeError", "message", "expected Ecto.Multi callback named `"+ex.Inspect(name)+
				"` to return either {:ok, value} or {:error, value}, got: "+ex.Inspect(answer)))
		}
	}
	return changes
}

// multiExpand runs a Multi inside another, and returns the changes and the names of both.
func multiExpand(ctx context.Context, inner any, changes ex.Map, names any) (ex.Map, any) {
	answer := multiAttempt(ctx, inner, nil)
	_, hasFailed := answer.(ex.Error)
	more := ex.Elem(answer, 1)
	failure, isStep := ex.TupleOf(more, 3)
	if isStep {
		more = failure[2]
	} else if hasFailed {
		panic(ex.CaseClauseError(answer))
	}
	added := ex.MapSetNew(ex.MapKeys(more))
	if common := ex.MapSetToList(ex.MapSetIntersection(names, added)); len(common) > 0 {
		panic(raised("RuntimeError", "message", "cannot merge Multi; the following operations were found in both Ecto.Multi: "+ex.Inspect(common)))
	}
	changes = ex.MapMerge(changes, more).(ex.Map)
	if hasFailed {
		rollback(ctx, ex.Tuple{failure[0], failure[1], changes})
	}
	return changes, ex.MapSetUnion(names, added)
}
