package runtime

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
)

// Handler is a worker's perform, timeout or batch callback. It returns an Elixir value. See Adapt.
type Handler = func(*Job) any

// JobType ties a policy to its code.
type JobType struct {
	Policy    *Policy
	Perform   Handler
	Timeout   Handler // gives milliseconds, or :infinity
	Needs     func() Needs
	Ungated   func() []string // the ports that would not stop a shadow run
	Callbacks map[string]Handler
	Calls     Calls // nil unless the Elixir application can be called
}

// Needs is what a job type's handlers can reach.
type Needs struct {
	Translated []string // the handlers' own functions
	Written    []string // ports, as in Shop.Orders.get/1
	ReadOnly   []string // the ports that change nothing, written or not
	Stubs      []string
	Holes      []string          // in the handlers
	Unfinished []string          // any other code that stops as not ported
	Settings   map[string]string // why each of these has no value
	Bypassed   []string          // the stubs that some code calls directly
}

// UnmetDatabase says what code that uses these names waits for, if anything. The package db sets it.
var UnmetDatabase = func(uses []string) string { return "" }

// Left lists what must be written before the job type can run alone.
func (n Needs) Left() []string {
	left := slices.Concat(n.Stubs, n.Holes, n.Unfinished, slices.Collect(maps.Values(n.Settings)))
	slices.Sort(left)
	return slices.Compact(left)
}

// Standing is how a job type can run now.
type Standing struct {
	Needs    Needs
	WaitsFor []string
	InElixir []string // the ports and settings that the application answers
	Whole    []string // why its worker's own Elixir runs instead, if it does
}

// Calls is a job type's way into the Elixir application: see the package calls.
type Calls interface {
	Standing() Standing
	IsReady() bool
	// Run has run do the attempt, unless it cannot start. row is the job's id in Oban, or nil.
	Run(ctx context.Context, id, row any, run func(*JobType) Outcome) Outcome
}

// Standing may ask the Elixir application.
func (t *JobType) Standing() Standing {
	if t.Calls != nil {
		return t.Calls.Standing()
	} else if t.Needs == nil {
		return Standing{}
	}
	needs := t.Needs()
	return Standing{Needs: needs, WaitsFor: needs.Left()}
}

// WaitsFor lists what keeps the job type from running.
func (t *JobType) WaitsFor() []string { return t.Standing().WaitsFor }

func (t *JobType) ungated() []string {
	if t.Ungated == nil {
		return nil
	}
	return t.Ungated()
}

// Queue is a queue that Oban starts.
type Queue struct {
	Name   string
	Limit  int // jobs at once, in each worker process
	Paused bool
}

// Schedule is an entry of the crontab.
type Schedule struct {
	Name       string
	Expression string // five fields, or "@reboot"
	Timezone   string
	Job        NewJob
	Meta       map[string]any // what Oban's Cron adds to the job's
	// OJS fires on either day field and Oban on both, so these are checked apart. 0 is Sunday.
	Weekdays []int
}

// Project is what a program serves.
type Project struct {
	Name      string
	Tables    *Tables
	JobTypes  []JobType
	Queues    []Queue
	Schedules []Schedule
	Bridged   bool // the application has the bridge, so Oban may be firing the schedules

	readiness sync.Map // by job type
}

// JobType returns the job type of that name, or nil.
func (p *Project) JobType(name string) *JobType {
	for i := range p.JobTypes {
		if p.JobTypes[i].Policy.Type == name {
			return &p.JobTypes[i]
		}
	}
	return nil
}

func (p *Project) isReady(name string) bool {
	isReady, known := p.readiness.Load(name)
	if !known {
		jobType := p.JobType(name)
		if jobType != nil && jobType.Calls != nil {
			isReady = jobType.Calls.IsReady
		} else {
			isReady = sync.OnceValue(func() bool { return jobType != nil && len(jobType.WaitsFor()) == 0 })
		}
		p.readiness.Store(name, isReady)
	}
	return isReady.(func() bool)()
}

// Limits returns the queues to serve: those named, even if paused, or else all that are not.
func (p *Project) Limits(only []string) map[string]int {
	limits := map[string]int{}
	for _, name := range only {
		if !slices.ContainsFunc(p.Queues, func(queue Queue) bool { return queue.Name == name }) {
			name = p.Tables.queueName(name)
		}
		limits[name] = 1
		// A name stands for every instance's queue of that name.
		for _, instance := range p.Tables.Instances {
			limits[cmp.Or(instance.Queues[name], name)] = 1
		}
	}
	for _, queue := range p.Queues {
		if _, named := limits[queue.Name]; named || len(only) == 0 && !queue.Paused {
			limits[queue.Name] = queue.Limit
		}
	}
	return limits
}
