package runtime

// Workflows as servers take them: flat, with little but type, args, queue and retries kept.

import (
	"fmt"
	"slices"

	"app/internal/ex"
)

func (s session) createChain(name string, jobs []ex.Map) error {
	return s.create(object{"type": "chain", "name": name, "steps": mapped(jobs, asStep)})
}

func (s session) createBatch(name string, jobs []ex.Map, callbacks map[string]ex.Map) error {
	triggers := object{}
	for moment, job := range callbacks {
		triggers[moment] = trigger(job, ex.NewMap("job", job))
	}
	return s.create(object{"type": "batch", "name": name, "jobs": mapped(jobs, asStep), "callbacks": triggers})
}

// resume does what a callback's trigger stands for.
func (s session) resume(then ex.Map) error {
	job, ok := then.Get("job")
	if !ok {
		return s.advance(then)
	}
	_, err := send(s, func() (record, error) { return s.push(job) })
	return err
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
			for _, group := range inBatches(jobs) {
				if err := s.create(object{"type": "group", "name": name, "jobs": group}); err != nil {
					return err
				}
			}
		} else if len(jobs) > 0 {
			callbacks := object{"on_complete": trigger(jobs[0], plan.Put("stages", later).Put("ended", ended))}
			return s.create(object{"type": "batch", "name": name, "jobs": jobs, "callbacks": callbacks})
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
	if len(body) > largestRequest+40_000 {
		return fmt.Errorf("the workflow takes %d bytes and servers accept 1 MiB; split it", len(body))
	}
	return s.do(func() error { return s.CreateWorkflow(s.ctx, body) })
}
