package ex

import (
	"context"
	"sync"
)

type runKey struct{}

type run struct {
	shadow      bool
	mutex       sync.Mutex
	logMetadata Map
}

// Running returns the context for one run of one job.
func Running(ctx context.Context, shadow bool) context.Context {
	return context.WithValue(ctx, runKey{}, &run{shadow: shadow})
}

func currentRun(ctx context.Context) *run {
	if current, ok := ctx.Value(runKey{}).(*run); ok {
		return current
	}
	return &run{}
}

// Effect is called before changing the outside world: a shadow run ends here, and so does
// a run that has timed out, since nothing else can stop a goroutine.
func Effect(ctx context.Context, name string) {
	stopIfDone(ctx)
	if currentRun(ctx).shadow {
		panic(ShadowStop(name))
	}
}

// ReadOnly takes the place of Effect in a port that changes nothing, and so may run in shadow.
// It does nothing itself: the project's own source is searched for it at start-up.
func ReadOnly(context.Context) {}

func stopIfDone(ctx context.Context) {
	if ctx.Err() != nil {
		panic(Interrupted(context.Cause(ctx).Error()))
	}
}
