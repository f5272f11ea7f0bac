package runtime

// The worker process: what it serves, and what it does with each kind of job that it fetches.

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"app/internal/ex"
	"app/internal/transport"
)

const (
	ownJobsAtOnce = 4
	roundTime     = 5 * time.Second
)

type worker struct {
	session
	project      *Project
	bridge       *bridge
	ticks        ticks
	holder       holder
	attempts     attempts
	jobLocks     sync.Map // by job id, a channel that is closed on unlocking
	waitingTypes sync.Map
}

// OnServing are called as a worker starts. Add to them only while packages are being initialised.
var OnServing []func(stopping context.Context, project *Project, limits map[string]int)

// Serve runs the jobs of these queues until ctx is done, and then lets the running ones finish.
func Serve(ctx context.Context, project *Project, limits map[string]int) error {
	usual, err := lease()
	if err != nil {
		return err
	}
	queues, names := map[string]transport.Served{}, slices.Sorted(maps.Keys(limits))
	for name, limit := range limits {
		queues[name] = transport.Served{Limit: limit, Lease: usual}
	}
	for _, name := range []string{project.ownName("copies"), marksQueue} {
		queues[name] = transport.Served{Limit: ownJobsAtOnce, Lease: usual}
	}

	waitsForEver.Store(true)
	// The first request shows a wrong address, token or kind of server at once.
	s, err := open(ctx)
	beside := &bridge{session: s, project: project, stopping: ctx}
	w := &worker{project: project, bridge: beside, ticks: ticks{bridge: beside, nextMinute: time.Now().Truncate(time.Minute)}}
	if err == nil {
		err = beside.publish(names)
	}
	if err == nil && len(w.ticks.reboots()) > 0 {
		queues[project.ownName("leader")] = transport.Served{Limit: 1, Lease: shortestLease}
		_, err = w.ticks.elect()
	}
	if ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}

	s = s.toTheEnd()
	w.session, beside.session = s, s
	w.holder, w.attempts = holder{session: s, stopping: ctx}, attempts{session: s, stopping: ctx}
	for _, start := range OnServing {
		start(ctx, project, limits)
	}
	go w.makeRounds(ctx, names)
	slog.Info("serving", "queues", limits)
	s.Serve(ctx, queues, w.process)
	w.holder.work.Wait()
	w.attempts.reclaims.Wait()
	return nil
}

func (w *worker) makeRounds(stopping context.Context, queues []string) {
	for sleep(stopping, roundTime) {
		err := w.ticks.makeUp()
		if err == nil {
			err = w.bridge.publish(queues)
		}
		if err != nil {
			slog.Error("the server's cron entries could not be checked", "error", err)
		}
	}
}

func (w *worker) process(body json.RawMessage) {
	r, err := parseRecord(body)
	if err == nil {
		// Another producer's job may have any form.
		err = caught(func() { raise(w.processAlone(r)) })
	}
	if err != nil {
		slog.Error("left for the server to offer again", "type", r.Type, "id", r.ID, "error", err)
	}
}

func (w *worker) processAlone(r record) error {
	hasWaited, unlock := w.lockJob(r.ID)
	defer unlock()
	if hasWaited {
		if _, ok, err := w.stillClaimed(r.ID, r.StartedAt); !ok {
			return err
		}
	}
	r, err := w.withMeta(r)
	switch {
	case err != nil:
		return err
	case r.Type == reminderType:
		return w.wake(r)
	case r.Type == leaderType:
		return w.ticks.lead(r)
	case r.Type == noteType:
		return w.dismiss(r)
	}
	return w.handle(r, nil)
}

// lockJob is needed since a job can be fetched again while this process still runs or reports it.
func (w *worker) lockJob(id string) (hasWaited bool, unlock func()) {
	own := make(chan struct{})
	for ; ; hasWaited = true {
		other, isTaken := w.jobLocks.LoadOrStore(id, own)
		if !isTaken {
			return hasWaited, func() {
				w.jobLocks.Delete(id)
				close(own)
			}
		}
		<-other.(chan struct{})
	}
}

func (w *worker) wake(reminder record) (err error) {
	jobType, jobs := typeIn(reminder), jobsIn(reminder)
	canGoOn := w.project.isReady(jobType)
	if !canGoOn {
		canGoOn, err = w.bridge.isForOban(jobType)
	}
	switch {
	case err != nil:
		return err
	case !canGoOn && w.project.JobType(jobType) == nil && w.isTriedServer():
		// Some other project's worker may share the queue.
		return w.holder.releaseSoon(reminder)
	case !canGoOn:
		return w.postpone(reminder)
	case len(jobs) > 1:
		return w.witnessedBy(reminder.ID).split(reminder)
	}
	for id, startedAt := range jobs {
		if err := w.handleHeld(id, startedAt, reminder); err != nil {
			return err
		}
	}
	return w.dismiss(reminder)
}

func (w *worker) handleHeld(id, startedAt string, reminder record) error {
	_, unlock := w.lockJob(id)
	defer unlock()
	r, ok, err := w.stillClaimed(id, startedAt)
	if ok {
		// Its holder may have died before it set the lease.
		err = w.keep(r.Queue, seconds(century), id)
	}
	if !ok || err != nil {
		return err
	}
	return w.handle(r, &reminder)
}

func (w *worker) handle(r record, reminder *record) error {
	// A job that has run must not run again, nor go back to Oban.
	if reported, err := w.attempts.reportAgain(r); reported {
		return err
	}
	if outcome, taken, err := w.bridge.take(r, reminder != nil); err != nil {
		return err
	} else if taken {
		return w.attempts.end(r, outcome, reminder, false)
	}
	attached := r.attached()
	token := at[string](attached, "send")
	flows, hasWorkflows := any(w.witnessedBy(r.ID)).(workflows)
	if !hasWorkflows && (token != "" || ex.HasKey(attached, "then")) {
		return w.leave(r, reminder)
	}
	if token != "" {
		if counts, err := flows.sendCounts(token); err != nil {
			return err
		} else if !counts {
			return w.cancelIfUnfinished(r.ID)
		}
	}
	switch {
	case ex.HasKey(attached, "then"):
		return w.attempts.end(r, ofTrigger(flows.resume(at[ex.Map](attached, "then"), r)), reminder, false)
	case ex.HasKey(attached, "cron") && w.project.JobType(r.Type) != nil:
		return w.attempts.end(r, ofTrigger(w.ticks.fire(r)), reminder, false)
	case w.project.isReady(r.Type):
		return w.attempts.run(r, w.project.JobType(r.Type), reminder)
	}
	return w.leave(r, reminder)
}

// workflows is what carries a workflow on. A session has it only in a project with stages.go.
type workflows interface {
	sendCounts(token string) (bool, error)
	resume(then ex.Map, fired record) error
}

// leave keeps a job that cannot run here on the server.
func (w *worker) leave(r record, reminder *record) error {
	if reminder != nil {
		return w.hold(waitFor(r), reminder, r)
	}
	if _, told := w.waitingTypes.LoadOrStore(r.Type, true); !told {
		slog.Warn("cannot run here yet; its jobs stay on the server", "type", r.Type)
	}
	w.holder.holdSoon(r)
	return nil
}

func ofTrigger(err error) Outcome {
	outcome := ofError(err)
	// Nothing has been sent by the time that a trigger meets unported code.
	outcome.mayWait = outcome.Kind == NotPorted
	return outcome
}
