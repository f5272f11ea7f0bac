package runtime

// Working beside Oban, while the Elixir application switches over one worker at a time.
// The application's bridge publishes its routes on the server, and workers publish what they serve.
// Without routes all this is idle.

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"app/internal/ex"
)

const (
	// A job runs here by routes this old. It is handed back only by fresher ones, since it would
	// then stay on Oban.
	usualAge, freshAge = 2 * time.Second, 250 * time.Millisecond
	// On some servers an entry can only be changed by deleting it first.
	routesOutlast = 30 * time.Second
	leapDay       = "0 0 29 2 *"
)

type routes struct {
	byType map[string]string // "oban" or "ojs"
	cron   ex.Map
	queues ex.Map // each job type's, as the application has it
}

// routesAmong returns nil if the bridge has published none. OJS has no place for settings, so they
// are the args of a cron entry that nobody serves.
func routesAmong(project *Project, entries map[string]entry) *routes {
	published := entries[project.ownName("routes")].arg(0)
	if published == nil {
		return nil
	}
	found := &routes{map[string]string{}, at[ex.Map](published, "cron"), at[ex.Map](published, "queues")}
	for _, route := range []string{"oban", "ojs"} {
		for _, jobType := range stringsAt(published, route) {
			found.byType[jobType] = route
		}
	}
	return found
}

func (r *routes) handsOver(jobType string) bool {
	return ex.HasKey(r.cron, jobType) || r.byType[jobType] == ""
}

// A reading is what the server's cron entries said at one time.
type reading struct {
	entries map[string]entry
	routes  *routes
}

type bridge struct {
	session
	project              *Project
	stopping             context.Context
	mutex                sync.Mutex
	last                 reading
	readAt, routesSeenAt time.Time
	hasPublished         bool
	warnings             sync.Map
}

// take deals with a copy, or a job that belongs on Oban. It leaves a job that is to run here.
func (b *bridge) take(r record, wasHeld bool) (_ Outcome, taken bool, _ error) {
	if !r.isPlain() {
		return Outcome{}, false, nil
	}
	if copied := at[ex.Map](r.carried(), "copy"); copied.Len() > 0 {
		if at[string](copied, "route") != "shadow" {
			return Outcome{Kind: Completed}, true, nil
		}
		r.Queue = at[string](copied, "queue")
		shadow, err := b.shadow(r)
		return completedWith("shadow", shadow), true, err
	}
	if isForOban, err := b.isForOban(r.Type); !isForOban {
		return Outcome{}, false, err
	}
	// A worker that fetched it before may have died after sending it back.
	_, _, err := b.witnessedBy(r.ID).deliver(asMap(b.returnOf(r)), wasHeld || !b.isTriedServer() || r.hasComeBack())
	return completedWith("returned", true), true, err
}

func (b *bridge) isForOban(jobType string) (bool, error) {
	for _, age := range []time.Duration{usualAge, freshAge} {
		if known, err := b.current(age); err != nil || !b.routesToOban(known.routes, jobType) {
			return false, err
		}
	}
	return true, nil
}

func (b *bridge) routesToOban(published *routes, jobType string) bool {
	if published == nil || published.byType[jobType] != "ojs" {
		return published != nil && published.byType[jobType] == "oban"
	}
	if !b.project.isReady(jobType) {
		b.warn(jobType + " is routed to OJS but not ready, so Oban gets its jobs back")
		return true
	}
	queue, theirs := b.project.JobType(jobType).Policy.Queue, at[string](published.queues, jobType)
	if theirs == "" || theirs == queue {
		return false
	}
	b.warn(fmt.Sprintf("%s has the queue %s here and %s in the application, so Oban gets its jobs back; convert and deploy both again",
		jobType, queue, theirs))
	return true
}

// ownsCron is the other half of Oban's firing a worker's schedules until they are handed over.
func (b *bridge) ownsCron(jobType string, due time.Time) (bool, error) {
	known, err := b.current(freshAge)
	if err != nil {
		return false, err
	}
	if known.routes == nil {
		if b.project.Bridged {
			b.warn("the bridge has published no routes, so Oban keeps every schedule")
		}
		return !b.project.Bridged, nil
	}
	handover, minute := at[ex.Map](known.routes.cron, jobType), int(due.Unix())
	switch from := at[int](handover, "from"); at[string](handover, "owner") {
	case "ojs":
		return minute >= from, nil
	case "oban":
		return at[int](handover, "since") <= minute && minute < from, nil
	}
	return known.routes.handsOver(jobType), nil
}

