package runtime

// Keeping jobs that cannot run yet, unchanged and without spending an attempt.
//
// A held job stays active, under a lease that does not end. A reminder, which is a scheduled job in
// the same queue, lists it and brings a worker back to it. Only reminders' leases run out.

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"app/internal/ex"
	"app/internal/transport"
)

const (
	// A job that cannot run here is left for a quarter of its age, within these bounds.
	shortestWait, longestWait = 5 * time.Second, 5 * time.Minute
	mostInReminder            = 500
	gatherTime                = 250 * time.Millisecond
)

// A holder does the work for many jobs in goroutines of its own, so that it takes no slot of a queue.
type holder struct {
	session
	stopping  context.Context
	mutex     sync.Mutex
	gathered  map[[2]string][]record // by queue and type
	releasing sync.Mutex
	work      sync.WaitGroup
}

func (h *holder) holdSoon(r record) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.gathered == nil {
		h.gathered = map[[2]string][]record{}
		goIn(&h.work, h.holdGathered)
	}
	kind := [2]string{r.Queue, r.Type}
	h.gathered[kind] = append(h.gathered[kind], r)
}

func (h *holder) holdGathered() {
	sleep(h.stopping, gatherTime)
	h.mutex.Lock()
	gathered := h.gathered
	h.gathered = nil
	h.mutex.Unlock()
	for _, records := range gathered {
		for some := range slices.Chunk(records, mostInReminder) {
			logUnheld(h.hold(slices.Min(mapped(some, waitFor)), nil, some...))
		}
	}
}

// releaseSoon puts a reminder's jobs back in their queue. Only some servers can.
func (h *holder) releaseSoon(reminder record) error {
	err := h.keep(reminder.Queue, longestWait, reminder.ID)
	if err == nil {
		goIn(&h.work, func() { logUnheld(h.releaseJobsOf(reminder)) })
	}
	return err
}

func (h *holder) releaseJobsOf(reminder record) error {
	h.releasing.Lock()
	defer h.releasing.Unlock()
	for id, startedAt := range jobsIn(reminder) {
		if h.stopping.Err() != nil {
			return h.keep(reminder.Queue, time.Second, reminder.ID)
		}
		if err := h.patiently(func() error { return h.requeue(id, startedAt) }); err != nil {
			return err
		}
	}
	return h.dismiss(reminder)
}

func (s session) requeue(id, startedAt string) error {
	r, ok, err := s.stillClaimed(id, startedAt)
	if ok {
		err = s.release(r)
	}
	if !ok || err != nil {
		return err
	}
	notKnown := object{"code": "unsupported", "message": "left for another worker", "retryable": true}
	return s.Nack(s.ctx, encode(object{"job_id": id, "error": notKnown, "requeue": true}))
}

// hold holds jobs of one type and queue. insteadOf is the reminder that they had, if any.
func (s session) hold(wait time.Duration, insteadOf *record, records ...record) error {
	jobs := map[string]string{}
	for _, r := range records {
		jobs[r.ID] = r.StartedAt
	}
	request := withOption(reminderOf(records[0], records[0].Type, jobs), "delay_until", timestamp(time.Now().Add(max(wait, time.Second))))
	if insteadOf != nil {
		request = request.Put("id", insteadOf.successorID())
	}
	if err := s.store(request); err != nil {
		return err
	}
	return s.keep(records[0].Queue, seconds(century), slices.Sorted(maps.Keys(jobs))...)
}

func (s session) keep(queue string, lease time.Duration, ids ...string) error {
	return s.patiently(func() error {
		body, err := s.Hold(s.ctx, queue, ids, lease)
		if err != nil {
			return err
		}
		reply := struct {
			Extended []string `json:"jobs_extended"`
		}{slices.Clone(ids)}
		_ = json.Unmarshal(body, &reply) // A server need not say.
		// While their database is away, servers answer 200 and extend nothing.
		for _, id := range filter(ids, func(id string) bool { return !slices.Contains(reply.Extended, id) }) {
			if r, err := s.job(id); err != nil {
				return err
			} else if r.State == "active" {
				return &transport.Error{Status: http.StatusInternalServerError, Message: "the lease of " + id + " was not extended"}
			}
		}
		return nil
	})
}

// postpone has the server offer a reminder again later, unless all its jobs have been cancelled.
func (s session) postpone(reminder record) error {
	for id, startedAt := range jobsIn(reminder) {
		if _, ok, err := s.stillClaimed(id, startedAt); err != nil {
			return err
		} else if ok {
			return s.keep(reminder.Queue, waitFor(reminder), reminder.ID)
		}
	}
	return s.dismiss(reminder)
}

// split gives each job a reminder of its own, so that each runs in a slot of its own.
func (s session) split(reminder record) error {
	jobs := jobsIn(reminder)
	requests := mapped(slices.Sorted(maps.Keys(jobs)), func(id string) ex.Map {
		own := reminderOf(reminder, typeIn(reminder), map[string]string{id: jobs[id]})
		return own.Put("id", derivedIDAt(reminder.CreatedAt, reminder.ID, id))
	})
	if _, err := s.pushAll(requests, true); err != nil {
		return err
	}
	return s.dismiss(reminder)
}

func typeIn(reminder record) string { return at[string](reminder.arg(0), "type") }

// jobsIn returns when each of a reminder's jobs was fetched, by id. It is void for one that was fetched again.
func jobsIn(reminder record) map[string]string {
	jobs := map[string]string{}
	for id, startedAt := range at[ex.Map](reminder.arg(0), "jobs").All() {
		jobs[ex.Text(id)] = at[string](startedAt)
	}
	return jobs
}

func waitFor(r record) time.Duration {
	return min(max(time.Since(firstTime(r.CreatedAt))/4, shortestWait), longestWait)
}

func reminderOf(like record, jobType string, jobs map[string]string) ex.Map {
	return asMap(object{
		"type":    reminderType,
		"args":    ex.List{object{"type": jobType, "jobs": jobs}},
		"options": object{"queue": like.Queue, "priority": like.Priority, "retry": endless},
	})
}

func logUnheld(err error) {
	if err != nil {
		slog.Error("some jobs are left for the server to offer again", "error", err)
	}
}

func goIn(group *sync.WaitGroup, work func()) {
	group.Add(1)
	go func() {
		defer group.Done()
		work()
	}()
}
