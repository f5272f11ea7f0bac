package db

import (
	"context"
	"slices"

	"app/internal/ex"
	"app/internal/runtime"
)

// MultiInsertJob is Oban.insert on a Multi.
func MultiInsertJob(arguments ...any) any { return multiOfJobs(arguments, runtime.ObanInsert) }

// MultiInsertAllJobs is Oban.insert_all on a Multi.
func MultiInsertAllJobs(arguments ...any) any {
	return multiOfJobs(arguments, func(ctx context.Context, given ...any) any {
		return ex.Ok{Value: runtime.ObanInsertAll(ctx, given...)}
	})
}

func multiOfJobs(arguments []any, enqueue func(context.Context, ...any) any) any {
	start := 1
	if ex.StructName(arguments[0]) == "Ecto.Multi" {
		start = 0
	}
	instance, rest := arguments[:start], arguments[start:]
	return MultiRun(rest[0], rest[1], func(ctx context.Context, _, changes any) any {
		return enqueue(ctx, slices.Concat(instance, []any{multiGiven(ctx, rest[2], changes)}, rest[3:])...)
	})
}
