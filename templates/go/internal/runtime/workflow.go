package runtime

// Graphs of jobs, sent in the simplest shape that honours every dependency.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"app/internal/ex"
)

// Pro's callbacks that OJS has a moment for.
var callbackMoments = map[string]string{"completed": "on_success", "exhausted": "on_complete", "discarded": "on_failure"}

type step struct {
	name   string
	job    NewJob
	deps   []string
	ignore []string
}

// Workflow is a graph of jobs.
type Workflow struct {
	Name string
	ID   string
	// "cancelled", "discarded": a dependency that ends so does not stop the steps added from now on.
	Ignore []string

	steps []step
}

// NewWorkflow returns a workflow with no steps.
func NewWorkflow(name string) Workflow { return Workflow{Name: name, ID: newID()} }

// Add returns the workflow with one more step, which runs once its deps have completed.
func (w Workflow) Add(name string, job NewJob, deps ...string) Workflow {
	return w.with(step{name, job, deps, w.Ignore})
}

func (w Workflow) with(added step) Workflow {
	w.steps = append(slices.Clip(w.steps), added)
	return w
}

// Insert starts the workflow. Steps get their ids only as they are reached, so these have none.
func (w Workflow) Insert(ctx context.Context) ([]*Job, error) {
	layers, err := w.layers()
	if err != nil || len(layers) == 0 {
		return nil, err
	}
	// The caller may use an id twice; what steps share must be this run's alone.
	shape, run := shapeOf(layers), newID()
	byName, err := w.jobs(layers, shape, run)
	if err != nil {
		return nil, err
	}
	jobs := mapped(w.steps, func(s step) NewJob { return byName[s.name] })
	if notSent := withheld(ctx, jobs...); notSent != nil {
		return notSent, nil
	}
	s, err := openToChange(ctx)
	if err != nil {
		return nil, err
	}

	body := func(s step) ex.Map { return byName[s.name].body() }
	switch shape {
	case "chain":
		err = s.createChain(w.Name, mapped(slices.Concat(layers...), body))
	case "batch":
		err = s.createBatch(w.Name, mapped(layers[0], body), map[string]ex.Map{"on_success": body(layers[1][0])})
	default:
		stages := mapped(layers, func(layer []step) []object {
			return mapped(layer, func(s step) object {
				return object{"name": s.name, "deps": s.deps, "ignore": s.ignore, "job": body(s)}
			})
		})
		err = s.advance(asMap(object{"name": w.Name, "run": run, "stages": stages, "ended": object{}}))
	}
	if err != nil {
		return nil, err
	}
	return allUnsent(jobs), nil
}

// layers groups the steps so that each comes in the layer after its last dependency.
func (w Workflow) layers() ([][]step, error) {
	byName := map[string]step{}
	for _, s := range w.steps {
		if _, taken := byName[s.name]; taken {
			return nil, fmt.Errorf("the workflow has two steps named %s", s.name)
		}
		byName[s.name] = s
	}
	depths := map[string]int{}
	var path []string
	var visit func(step) error
	visit = func(s step) error {
		if _, known := depths[s.name]; known {
			return nil
		}
		if start := slices.Index(path, s.name); start >= 0 {
			return fmt.Errorf("the workflow has a cycle: %s -> %s", strings.Join(path[start:], " -> "), s.name)
		}
		path = append(path, s.name)
		depth := 0
		for _, name := range s.deps {
			dep, ok := byName[name]
			if !ok {
				return fmt.Errorf("step %s depends on %s, which is not a step", s.name, name)
			}
			if err := visit(dep); err != nil {
				return err
			}
			depth = max(depth, depths[name]+1)
		}
		path, depths[s.name] = path[:len(path)-1], depth
		return nil
	}
	var layers [][]step
	for _, s := range w.steps {
		if err := visit(s); err != nil {
			return nil, err
		}
		for len(layers) <= depths[s.name] {
			layers = append(layers, nil)
		}
		layers[depths[s.name]] = append(layers[depths[s.name]], s)
	}
	return layers, nil
}

