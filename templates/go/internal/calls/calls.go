// Package calls has the running Elixir application answer for what is not written yet.
package calls

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"app/internal/ex"
	"app/internal/runtime"
)

// How long an answer that keeps a job type from running is believed.
const believed = 5 * time.Second

var (
	application questions
	lastFailure struct {
		sync.Mutex
		at  time.Time
		err error
	}
)

// Check gives the exit status of a command that starts with these variables, if they cannot be used.
func Check() int {
	if (variable("ADDRESS") == "") != (variable("TOKEN") == "") {
		fmt.Fprintln(os.Stderr, "warning: calls need both OJS_CALLS_ADDRESS and OJS_CALLS_TOKEN")
	}
	if _, err := configured(); err != nil && isWanted() {
		fmt.Fprintln(os.Stderr, "error:", err)
		return 2
	}
	return 0
}

// WithElixir changes nothing without both variables.
func WithElixir(jobTypes []runtime.JobType) []runtime.JobType {
	if isWanted() {
		ex.Application = &application
		for i, jobType := range jobTypes {
			jobTypes[i].Calls = &calls{jobType: jobType, facts: allFacts()[jobType.Policy.Worker]}
		}
	}
	return jobTypes
}

func obstaclesTo(names []string) (map[string]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	lastFailure.Lock()
	defer lastFailure.Unlock()
	// Every job type asks, and an application that is away may take long to show it.
	if time.Since(lastFailure.at) < time.Second {
		return nil, lastFailure.err
	}
	obstacles, err := application.obstacles(names)
	if err != nil {
		lastFailure.at, lastFailure.err = time.Now(), err
	}
	return obstacles, err
}

// calls is a runtime.Calls.
type calls struct {
	jobType runtime.JobType
	facts   facts

	mutex   sync.Mutex
	isReady bool
	askedAt time.Time
}

func (c *calls) standing(obstacles map[string]string) runtime.Standing {
	found := c.facts.standing(c.jobType.Needs(), obstacles)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.isReady, c.askedAt = len(found.WaitsFor) == 0, time.Now()
	return found
}

func (c *calls) Standing() runtime.Standing {
	obstacles, err := obstaclesTo(c.facts.names(c.jobType.Needs()))
	// For a worker it stays ready, so that its jobs wait here and do not go back to Oban.
	found := c.standing(obstacles)
	if err != nil {
		found.WaitsFor = append(found.WaitsFor, err.Error())
	}
	return found
}

// IsReady needs no refreshing after a yes, since each attempt asks again.
func (c *calls) IsReady() bool {
	known := func() (isReady, isStale bool) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		return c.isReady, time.Since(c.askedAt) > believed
	}
	if isReady, isStale := known(); !isReady && isStale {
		c.Standing()
	}
	isReady, _ := known()
	return isReady
}

func (c *calls) Run(ctx context.Context, id, row any, run func(*runtime.JobType) runtime.Outcome) runtime.Outcome {
	needs, jobType := c.jobType.Needs(), c.jobType
	names, compared := c.facts.names(needs), runtime.ComparedIn(ctx)
	if compared != nil {
		names = append(names, needs.Written...)
	}
	if len(names) == 0 {
		return run(&jobType)
	}
	var ids any
	if row != nil {
		ids = ex.List{id, row}
	}
	s, err := open(ctx, names, ids)
	if err != nil {
		return runtime.Waiting(err.Error())
	}
	hasReturned := false
	defer func() { s.end(hasReturned) }()
	standing, splits := c.standing(s.obstacles), c.facts.splits(needs)
	if refusals := refusals(standing, splits, compared != nil); len(refusals) > 0 {
		return runtime.Waiting(strings.Join(refusals, "; "))
	}
	if standing.Whole != nil {
		c.runWhole(&jobType, s)
	}
	ex.UseElixir(ctx, &attempt{s, needs, splits, compared})
	outcome := run(&jobType)
	hasReturned = !outcome.WasStopped()
	if raised := s.raised.Load(); raised != nil && outcome.Cause() == any(raised.failure) {
		outcome.Stack = "In Elixir:\n" + raised.trace + outcome.Stack
	}
	return outcome
}

// refusals lets `run` go as far as unfinished code allows, but start nothing that would be wrong.
func refusals(standing runtime.Standing, splits map[string][]string, isComparing bool) []string {
	needs := standing.Needs
	return slices.DeleteFunc(slices.Clone(standing.WaitsFor), func(what string) bool {
		written, isSplit := splits[what]
		onlyReads := isSplit && len(among(written, needs.ReadOnly)) == len(written)
		return isComparing && onlyReads || slices.Contains(needs.Holes, what) || slices.Contains(needs.Unfinished, what)
	})
}

func (c *calls) runWhole(jobType *runtime.JobType, s *session) {
	call := func(name string, isEffect bool) runtime.Handler {
		return func(job *runtime.Job) any {
			if strings.HasSuffix(name, "/2") {
				return s.Call(name, ex.List{job.Args, job.Struct()}, isEffect)
			}
			return s.Call(name, ex.List{job.Struct()}, isEffect)
		}
	}
	hasTimeout := jobType.Timeout != nil && len(c.facts.Entries) > 1
	jobType.Perform, jobType.Timeout = call(c.facts.Entries[0], true), nil
	if hasTimeout {
		jobType.Timeout = call(c.facts.Entries[1], false)
	}
}

// An attempt is the ex.Elixir that the ports of one run see.
type attempt struct {
	*session
	needs    runtime.Needs
	splits   map[string][]string
	compared *[]runtime.Compared
}

func (a *attempt) Port(label string, arguments []any, written func() any) any {
	onlyReads := slices.Contains(a.needs.ReadOnly, label)
	if slices.Contains(a.needs.Stubs, label) {
		return a.Call(label, arguments, !onlyReads)
	} else if a.compared == nil || !onlyReads {
		return written()
	}
	return a.compare(label, arguments, written)
}

func (a *attempt) compare(label string, arguments []any, written func() any) any {
	isSplit := false
	for _, ports := range a.splits {
		isSplit = isSplit || slices.Contains(ports, label)
	}
	row := runtime.Compared{Port: label, Args: ex.Inspect(arguments)}
	defer func() { *a.compared = append(*a.compared, row) }()
	if _, isObstacle := a.obstacles[label]; isObstacle || !isData(arguments) {
		row.Skipped = "Elixir cannot be asked for it, or it is given a closure"
		if isSplit {
			panic(ex.NotPorted("the ports that share state with " + label))
		}
		return written()
	}
	value, failure := answerOf(func() any { return ex.UsedValue(label, written()) })
	theirs, theirFailure := answerOf(func() any { return ex.UsedValue(label, a.Call(label, arguments, false)) })
	row.Differences = differences(value, theirs)
	// A port that lacks the state of Elixir's process may be wrong, so its value is not used.
	if isSplit {
		value, failure = theirs, theirFailure
	}
	if failure != nil {
		panic(failure)
	}
	return value
}