// publish tells the bridge what is served, so that it sends no job that would never run.
func (b *bridge) publish(queues []string) error {
	known, err := b.current(usualAge)
	if err != nil || known.routes == nil {
		return err
	}
	types := map[string]string{}
	for _, jobType := range b.project.JobTypes {
		types[jobType.Policy.Type] = jobType.Policy.Queue
	}
	digest := derivedID(types, slices.Sorted(slices.Values(mapped(b.project.Queues, func(queue Queue) string { return queue.Name }))))
	name := b.project.ownName("served")
	found := known.entries[name].arg(0)
	if at[string](found, "project") == digest {
		queues = slices.Compact(slices.Sorted(slices.Values(slices.Concat(queues, stringsAt(found, "queues")))))
	} else if found != nil && b.hasPublished {
		// In a rolling deploy, the conversion whose worker started last is the one to stay.
		return nil
	}
	if facts := asMap(object{"project": digest, "queues": queues, "types": types}); !ex.Equal(facts, found) {
		err = b.registerEntry(name, leapDay, "", asMap(object{"type": "oban2ojs.served", "args": ex.List{facts}, "options": object{"queue": name}}))
	}
	b.hasPublished = b.hasPublished || err == nil
	return err
}

func (b *bridge) warn(message string) {
	if _, told := b.warnings.LoadOrStore(message, true); !told {
		slog.Warn(message)
	}
}

func (b *bridge) current(age time.Duration) (reading, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if time.Since(b.readAt) <= age {
		return b.last, nil
	}
	entries, err := b.entries()
	if err != nil {
		return reading{}, err
	}
	b.last.entries, b.readAt = entries, time.Now()
	if published := routesAmong(b.project, entries); published != nil {
		b.last.routes, b.routesSeenAt = published, b.readAt
	} else if time.Since(b.routesSeenAt) > routesOutlast {
		b.last.routes = nil
	}
	return b.last, nil
}

func (b *bridge) returnOf(r record) object {
	job := object{
		"id":           r.ID,
		"type":         r.Type,
		"args":         mapped(r.Args, func(arg term) any { return arg.value }),
		"meta":         r.Meta.value,
		"priority":     r.Priority,
		"tags":         r.Tags,
		"max_attempts": r.MaxAttempts,
		"created_at":   timestamp(r.CreatedAt),
		"errors":       mapped(r.Errors, func(failure term) any { return failure.value }),
	}
	return object{
		"id":   derivedIDAt(r.CreatedAt, r.ID, "return"),
		"type": "oban2ojs.return",
		"args": ex.List{job},
		"options": object{
			"queue": b.project.ownName("returns", r.Queue),
			"retry": object{"max_attempts": 100, "initial_interval": "PT30S", "on_exhaustion": "dead_letter"},
		},
	}
}

func (b *bridge) shadow(r record) (object, error) {
	jobType := b.project.JobType(r.Type)
	if jobType == nil {
		return object{"outcome": "not_ported", "at": "a handler"}, nil
	}
	if ungated := jobType.ungated(); len(ungated) > 0 {
		return object{"outcome": "not_run", "at": strings.Join(ungated, ", ")}, nil
	}
	if mayRun, err := b.begin(r, true); !mayRun {
		return object{"outcome": "died"}, err
	}
	running := &scope{job: read(r, jobType.Policy), dry: true, shadow: true}
	running.job.Attempt = 1
	outcome := execute(b.ctx, jobType, running)
	running.awaitCall(b.stopping)
	if port, stopped := outcome.cause.(ex.ShadowStop); stopped {
		return object{"outcome": "stopped", "at": string(port)}, nil
	}
	if outcome.Kind == NotPorted {
		return object{"outcome": "not_ported", "at": outcome.Reason}, nil
	}
	return object{"outcome": string(outcome.Kind)}, nil
}

// isPlain is false for a trigger, which has no form in Oban, and for a step, whose
// acknowledgement would start the next one.
func (r record) isPlain() bool {
	return r.attached().Delete("meta").Delete("queue").Delete("table").Len() == 0 && at[string](r.carried(), "callback") == ""
}

var notInName = regexp.MustCompile("[^a-z0-9]+")

// ownName is the name of a queue or a cron entry of our own. The bridge has the same rule.
func (p *Project) ownName(kind string, parts ...string) string {
	app := strings.Trim(notInName.ReplaceAllString(strings.ToLower(p.Name), "-"), "-")
	name := strings.Join(append([]string{"oban2ojs-" + kind, app}, parts...), ".")
	return strings.TrimRight(name[:min(len(name), 128)], "-.")
}
