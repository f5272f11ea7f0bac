package ex

import (
	"context"
	"runtime"
	"sync"
)

type runKey struct{}

type processKey struct{}

// Process is what an Elixir process keeps to itself: a job's, or that of a task.
//
//lint:ignore U1000 A project may lack the files that use some of these fields.
type Process struct {
	Connection  any // what the package db keeps for it
	mutex       sync.Mutex
	dictionary  Map
	logMetadata Map
	tasks       sync.Map // those that it has yet to hear from, by their numbers
}

// Crash is the cause of a context that a task has ended.
type Crash struct {
	Panic any
	Stack string
}

func (Crash) Error() string { return "a task has crashed" }

type run struct {
	shadow     bool
	crash      context.CancelCauseFunc
	mutex      sync.Mutex
	elixir     Elixir
	effects    int
	lastEffect runtime.Frame // where Effect was last called
}

// Running returns the context for one run of one job.
func Running(ctx context.Context, shadow bool) context.Context {
	current := &run{shadow: shadow}
	ctx, current.crash = context.WithCancelCause(context.WithValue(ctx, processKey{}, &Process{}))
	return context.WithValue(ctx, runKey{}, current)
}

// ProcessOf returns the process that ctx belongs to.
func ProcessOf(ctx context.Context) *Process {
	if current, ok := ctx.Value(processKey{}).(*Process); ok {
		return current
	}
	return &Process{}
}

// IsShadow reports whether the run must not change the outside world.
func IsShadow(ctx context.Context) bool { return currentRun(ctx).shadow }

func currentRun(ctx context.Context) *run {
	if current, ok := ctx.Value(runKey{}).(*run); ok {
		return current
	}
	return &run{}
}

// Effect is called before changing the outside world: a shadow run ends here, and so does
// a run that has timed out, since nothing else can stop a goroutine.
func Effect(ctx context.Context, name string) {
	StopIfDone(ctx)
	current := currentRun(ctx)
	if current.shadow {
		panic(ShadowStop(name))
	}
	var site runtime.Frame
	_, site.File, site.Line, _ = runtime.Caller(1)
	current.mutex.Lock()
	defer current.mutex.Unlock()
	current.effects++
	current.lastEffect = site
}

// HadEffect reports whether running the job again could repeat something. It is for a deferred
// function, where the stack still shows a panic: a stub, which panics on the line after its
// Effect, has changed nothing.
func HadEffect(ctx context.Context) bool {
	current := currentRun(ctx)
	current.mutex.Lock()
	defer current.mutex.Unlock()
	if current.effects != 1 {
		return current.effects > 1
	}
	callers := make([]uintptr, 256)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for callee, more := frames.Next(); more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if callee.Function == "runtime.gopanic" && frame.File == current.lastEffect.File && frame.Line == current.lastEffect.Line+1 {
			return false
		}
		callee = frame
	}
	return true
}

// ReadOnly takes the place of Effect in a port that changes nothing, and so may run in shadow.
// The project's own source is searched for it at start-up.
func ReadOnly(ctx context.Context) { StopIfDone(ctx) }
