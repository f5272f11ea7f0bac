package runtime

// Workflows as servers take them: flat, with little but type, args, queue and retries kept.

import (
	"errors"
	"fmt"
	"slices"

	"app/internal/ex"
)

const largestBody = 1 << 20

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

// resume does what a callback's trigger stands for.
func (s session) resume(then ex.Map) error {
	if job, ok := then.Get("job"); ok {
		_, err := send(s, func() (record, error) { return s.push(job) })
		return err
	}
	if ex.HasKey(then, "part") {
		return s.endPart(then)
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
					note, err := s.stepNote(at[string](plan, "run"), dep)
					if err != nil {
						return err
					}
					ended = ended.Put(dep, at[string](note, "state"))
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
	whole := asMap(object{"run": newID(), "parts": len(parts), "triggers": triggers})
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
func (s session) endPart(then ex.Map) error {
	part, parts, ending := at[int](then, "part"), at[int](then, "parts"), "on_success"
	for place := range parts {
		note, err := s.settle(ex.List{at[string](then, "run"), "place", place}, object{"part": part, "failed": at[bool](then, "failed")})
		if err != nil || at[int](note, "part") == part && place < parts-1 {
			return err
		}
		if at[bool](note, "failed") {
			ending = "on_failure"
		}
	}
	for _, moment := range []string{"on_complete", ending} {
		if args := at[ex.List](then, "triggers", moment, "args"); args != nil {
			if err := s.resume(at[ex.Map](args[1], ours, "then")); err != nil {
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

func (s session) create(workflow object) error {
	body := encode(workflow)
	if len(body) > largestBody {
		return fmt.Errorf("the workflow takes %d bytes and servers accept 1 MiB; split it", len(body))
	}
	return s.do(func() error { return s.CreateWorkflow(s.ctx, body) })
}
