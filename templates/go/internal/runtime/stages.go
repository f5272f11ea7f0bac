package runtime

// Workflows as servers take them: flat, with little but type, args, queue and retries kept.

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"app/internal/ex"
	"app/internal/transport"
)

const (
	largestBody = 1 << 20
	// How often a step looks for its sender's word before it takes the sender for dead.
	mostLooks = 150
)

var _ workflows = session{}

func (s session) createChain(name string, jobs []ex.Map) error {
	return s.create(object{"type": "chain", "name": name, "steps": mapped(jobs, asStep)})
}

func (s session) createBatch(name string, jobs []ex.Map, callbacks map[string]ex.Map) error {
	triggers := object{}
	for moment, job := range callbacks {
		triggers[moment] = trigger(job, ex.NewMap("job", job))
	}
	return s.createInParts(name, mapped(jobs, asStep), triggers)
}

// resume does what a callback's trigger stands for. Doing it again changes nothing.
func (s session) resume(then ex.Map, fired record) error {
	if job := at[ex.Map](then, "job"); job.Len() > 0 {
		_, _, err := s.deliver(job.Put("id", derivedIDAt(fired.CreatedAt, fired.ID, job)), true)
		return err
	}
	if ex.HasKey(then, "part") {
		return s.endPart(then, fired)
	}
	return s.advance(then)
}

// advance starts the next stage, whose end triggers this again with the stages that are left.
func (s session) advance(plan ex.Map) error {
	name, ended, stages := at[string](plan, "name"), at[ex.Map](plan, "ended"), at[ex.List](plan, "stages")
	for i, stage := range stages {
		var jobs []ex.Map
		for _, step := range at[ex.List](stage) {
			mayRun := true
			for _, dep := range stringsAt(step, "deps") {
				if !ex.HasKey(ended, dep) {
					facts, err := s.stepNote(at[string](plan, "run"), dep)
					if err != nil {
						return err
					}
					ended = ended.Put(dep, at[string](facts, "state"))
				}
				state := at[string](ended, dep)
				mayRun = mayRun && (state == "completed" || slices.Contains(stringsAt(step, "ignore"), state))
			}
			if mayRun {
				jobs = append(jobs, asStep(at[ex.Map](step, "job")))
			} else {
				ended = ended.Put(at[string](step, "name"), "cancelled")
			}
		}
		if later := stages[i+1:]; len(later) == 0 {
			for _, group := range inBatches(jobs, 0) {
				if err := s.create(object{"type": "group", "name": name, "jobs": group}); err != nil {
					return err
				}
			}
		} else if len(jobs) > 0 {
			next := trigger(jobs[0], plan.Put("stages", later).Put("ended", ended))
			return s.createInParts(name, jobs, object{"on_complete": next})
		}
	}
	return nil
}

// createInParts makes several batches of one that is too large for a request. The last to end calls back.
func (s session) createInParts(name string, jobs []ex.Map, triggers object) error {
	reserved := 2 * len(encode(triggers))
	if reserved > largestRequest {
		return errors.New("the workflow's later steps take more than 500 kB; split it")
	}
	parts := inBatches(jobs, reserved)
	whole := asMap(object{"run": derivedID(jobs, triggers), "parts": len(parts), "triggers": triggers})
	for i, part := range parts {
		callbacks := triggers
		if len(parts) > 1 {
			callbacks = object{
				"on_success": trigger(part[0], whole.Put("part", i).Put("failed", false)),
				"on_failure": trigger(part[0], whole.Put("part", i).Put("failed", true)),
			}
		}
		if err := s.create(object{"type": "batch", "name": name, "jobs": part, "callbacks": callbacks}); err != nil {
			return err
		}
	}
	return nil
}

// endPart takes the first free place, so the part in the last place has seen all the others.
func (s session) endPart(then ex.Map, fired record) error {
	part, parts, ending := at[int](then, "part"), at[int](then, "parts"), "on_success"
	for place := range parts {
		taken, err := s.settle(note(ex.List{at[string](then, "run"), "place", place}, object{"part": part, "failed": at[bool](then, "failed")}))
		if err != nil || at[int](taken, "part") == part && place < parts-1 {
			return err
		}
		if at[bool](taken, "failed") {
			ending = "on_failure"
		}
	}
	for _, moment := range []string{"on_complete", ending} {
		if args := at[ex.List](then, "triggers", moment, "args"); args != nil {
			if err := s.resume(at[ex.Map](args[1], ours, "then"), fired); err != nil {
				return err
			}
		}
	}
	return nil
}

