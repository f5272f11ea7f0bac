package runtime

// What a worker does for a job that is a step of a workflow.

import (
	"encoding/hex"
	"net/http"
	"strings"
	"unicode/utf8"

	"app/internal/ex"
)

// isStep reports whether the server advances a workflow when this job ends.
func (r record) isStep() bool { return ex.HasKey(r.attached(), "job") }

func (r record) place() ex.Map { return at[ex.Map](r.restored().carried(), "step") }

// ending surrounds the report with which a job ends in a state.
func (s session) ending(r record, state string, ok *ex.Ok, report func() error) error {
	place := r.place()
	run := at[string](place, "run")
	if at[bool](place, "noted") {
		facts := object{"state": state, "value": r.recording(ok)}
		if _, err := s.settle(note(ex.List{run, "step", at[string](place, "name")}, facts)); err != nil {
			return err
		}
	}
	// The PostgreSQL server miscounts steps that end at once, and then never runs the callback.
	if !at[bool](place, "parallel") || s.backend == redis {
		return report()
	}
	return s.locked(ex.List{run, "lock"}, report)
}

// recording returns what is kept of a step's value for later steps.
func (r record) recording(ok *ex.Ok) any {
	if ok == nil || !at[bool](r.place(), "recorded") {
		return nil
	}
	return tagged(ok.Value)
}

// cancelStep fails a step, since deleting it would leave its workflow running for ever.
func (s session) cancelStep(r record) error {
	if r.State != "active" {
		_, err := s.settle(note(r.retryKey(), object{"cancelled": true}))
		return err
	}
	cancelled := Outcome{Kind: Cancelled, Reason: "the step was cancelled", ErrorType: performError}
	return unless(http.StatusConflict, s.report(r, cancelled, true))
}

// isStepCancelled reports whether a step was cancelled while it waited for this retry.
func (s session) isStepCancelled(r record) (bool, error) {
	// Until its first run, nobody has learnt its id.
	if !r.isStep() || len(r.Errors) == 0 {
		return false, nil
	}
	facts, err := s.settle(note(r.retryKey(), object{}))
	return at[bool](facts, "cancelled"), err
}

func (r record) retryKey() ex.List { return ex.List{r.ID, "retry", len(r.Errors)} }

// tagged returns JSON that keeps atoms, tuples and map keys, as Pro's recorded values do.
func tagged(value any) any {
	if elements, ok := ex.Elements(value); ok {
		return object{"tuple": tagged(elements)}
	}
	switch value := value.(type) {
	case ex.Atom:
		return object{"atom": string(value)}
	case ex.List:
		return mapped(value, tagged)
	case ex.Map:
		pairs := ex.List{}
		for key, item := range value.All() {
			pairs = append(pairs, ex.List{tagged(key), tagged(item)})
		}
		return object{"map": pairs}
	case float64:
		// PostgreSQL would turn 1.0e5 into an integer.
		return object{"float": ex.Text(value)}
	case string:
		if !utf8.ValidString(value) || strings.Contains(value, "\x00") {
			return object{"hex": hex.EncodeToString([]byte(value))}
		}
		return value
	}
	if ex.IsInteger(value) || ex.IsBoolean(value) {
		return value
	}
	return nil
}

func mapped[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
