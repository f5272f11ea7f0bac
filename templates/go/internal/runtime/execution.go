package runtime

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"app/internal/ex"
)

const (
	// How often a long job is checked for having been cancelled.
	watchInterval = 3 * time.Second
	// A handler that looks at its context ends within this.
	stopTime = 100 * time.Millisecond
)

// producer stands for this process in attempted_by.
var producer = newID()

var errCancelled = errors.New("cancelled while running")

// scope is the run that some code is part of.
type scope struct {
	job         *Job
	dry         bool // inserts are noted in enqueued and not sent
	shadow      bool
	isCancelled func() bool

	cancel      context.CancelCauseFunc
	returned    chan struct{} // closed when the handler's goroutine ends
	mutex       sync.Mutex
	enqueued    []*Job
	changedJobs atomic.Bool
}

type scopeKey struct{}

func scopeOf(ctx context.Context) *scope {
	running, _ := ctx.Value(scopeKey{}).(*scope)
	return running
}

// Run runs a handler with no server. Jobs that it inserts are listed and not sent.
func Run(ctx context.Context, jobType *JobType, args any, attempt int, options ...Option) Outcome {
	args, err := plainMap(args)
	if err != nil {
		return ofError(err)
	}
	job := unsent(jobType.Policy.New(args, options...).placed())
	job.ID, job.State, job.Attempt, job.AttemptedAt = "local", "executing", attempt, time.Now()
	return execute(ctx, jobType, &scope{job: job, dry: true})
}

func execute(ctx context.Context, jobType *JobType, running *scope) Outcome {
	ctx, running.cancel = context.WithCancelCause(context.WithValue(ctx, scopeKey{}, running))
	defer running.cancel(nil)
	ctx = ex.Running(ctx, running.shadow)
	if jobType.Calls == nil {
		return perform(ctx, jobType, running)
	}
	run := func(jobType *JobType) Outcome { return perform(ctx, jobType, running) }
	return jobType.Calls.Run(ctx, running.job.ID, at[any](running.job.carried, "row"), run)
}

// HadEffect is ex.HadEffect, and also counts the jobs that the run has enqueued or cancelled.
func HadEffect(ctx context.Context) bool {
	return ex.HadEffect(ctx) || scopeOf(ctx) != nil && scopeOf(ctx).changedJobs.Load()
}

func perform(ctx context.Context, jobType *JobType, running *scope) Outcome {
	// Go cannot kill a goroutine. A handler that is given up on learns of it from its context.
	defer running.cancel(nil)
	handler := jobType.Perform
	if callback := at[string](running.job.carried, "callback"); callback != "" {
		if handler = jobType.Callbacks[callback]; handler == nil {
			handler = func(*Job) any { panic(ex.NotPorted("the batch callback " + callback)) }
		}
	}
	job := *running.job
	job.ctx = ctx
	for _, moment := range []*time.Time{&job.InsertedAt, &job.ScheduledAt, &job.AttemptedAt} {
		if !moment.IsZero() {
			*moment = ex.Moment(obanTime(*moment))
		}
	}
	job.Conf, job.AttemptedBy = job.instance.conf(), attemptedBy(&job, jobType.Policy.tables)

	crashed := func(recovered any) Outcome {
		outcome := ofPanic(recovered)
		// A port that has lost its mark may have had an effect unseen.
		outcome.mayWait = outcome.Kind == NotPorted && !HadEffect(job.ctx) && len(jobType.ungated()) == 0
		return outcome
	}
	ended, limits := make(chan Outcome, 1), make(chan int, 1)
	running.returned = make(chan struct{})
	go func() {
		defer close(running.returned)
		var outcome *Outcome
		defer func() {
			if recovered := recover(); outcome == nil {
				ended <- crashed(recovered)
			} else {
				ended <- *outcome
			}
		}()
		if limit, ok := timeoutMS(jobType, &job); ok {
			limits <- limit
		}
		returned := ofReturn(handler(&job), jobType.Policy)
		outcome = &returned
	}()

	outcome := running.await(ctx, ended, limits)
	if crash := (ex.Crash{}); outcome.wasStopped && errors.As(context.Cause(ctx), &crash) {
		outcome = crashed(crash.Panic)
		outcome.Stack = crash.Stack
	}
	running.mutex.Lock()
	defer running.mutex.Unlock()
	outcome.Enqueued = slices.Clone(running.enqueued)
	return outcome
}

func attemptedBy(job *Job, tables *Tables) ex.List {
	switch {
	case !tables.since(2, 6):
		return ex.List{node(), job.Queue, producer}
	case job.instance.isPro() || tables.since(2, 15, 2) && job.instance.Engine != "Oban.Engines.Lite":
		return ex.List{node(), producer}
	}
	return ex.List{node()}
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
			return ofTimeout(s.job.Worker, limit)
		case <-watch.C:
			if s.isCancelled != nil && s.isCancelled() {
				s.cancel(errCancelled)
			}
		case <-ctx.Done():
			return Outcome{Kind: Cancelled, Reason: context.Cause(ctx).Error(), ErrorType: performError, wasStopped: true}
		}
	}
}

// awaitCall makes a call that could not be stopped count towards its queue's limit.
func (s *scope) awaitCall(stopping context.Context) {
	if s.returned == nil {
		return
	}
	warning := time.AfterFunc(stopTime, func() {
		slog.Warn("keeps its slot until the call that it is in returns", "id", s.job.ID)
	})
	defer warning.Stop()
	select {
	case <-s.returned:
	case <-stopping.Done():
	}
}

func timeoutMS(jobType *JobType, job *Job) (int, bool) {
	if jobType.Timeout == nil {
		return jobType.Policy.TimeoutMS, jobType.Policy.TimeoutMS > 0
	}
	given := jobType.Timeout(job)
	if given, ok := given.(raised); ok {
		panic(given.failure)
	}
	given = ex.Normalize(given)
	limit, ok := given.(int)
	if !ok && given != ex.Atom("infinity") {
		panic(ex.CaseClauseError(given))
	}
	return limit, ok
}

// Compared is one call of a written read-only port, beside the application's answer to it.
type Compared struct {
	Port, Args  string
	Skipped     string // why Elixir was not asked
	Differences []string
}

type comparedKey struct{}

// Comparing returns a context in which Run also asks Elixir for each written read-only port.
func Comparing(ctx context.Context, calls *[]Compared) context.Context {
	return context.WithValue(ctx, comparedKey{}, calls)
}

// ComparedIn returns what Comparing was given, or nil.
func ComparedIn(ctx context.Context) *[]Compared {
	calls, _ := ctx.Value(comparedKey{}).(*[]Compared)
	return calls
}
