package runtime

import (
	"cmp"
	"slices"
	"sync"
)

// Handler is a worker's perform, timeout or batch callback. It returns an Elixir value.
type Handler = func(*Job) any

// JobType ties a policy to its code.
type JobType struct {
	Policy    *Policy
	Perform   Handler
	Timeout   Handler         // gives milliseconds, or :infinity
	WaitsFor  func() []string // the unwritten ports and holes that it reaches
	Ungated   func() []string // the ports that would not stop a shadow run
	Callbacks map[string]Handler
}

// Missing lists what must be written before the job type can run.
func (t *JobType) Missing() []string {
	if t.WaitsFor == nil {
		return nil
	}
	return t.WaitsFor()
}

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
	ready, known := p.readiness.Load(name)
	if !known {
		jobType := p.JobType(name)
		ready = jobType != nil && len(jobType.Missing()) == 0
		p.readiness.Store(name, ready)
	}
	return ready == true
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
