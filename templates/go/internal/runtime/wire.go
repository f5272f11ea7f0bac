package runtime

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"app/internal/ex"
)

const (
	// ours is the key under which everything of this runtime's own travels.
	ours = "oban2ojs"
	// Servers refuse a request above 1 MiB.
	largestRequest = 1_000_000
	// The types of the runtime's own jobs.
	noteType, reminderType, leaderType = "oban2ojs.note", "oban2ojs.reminder", "oban2ojs.leader"
	// Where notes wait until they expire. Every worker acknowledges them, so that the server can prune.
	marksQueue = "oban2ojs-marks"
)

var noteKeys = []string{"type", "args"}

// endless is for our own jobs whose leases run out, which some servers count as attempts.
var endless = object{"max_attempts": 1_000_000, "initial_interval": "PT1S", "backoff_coefficient": 1.0}

// prepared returns the job checked, with its args and meta as JSON and its delay as a time.
func (job NewJob) prepared() (NewJob, error) {
	switch {
	case job.err != nil:
		return job, job.err
	case job.policy.Blocked != "":
		return job, notPortedError(job.policy.Blocked)
	case job.queue == "" || job.maxAttempts < 1:
		return job, errors.New("a job needs a queue and at least one attempt")
	}
	if job.delay != nil {
		job.at, job.delay = time.Now().Add(*job.delay), nil
	}
	args, argsErr := plainMap(job.args)
	meta, metaErr := plainMap(job.meta)
	job.args, job.meta = stored(args), stored(meta)
	if err := cmp.Or(argsErr, metaErr); err != nil {
		return job, err
	}
	job = job.placed()
	if size := len(encode(job.body())); size > largestRequest {
		return job, fmt.Errorf("a job of %s takes %d bytes, and one job can take %d", job.policy.Worker, size, largestRequest)
	}
	return job, nil
}

// placed returns the job in its instance's queue, and marked with that instance unless there is no other.
func (job NewJob) placed() NewJob {
	tables := job.policy.tables
	instance := tables.instance(cmp.Or(job.instance, tables.instanceFor(job.queue)), job.prefix)
	if instance.Table != tables.instance(instance.Name, "").Table {
		job.carried = job.carried.Put("instance", instance.Name).Put("prefix", instance.Prefix)
	} else if len(tables.Instances) > 1 || tables.Instances[0].Name != instance.Name {
		job.carried = job.carried.Put("instance", instance.Name)
	}
	job.queue = cmp.Or(instance.Queues[job.queue], job.queue)
	return job
}

// dated carries a schedule that has passed, since the PostgreSQL server forgets such a one.
func (job NewJob) dated() NewJob {
	if !job.at.IsZero() && time.Until(job.at) <= 0 {
		job.carried = job.carried.Put("scheduled_at", timestamp(job.at))
	}
	return job
}

func plainMap(value any) (ex.Map, error) {
	value, err := plain(value)
	if err == nil && value != nil && !ex.IsMap(value) {
		err = errors.New("args and meta must be maps")
	}
	return at[ex.Map](value), err
}

// stored returns JSON data as it came back from Oban's jsonb column, where 1.0e3 is the integer 1000.
func stored(value any) any {
	return withFloats(value, func(number float64) any {
		digits, exponent, _ := strings.Cut(ex.Text(number), "e")
		whole, fraction, _ := strings.Cut(digits, ".")
		if power, _ := strconv.Atoi(exponent); power >= len(fraction) {
			return ex.BigInt(whole + fraction + strings.Repeat("0", power-len(fraction)))
		}
		return number
	})
}

// withFloats changes each float in JSON data.
func withFloats(value any, change func(float64) any) any {
	switch value := value.(type) {
	case ex.List:
		return mapped(value, func(item any) any { return withFloats(item, change) })
	case ex.Map:
		for key, item := range value.All() {
			value = value.Put(key, withFloats(item, change))
		}
		return value
	case float64:
		return change(value)
	}
	return value
}

