//go:build !nosdk

package transport

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"path"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	ojs "github.com/openjobspec/ojs-go-sdk"
)

const pollInterval = 500 * time.Millisecond

func (s *sdk) Serve(ctx context.Context, queues map[string]Served, process func(json.RawMessage)) {
	s.queues = map[string]*queue{}
	// Defect: one SDK worker has one limit for all its queues.
	for name, served := range queues {
		s.queues[name] = &queue{sdk: s, name: name, lease: served.Lease, stopping: ctx, slots: make(chan struct{}, served.Limit)}
	}
	var serving sync.WaitGroup
	for _, q := range s.queues {
		serving.Add(1)
		go func() {
			defer serving.Done()
			q.serve(process)
		}()
	}
	serving.Wait()
}

func (s *sdk) Hold(ctx context.Context, queue string, ids []string, lease time.Duration) (json.RawMessage, error) {
	q := s.queues[queue]
	q.extending.Lock()
	defer q.extending.Unlock()
	for _, one := range q.claimed.Range {
		if job := one.(*claim); slices.Contains(ids, job.ID) {
			job.held = true
		}
	}
	return q.extend(ctx, ids, lease)
}

// A queue is one SDK worker, and the corrections to its requests.
type queue struct {
	*sdk
	name     string
	lease    time.Duration
	stopping context.Context
	slots    chan struct{} // holds one value for each job being fetched or run
	// The SDK is given a number for each fetch, since one job can be fetched again meanwhile.
	claimed     sync.Map
	fetches     int
	workerID    atomic.Value
	extending   sync.Mutex // a heartbeat that overtook a hold would shorten its lease
	unreachable bool
}

type claim struct {
	ID   string
	job  json.RawMessage
	held bool
}

func (q *queue) serve(process func(json.RawMessage)) {
	worker := ojs.NewWorker(q.url,
		ojs.WithQueues(q.name),
		// Defect: a full SDK worker sleeps for a whole poll. It never looks full; fetch waits.
		ojs.WithConcurrency(2*cap(q.slots)+8),
		ojs.WithPollInterval(pollInterval),
		ojs.WithWorkerAuth(q.token),
		ojs.WithWorkerHTTPClient(through(q.answer)))
	// Defect: the SDK discards a job whose type has no handler, so fetch gives all the same type.
	worker.Register(anyType, func(fetched ojs.JobContext) error {
		claimed, _ := q.claimed.Load(fetched.Job.ID)
		process(claimed.(*claim).job)
		q.claimed.Delete(fetched.Job.ID)
		<-q.slots
		return nil
	})

	// Defect: the SDK stops its heartbeats as soon as its context is done, so that comes last.
	running, stop := context.WithCancel(context.Background())
	go func() {
		<-q.stopping.Done()
		for range cap(q.slots) {
			q.slots <- struct{}{}
		}
		stop()
	}()
	_ = worker.Start(running) // It fails only without a handler.
}

func (q *queue) answer(request *http.Request) ([]byte, error) {
	endpoint := path.Base(request.URL.Path)
	if endpoint != "fetch" && endpoint != "heartbeat" {
		// An ack: process has reported the outcome already.
		return nil, nil
	}
	var sent struct {
		Worker string `json:"worker_id"`
	}
	if err := json.NewDecoder(request.Body).Decode(&sent); err != nil {
		return nil, err
	}
	q.workerID.Store(sent.Worker)
	if endpoint == "heartbeat" {
		return q.heartbeat(request.Context())
	}
	return json.Marshal(map[string]any{"jobs": q.fetch(request)})
}

// Defect: the SDK's heartbeat has a count where servers want ids, so a long job would run twice.
func (q *queue) heartbeat(ctx context.Context) ([]byte, error) {
	q.extending.Lock()
	defer q.extending.Unlock()
	ids := []string{}
	for _, one := range q.claimed.Range {
		if job := one.(*claim); !job.held {
			ids = append(ids, job.ID)
		}
	}
	return q.extend(ctx, ids, q.lease)
}

func (q *queue) extend(ctx context.Context, ids []string, lease time.Duration) (json.RawMessage, error) {
	body, _ := json.Marshal(map[string]any{
		"worker_id": q.workerID.Load(), "active_jobs": ids, "visibility_timeout_ms": lease.Milliseconds(),
	})
	answer, err := q.direct(ctx, http.MethodPost, "workers/heartbeat", body)
	return answer.body, err
}

// fetch waits for a free slot, then claims as many jobs as there are free slots.
func (q *queue) fetch(request *http.Request) (jobs []map[string]string) {
	select {
	case q.slots <- struct{}{}:
	case <-q.stopping.Done():
		return nil
	}
	taken := 1
	for q.takeSlot() {
		taken++
	}
	defer func() {
		for range taken - len(jobs) {
			<-q.slots
		}
	}()
	if q.stopping.Err() != nil {
		return nil
	}

	body, _ := json.Marshal(map[string]any{
		"queues": []string{q.name}, "count": taken, "worker_id": q.workerID.Load(), "visibility_timeout_ms": q.lease.Milliseconds(),
	})
	// Defect: after an outage the SDK's back-off leaves a queue idle for up to 30 seconds.
	answer, err := q.send(request, body)
	if err != nil {
		if !q.unreachable {
			slog.Warn("cannot fetch, and will go on trying", "queue", q.name, "error", err)
		}
		select {
		case <-time.After(Failure(err).RetryAfter):
		case <-q.stopping.Done():
		}
	}
	q.unreachable = err != nil

	for _, job := range answer.Jobs {
		claimed := &claim{job: job}
		_ = json.Unmarshal(job, claimed) // process reports a job that cannot be read.
		q.fetches++
		number := strconv.Itoa(q.fetches)
		q.claimed.Store(number, claimed)
		jobs = append(jobs, map[string]string{"id": number, "type": anyType})
	}
	return jobs
}

func (q *queue) takeSlot() bool {
	select {
	case q.slots <- struct{}{}:
		return true
	default:
		return false
	}
}