func asStep(job ex.Map) ex.Map {
	options := at[ex.Map](job, "options")
	dropped := object{"meta": at[any](job, "meta"), "priority": at[any](options, "priority")}
	if tags, ok := options.Get("tags"); ok {
		dropped["tags"] = tags
	}
	if due, ok := options.Get("delay_until"); ok {
		dropped["scheduled_at"] = due
	}
	args := ex.List{at[ex.List](job, "args")[0], object{ours: object{"job": dropped}}}
	return asMap(object{"type": at[any](job, "type"), "args": args, "options": options})
}

func trigger(job, then ex.Map) object {
	args := ex.List{object{}, object{ours: object{"then": then}}}
	return object{"type": at[any](job, "type"), "args": args, "options": object{"queue": at[any](job, "options", "queue")}}
}

// create starts a workflow once.
//
// It cannot be given an id or be looked for, and servers may store only a part. So each send has
// a token, and its jobs run only if the note under that token says that the send counts.
func (s session) create(fields object) error {
	workflow := asMap(fields)
	name := derivedID(workflow)
	return s.patiently(func() error {
		for number := 0; ; number++ {
			token := derivedID(name, number)
			if _, found, err := s.find(token); err != nil {
				return err
			} else if !found {
				return s.sendWorkflow(workflow, token)
			}
			if counts, err := s.settleSend(sendNote(token, false)); counts || err != nil {
				return err
			}
		}
	})
}

func (s session) sendWorkflow(workflow ex.Map, token string) error {
	body := encode(marked(workflow, token))
	if len(body) > largestBody {
		return fmt.Errorf("the workflow takes %d bytes and servers accept 1 MiB; split it", len(body))
	}
	failure := s.CreateWorkflow(s.ctx, body)
	if failure != nil && !transport.Failure(failure).MayHaveLanded() {
		return failure
	}
	if counts, err := s.toTheEnd().settleSend(sendNote(token, failure == nil).Put("id", token)); counts || err != nil {
		return err
	}
	return failure
}

// lastCounted spares the jobs of one send from each asking about it.
var lastCounted atomic.Value

// sendCounts reports whether the jobs of that send are to run.
func (s session) sendCounts(token string) (bool, error) {
	if lastCounted.Load() == token {
		return true, nil
	}
	for range mostLooks {
		if _, found, err := s.find(token); err != nil {
			return false, err
		} else if found {
			break
		}
	}
	counts, err := s.settleSend(sendNote(token, true))
	if counts {
		lastCounted.Store(token)
	}
	return counts, err
}

func sendNote(token string, counts bool) ex.Map {
	return note(ex.List{token, "send"}, object{"counts": counts})
}

func (s session) settleSend(request ex.Map) (counts bool, _ error) {
	facts, err := s.settle(request)
	return err == nil && at[bool](facts, "counts"), err
}

func marked(workflow ex.Map, token string) ex.Map {
	mark := func(job any) any {
		args := at[ex.List](job, "args")
		return at[ex.Map](job).Put("args", ex.List{args[0], ex.NewMap(ours, at[ex.Map](args[1], ours).Put("send", token))})
	}
	if steps := at[ex.List](workflow, "steps"); steps != nil {
		// A chain whose first step is cancelled goes no further.
		return workflow.Put("steps", append(ex.List{mark(steps[0])}, steps[1:]...))
	}
	for event, job := range at[ex.Map](workflow, "callbacks").All() {
		workflow = workflow.Put("callbacks", at[ex.Map](workflow, "callbacks").Put(event, mark(job)))
	}
	return workflow.Put("jobs", mapped(at[ex.List](workflow, "jobs"), mark))
}

// stepNote says how a step ended. Ask only once it has.
func (s session) stepNote(run, name string) (ex.Map, error) {
	return s.settle(note(ex.List{run, "step", name}, object{"state": "cancelled"}))
}
