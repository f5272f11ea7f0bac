package runtime

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"app/internal/ex"
)

// watchInterval is how often a long job is checked for having been cancelled.
const watchInterval = 3 * time.Second

var errCancelled = errors.New("cancelled while running")

// scope is the run that some code is part of.
type scope struct {
	job         *Job
	dry         bool // inserts are noted in enqueued and not sent
	shadow      bool
	isCancelled func() bool

	cancel   context.CancelCauseFunc
	mutex    sync.Mutex
	enqueued []*Job
}

type scopeKey struct{}

func scopeOf(ctx context.Context) *scope {
	running, _ := ctx.Value(scopeKey{}).(*scope)
	return running
}

// Run runs a handler with no server. Jobs that it inserts are listed and not sent.
func Run(ctx context.Context, jobType *JobType, args any, attempt int) Outcome {
	args, err := plainMap(args)
	if err != nil {
		return ofError(err)
	}
	job := unsent(jobType.Policy.New(args))
	job.ID, job.State, job.Attempt, job.AttemptedAt = "local", "executing", attempt, time.Now()
	return execute(ctx, jobType, &scope{job: job, dry: true})
}

func execute(ctx context.Context, jobType *JobType, running *scope) Outcome {
	handler := jobType.Perform
	if callback := at[string](running.job.carried, "callback"); callback != "" {
		if handler = jobType.Callbacks[callback]; handler == nil {
			return ofPanic(ex.NotPorted("the batch callback " + callback))
		}
	}
	ctx, running.cancel = context.WithCancelCause(context.WithValue(ctx, scopeKey{}, running))
	// Go cannot kill a goroutine. A handler that is given up on learns of it from its context.
	defer running.cancel(nil)
	job := *running.job
	job.ctx = ex.Running(ctx, running.shadow)

	ended, limits := make(chan Outcome, 1), make(chan int, 1)
	go func() {
		var outcome *Outcome
		defer func() {
			if recovered := recover(); outcome == nil {
				ended <- ofPanic(recovered)
			} else {
				ended <- *outcome
			}
		}()
		if limit, ok := timeoutMS(jobType, &job); ok {
			limits <- limit
		}
		returned := ofReturn(handler(&job))
		outcome = &returned
	}()

	outcome := running.await(ctx, ended, limits)
	running.mutex.Lock()
	defer running.mutex.Unlock()
	outcome.Enqueued = slices.Clone(running.enqueued)
	return outcome
}

func (s *scope) await(ctx context.Context, ended <-chan Outcome, limits <-chan int) Outcome {
	watch := time.NewTicker(watchInterval)
	defer watch.Stop()
	var limit int
	var timedOut <-chan time.Time
	for {
		select {
		case outcome := <-ended:
			if ctx.Err() == nil {
				return outcome
			}
		case limit = <-limits:
			timedOut = time.After(time.Duration(limit) * time.Millisecond)
		case <-timedOut:
			reason := fmt.Sprintf("%s timed out after %dms", s.job.Worker, limit)
			return Outcome{Kind: Failed, Reason: reason, ErrorType: timeoutError}
		case <-watch.C:
			if s.isCancelled != nil && s.isCancelled() {
				s.cancel(errCancelled)
			}
		case <-ctx.Done():
			return Outcome{Kind: Cancelled, Reason: context.Cause(ctx).Error(), ErrorType: performError}
		}
	}
}

func timeoutMS(jobType *JobType, job *Job) (int, bool) {
	if jobType.Timeout == nil {
		return jobType.Policy.TimeoutMS, jobType.Policy.TimeoutMS > 0
	}
	given := ex.Normalize(jobType.Timeout(job))
	limit, ok := given.(int)
	if !ok && given != ex.Atom("infinity") {
		panic(ex.CaseClauseError(given))
	}
	return limit, ok
}
