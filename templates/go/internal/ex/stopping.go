package ex

import (
	"context"
	"iter"
)

// Oban kills the process of a job that times out or is cancelled. Nothing can kill a goroutine,
// so code that may run long looks at its context instead.

// StopIfDone ends a run that has timed out or been cancelled. No rescue or catch stops that.
func StopIfDone(ctx context.Context) {
	if ctx.Err() != nil {
		panic(Interrupted(context.Cause(ctx).Error()))
	}
}

// Stoppable returns the same range, stream or function, which now calls StopIfDone for each item.
func Stoppable(ctx context.Context, source any) any {
	switch source := source.(type) {
	case func(any) any:
		return func(item any) any {
			StopIfDone(ctx)
			return source(item)
		}
	case func(any) (any, error):
		return func(item any) (any, error) {
			StopIfDone(ctx)
			return source(item)
		}
	case *closure:
		return Stoppable(ctx, source.plain())
	case Map:
		if source.root != nil {
			root := *source.root
			root.stop = &ctx
			return Map{&root}
		}
	}
	return source
}

// stopping gives the items of m, and honours Stoppable.
func (m Map) stopping(items iter.Seq[any]) iter.Seq[any] {
	if m.root.stop == nil {
		return items
	}
	return func(yield func(any) bool) {
		items(func(item any) bool {
			StopIfDone(*m.root.stop)
			return yield(item)
		})
	}
}

// After runs the after block of a try, which a process that was killed never reaches.
func After(ctx context.Context, block func()) {
	if ctx.Err() == nil {
		// If the block raises, the job has no result after all.
		result := NoteResult(ctx, nil)
		block()
		NoteResult(ctx, result)
	}
}

type resultKey struct{}

// KeepingResult returns a context in which NoteResult sets result.
func KeepingResult(ctx context.Context, result *any) context.Context {
	return context.WithValue(ctx, resultKey{}, result)
}

// NoteResult keeps the value that the job ends with, and gives the one that it replaces.
func NoteResult(ctx context.Context, value any) (before any) {
	if result, ok := ctx.Value(resultKey{}).(*any); ok && (value != nil || *result != nil) {
		before, *result = *result, value
	}
	return before
}

// TailCall is returned in place of a call's value by functions that call each other in a circle,
// so that the stack does not grow.
type TailCall func() any

// Trampoline makes tail calls until one gives a value.
func Trampoline(result any) any {
	for {
		next, ok := result.(TailCall)
		if !ok {
			return result
		}
		result = next()
	}
}
