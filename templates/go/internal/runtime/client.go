package runtime

import (
	"context"

	"app/internal/ex"
)

const largestBatch = 1000

// An Outbox keeps a transaction's changes to jobs until it commits.
type Outbox interface {
	Insert(ctx context.Context, jobs []NewJob) ([]*Job, error)
	Cancel(ctx context.Context, id string) error
}

func outboxOf(ctx context.Context) Outbox {
	if held, ok := ex.ProcessOf(ctx).Connection.(interface{ Outbox() Outbox }); ok {
		return held.Outbox()
	}
	return nil
}

// Insert enqueues a job. For a duplicate, it returns the job in the way with Conflict set.
func Insert(ctx context.Context, job NewJob) (*Job, error) {
	job, err := job.prepared()
	if err != nil {
		return nil, err
	}
	if outbox := outboxOf(ctx); outbox != nil {
		jobs, err := outbox.Insert(ctx, []NewJob{job})
		return append(jobs, nil)[0], err
	}
	if notSent := withheld(ctx, job); notSent != nil {
		return notSent[0], nil
	}
	s, err := openToChange(ctx)
	if err != nil {
		return nil, err
	}
	return s.insertAs(job, newID())
}

// InsertAll enqueues many jobs. Every job is checked before any is sent.
func InsertAll(ctx context.Context, jobs []NewJob) ([]*Job, error) {
	ready := make([]NewJob, len(jobs))
	for i, job := range jobs {
		if !job.policy.tables.BulkUnique {
			job.unique = nil
		}
		var err error
		if ready[i], err = job.prepared(); err != nil {
			return nil, err
		}
	}
	if outbox := outboxOf(ctx); outbox != nil {
		return outbox.Insert(ctx, ready)
	}
	if notSent := withheld(ctx, ready...); notSent != nil || len(ready) == 0 {
		return notSent, nil
	}
	s, err := openToChange(ctx)
	if err != nil {
		return nil, err
	}
	return s.insertEach(ready, func(int) string { return newID() })
}

// insertEach enqueues prepared jobs, each under the id of its place.
func (s session) insertEach(ready []NewJob, id func(int) string) (_ []*Job, err error) {
	inserted := make([]*Job, len(ready))
	var bulk []ex.Map
	var places []int
	for i, job := range ready {
		// The PostgreSQL server ignores schedules and uniqueness in a batch.
		if request := job.body(); job.at.IsZero() && job.unique == nil && !hasLargeMeta(request) {
			bulk, places = append(bulk, request.Put("id", id(i))), append(places, i)
		} else if inserted[i], err = s.insertAs(job, id(i)); err != nil {
			return nil, err
		}
	}
	for _, batch := range inBatches(bulk, 0) {
		records, err := s.pushAll(batch, false)
		if err != nil {
			return nil, err
		}
		for i, r := range records {
			inserted[places[i]] = read(r, ready[places[i]].policy)
		}
		places = places[len(batch):]
	}
	return inserted, nil
}

// CancelJob cancels a job, stopping it if it is running. One that is over or unknown is no error.
func CancelJob(ctx context.Context, id string) error {
	if running := scopeOf(ctx); running != nil && running.job.ID == id {
		running.cancel(errCancelled)
		return nil
	} else if outbox := outboxOf(ctx); outbox != nil {
		return outbox.Cancel(ctx, id)
	} else if running != nil && running.dry {
		return nil
	}
	s, err := openToChange(ctx)
	if err != nil {
		return err
	}
	return s.cancel(id)
}

func (s session) cancel(id string) error {
	// A job may snooze while it is being cancelled, so it is looked at again.
	for {
		r, found, err := s.find(id)
		if found {
			r, err = s.latest(r)
		}
		switch {
		case err != nil || !found || r.isFinished():
			return err
		case r.isStep():
			return s.cancelStep(r)
		}
		if err := s.cancelIfUnfinished(r.ID); err != nil {
			return err
		}
		id = r.ID
	}
}

// insertAs enqueues a prepared job under this id.
func (s session) insertAs(job NewJob, id string) (*Job, error) {
	if job.unique != nil {
		return s.insertUnique(job, id)
	}
	pushed, _, err := s.push(job.dated().body().Put("id", id))
	if err != nil {
		return nil, err
	}
	return justAdded(pushed, job), nil
}

// withheld notes and returns the jobs in a run without a server. Otherwise it returns nil.
func withheld(ctx context.Context, jobs ...NewJob) (notSent []*Job) {
	if outboxOf(ctx) != nil {
		panic(ex.NotPorted("inserting a workflow or a batch in a transaction"))
	}
	running := scopeOf(ctx)
	if running == nil || !running.dry {
		return nil
	}
	notSent = allUnsent(jobs)
	running.mutex.Lock()
	defer running.mutex.Unlock()
	running.enqueued = append(running.enqueued, notSent...)
	return notSent
}

func allUnsent(jobs []NewJob) (notSent []*Job) {
	for _, job := range jobs {
		notSent = append(notSent, unsent(job))
	}
	return notSent
}

func inBatches(bodies []ex.Map, reserved int) (batches [][]ex.Map) {
	size := 0
	for _, body := range bodies {
		length := len(encode(body)) + 1
		if batches == nil || size+length > largestRequest || len(batches[len(batches)-1]) == largestBatch {
			batches, size = append(batches, nil), reserved
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], body)
		size += length
	}
	return batches
}