// body is the request for a prepared job, without uniqueness. Args left out of args are carried.
func (job NewJob) body(args ...any) ex.Map {
	whole, carried := at[ex.Map](job.args), job.carried
	if len(args) == 0 {
		args = []any{whole}
	}
	rest := whole
	for key, sent := range at[ex.Map](args[0]).All() {
		if ex.Same(sent, at[any](whole, key)) {
			rest = rest.Delete(key)
		}
	}
	if rest.Len() > 0 {
		carried = carried.Put("args", rest)
	}
	if job.isRespelt() {
		carried = carried.Put("queue", job.obanQueue)
	}
	if rule := job.unique.rule(); !ex.Same(rule, job.policy.Unique.rule()) {
		carried = carried.Put("unique", rule)
	}

	options := object{
		"queue":    job.queue,
		"priority": job.priority,
		"retry":    job.retry(),
		// Left out, it would mean 30 seconds.
		"timeout_ms": job.policy.TimeoutMS,
	}
	if len(job.tags) > 0 {
		options["tags"] = distinct(job.tags)
	}
	if !job.at.IsZero() {
		options["delay_until"] = timestamp(job.at)
	}
	request := ex.NewMap("type", job.policy.Type, "args", args, "options", asMap(options))
	meta := at[ex.Map](job.meta)
	if carried.Len() > 0 {
		meta = meta.Put(ours, carried)
	}
	if meta.Len() > 0 {
		request = request.Put("meta", meta)
	}
	return request
}

func (u *Unique) rule() any {
	if u == nil {
		return nil
	}
	rule := object{"period": nil, "fields": u.Fields, "keys": u.Keys, "states": u.States, "from_schedule": u.FromSchedule}
	if u.Period != Forever {
		rule["period"] = u.Period
	}
	return asMap(rule)
}

func uniqueOf(rule any) *Unique {
	if rule == nil {
		return nil
	}
	return &Unique{
		Period: at[int](rule, "period"), Fields: stringsAt(rule, "fields"), Keys: stringsAt(rule, "keys"),
		States: stringsAt(rule, "states"), FromSchedule: at[bool](rule, "from_schedule"),
	}
}

func (job NewJob) retry() object {
	curve := job.policy.Backoff
	if curve == nil {
		defaults := job.policy.tables.Backoffs
		curve = &defaults[min(job.maxAttempts, len(defaults))-1]
	}
	spent, wait := at[int](job.carried, "attempts"), float64(curve.Initial)
	for range spent {
		wait = min(wait*curve.Coefficient, float64(curve.Longest))
	}
	return object{
		"max_attempts":        max(job.maxAttempts-spent, 1),
		"initial_interval":    duration(int(wait)),
		"backoff_coefficient": curve.Coefficient,
		"max_interval":        duration(curve.Longest),
		// The servers' jitter is half the wait either way; Oban's is at most a tenth.
		"jitter": false,
		// As in Oban, a job that has failed for good can still be seen and retried.
		"on_exhaustion": "dead_letter",
	}
}

// note returns the request for a note that stands for ever.
func note(key ex.List, facts object) ex.Map {
	return asMap(object{"type": noteType, "args": key, "meta": object{"note": facts}, "options": object{"queue": "oban2ojs-notes"}})
}

// expiringNote returns the request for a note that stands for at least this many seconds.
func expiringNote(key ex.List, facts object, life int) ex.Map {
	return note(key, facts).Put("options", ex.NewMap("queue", marksQueue, "delay_until", timestamp(time.Now().Add(seconds(life)))))
}

// keyed returns the request, to be answered with the job that holds its key if one in these states does.
func keyed(request ex.Map, states []string) ex.Map {
	// The Redis server reads a missing period as one hour.
	return keyedBy(request, states, noteKeys, century)
}

func keyedBy(request ex.Map, states, keys []string, period int) ex.Map {
	return withOption(request, "unique", asMap(object{"keys": keys, "period": duration(period), "states": states, "on_conflict": "ignore"}))
}

func withOption(request ex.Map, name string, value any) ex.Map {
	return request.Put("options", at[ex.Map](request, "options").Put(name, value))
}

func distinct(items []string) (kept []string) {
	for _, item := range items {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
