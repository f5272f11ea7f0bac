package runtime

// Oban Pro's Workflow and Batch for translated code. They take and return Elixir values.

import (
	"context"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"app/internal/ex"
)

// Older versions spell each callback option on its own, after this prefix.
const oldCallbackPrefix = "batch_callback_"

var (
	ignoreOptions = []string{"ignore_cancelled", "ignore_discarded", "ignore_deleted"}
	batchOptions  = strings.Fields(`batch_id callback_opts callback_worker batch_callback_args batch_callback_meta
		batch_callback_priority batch_callback_queue batch_callback_worker`)
)

// WorkflowNew is Workflow.new/0,1.
func WorkflowNew(options ...any) any {
	given := only(options, append([]string{"workflow_id", "workflow_name"}, ignoreOptions...))
	workflow := NewWorkflow(ex.Text(given["workflow_name"]))
	workflow.Ignore = ignored(given, nil)
	if id, ok := given["workflow_id"]; ok {
		workflow.ID = ex.Text(id)
	}
	return ex.NewStruct("Oban.Pro.Workflow", "id", workflow.ID, atomData, &workflow)
}

// WorkflowAdd is Workflow.add/3,4.
func WorkflowAdd(workflow, name, changeset any, options ...any) any {
	given := only(options, append([]string{"deps"}, ignoreOptions...))
	deps := given["deps"]
	if deps != nil && !ex.IsList(deps) {
		deps = ex.List{deps}
	}
	built := ex.Field(workflow, atomData).(*Workflow)
	added := built.with(step{ex.Text(name), jobOf(changeset), stringsAt(deps), ignored(given, built.Ignore)})
	return ex.Update(workflow, atomData, &added)
}

// WorkflowRecorded returns what an earlier step of the running job's workflow recorded, or nil.
func WorkflowRecorded(ctx context.Context, _, name any) any {
	running := scopeOf(ctx)
	if running == nil || !slices.Contains(stringsAt(running.job.record.place(), "reads"), ex.Text(name)) {
		return nil
	}
	note := must(must(open(ctx)).stepNote(at[string](running.job.record.place(), "run"), ex.Text(name)))
	return untagged(at[any](note, "value"))
}

// BatchNew is Batch.new/1,2.
func BatchNew(changesets any, options ...any) any {
	given := only(options, batchOptions)
	settings := object{}
	if callbackOptions, ok := given["callback_opts"]; ok {
		settings = keyword(callbackOptions)
	}
	for name, value := range given {
		if setting, ok := strings.CutPrefix(name, oldCallbackPrefix); ok {
			settings[setting] = value
		}
	}
	if worker, ok := given["callback_worker"]; ok {
		settings["worker"] = worker
	}

	batch := Batch{Jobs: jobsOf(changesets), ID: newID()}
	if id, ok := given["batch_id"]; ok {
		batch.ID = ex.Text(id)
	}
	if len(batch.Jobs) > 0 {
		model := batch.Jobs[0]
		if worker := settings["worker"]; worker != nil {
			model.setWorker(worker)
		}
		delete(settings, "worker")
		callback := model.policy.New(settings["args"], WithObanOptions(settings))
		raise(callback.err)
		batch.Callback = &callback
	} else if len(settings) > 0 {
		panic(ex.NotPorted("callback options for a batch that starts empty"))
	}
	return ex.NewStruct("Oban.Pro.Batch", "id", batch.ID, atomData, &heldBatch{batch: batch})
}

// heldBatch keeps ex from taking a Batch apart like a plain struct.
type heldBatch struct{ batch Batch }

// BatchAdd is Batch.add/2.
func BatchAdd(batch, changesets any) any {
	if ex.StructName(changesets) == "Ecto.Changeset" {
		changesets = ex.List{changesets}
	}
	built := ex.Field(batch, atomData).(*heldBatch).batch
	built.Jobs = slices.Concat(built.Jobs, jobsOf(changesets))
	return ex.Update(batch, atomData, &heldBatch{batch: built})
}

// NewBatch is Worker.new_batch/1,2, whose items are changesets or args.
func NewBatch(policy *Policy, items any, options ...any) any {
	var forJobs, forBatch, changesets ex.List
	for option := range ex.Iterate(optional(options)) {
		if slices.Contains(batchOptions, ex.Text(ex.Elem(option, 0))) {
			forBatch = append(forBatch, option)
		} else {
			forJobs = append(forJobs, option)
		}
	}
	for item := range ex.Iterate(items) {
		if ex.StructName(item) != "Ecto.Changeset" {
			item = ObanNew(policy, item, forJobs)
		}
		changesets = append(changesets, item)
	}
	if len(changesets) > 0 {
		forBatch = append(ex.Keyword(oldCallbackPrefix+"worker", policy.Worker), forBatch...)
	}
	return BatchNew(changesets, forBatch)
}

func only(options []any, known []string) object {
	given := keyword(optional(options))
	for name := range given {
		if !slices.Contains(known, name) {
			panic(ex.NotPorted("the Oban Pro option :" + name))
		}
	}
	return given
}

func ignored(options object, inherited []string) []string {
	return filter([]string{"cancelled", "discarded"}, func(state string) bool {
		if value, ok := options["ignore_"+state]; ok {
			return ex.Truthy(value)
		}
		return slices.Contains(inherited, state)
	})
}

func (w Workflow) insertPlaced(ctx context.Context, place func(NewJob) NewJob) ([]*Job, error) {
	w.steps = mapped(w.steps, func(s step) step { return step{s.name, place(s.job), s.deps, s.ignore} })
	return w.Insert(ctx)
}

func (h heldBatch) insertPlaced(ctx context.Context, place func(NewJob) NewJob) ([]*Job, error) {
	h.batch.Jobs = mapped(h.batch.Jobs, place)
	return h.batch.Insert(ctx)
}

// untagged is the inverse of tagged.
func untagged(value any) any {
	if list, ok := value.(ex.List); ok {
		return mapped(list, untagged)
	}
	for tag, inner := range at[ex.Map](value).All() {
		switch tag {
		case "atom":
			return ex.Atom(ex.Text(inner))
		case "tuple":
			return ex.NewTuple(mapped(at[ex.List](inner), untagged)...)
		case "map":
			var entries ex.List
			for _, pair := range at[ex.List](inner) {
				entries = append(entries, mapped(at[ex.List](pair), untagged)...)
			}
			return ex.NewMap(entries...)
		case "float":
			return must(strconv.ParseFloat(ex.Text(inner), 64))
		case "hex":
			return string(must(hex.DecodeString(ex.Text(inner))))
		}
	}
	return value
}