func (w Workflow) jobs(layers [][]step, shape, run string) (map[string]NewJob, error) {
	needed := map[string]bool{}
	for _, s := range w.steps {
		for _, dep := range s.deps {
			needed[dep] = true
		}
	}
	jobs, readable := map[string]NewJob{}, map[string][]string{}
	for _, layer := range layers {
		for _, s := range layer {
			reads := slices.Concat(mapped(s.deps, func(dep string) []string { return readable[dep] })...)
			reads = slices.Compact(slices.Sorted(slices.Values(reads)))
			recorded := s.job.policy.Recorded && needed[s.name]
			if readable[s.name] = reads; recorded {
				readable[s.name] = append(slices.Clip(reads), s.name)
			}
			place := object{"run": run, "name": s.name}
			flags := map[string]bool{"parallel": len(layer) > 1, "recorded": recorded, "noted": recorded || shape == "staged" && needed[s.name]}
			for flag, on := range flags {
				if on {
					place[flag] = true
				}
			}
			if len(reads) > 0 {
				place["reads"] = reads
			}
			var err error
			meta := object{"workflow_id": w.ID, "name": s.name, "deps": s.deps}
			if jobs[s.name], err = member(s.job, meta, object{"step": place}); err != nil {
				return nil, err
			}
		}
	}
	return jobs, nil
}

func shapeOf(layers [][]step) string {
	switch {
	case len(layers) == 1:
		return "group"
	case slices.ContainsFunc(slices.Concat(layers[1:]...), func(s step) bool { return len(s.ignore) > 0 }):
		return "staged"
	case !slices.ContainsFunc(layers, func(layer []step) bool { return len(layer) > 1 }):
		return "chain"
	case len(layers) == 2 && len(layers[1]) == 1 && len(distinct(layers[1][0].deps)) == len(layers[0]):
		return "batch"
	}
	return "staged"
}

// Batch is jobs that run side by side, and then the callbacks that a worker defines.
type Batch struct {
	Jobs     []NewJob
	Callback *NewJob // by default, a job of the first job's worker
	ID       string
}

// Insert starts the batch.
func (b Batch) Insert(ctx context.Context) ([]*Job, error) {
	if len(b.Jobs) == 0 {
		return nil, nil
	}
	callback, id := b.Jobs[0].policy.New(nil), cmp.Or(b.ID, newID())
	if b.Callback != nil {
		callback = *b.Callback
	}
	callback.instance, callback.prefix = b.Jobs[0].instance, b.Jobs[0].prefix
	callbacks := map[string]ex.Map{}
	for _, name := range callback.policy.Callbacks {
		job, err := member(callback, object{"batch_id": id, "callback": name}, object{"callback": name})
		if err != nil {
			return nil, err
		}
		if moment, ok := callbackMoments[name]; ok {
			callbacks[moment] = job.body()
		}
	}
	meta := object{"batch_id": id}
	if len(callbacks) == 0 {
		return InsertAll(ctx, mapped(b.Jobs, func(job NewJob) NewJob { return job.withMoreMeta(meta) }))
	}

	place := object{"step": object{"run": newID(), "parallel": true}}
	jobs := make([]NewJob, len(b.Jobs))
	for i, job := range b.Jobs {
		var err error
		if jobs[i], err = member(job, meta, place); err != nil {
			return nil, err
		}
	}
	if notSent := withheld(ctx, jobs...); notSent != nil {
		return notSent, nil
	}
	s, err := openToChange(ctx)
	if err == nil {
		err = s.createBatch("", mapped(jobs, func(job NewJob) ex.Map { return job.body() }), callbacks)
	}
	if err != nil {
		return nil, err
	}
	return allUnsent(jobs), nil
}

func member(job NewJob, meta, carried object) (NewJob, error) {
	job.unique, job.carried = nil, asMap(carried)
	return job.withMoreMeta(meta).prepared()
}
