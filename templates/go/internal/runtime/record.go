package runtime

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"app/internal/ex"
)

// record is a job as the server has it.
type record struct {
	ID, Type, State, Queue string
	Priority, Attempt      int
	MaxAttempts            int `json:"max_attempts"`
	RetryDelayMS           int `json:"retry_delay_ms"`
	Args                   []term
	Meta, Result, Error    term
	Tags                   []string
	Errors                 []term
	CreatedAt              time.Time `json:"created_at"`
	ScheduledAt            time.Time `json:"scheduled_at"`
	EnqueuedAt             time.Time `json:"enqueued_at"`
	CompletedAt            time.Time `json:"completed_at"`
	CancelledAt            time.Time `json:"cancelled_at"`
	// As the server wrote it, since it also tells one fetch from another.
	StartedAt string `json:"started_at"`

	body json.RawMessage
}

func parseRecord(body []byte) (record, error) {
	r := record{body: body}
	if err := json.Unmarshal(body, &r); err != nil {
		return r, fmt.Errorf("the reply from OJS_URL is not a job: %w", err)
	}
	return r, nil
}

func (r record) isFinished() bool { return slices.Contains(finished, r.State) }

// arg returns nil for an argument that the job does not have.
func (r record) arg(index int) any {
	if index >= len(r.Args) {
		return nil
	}
	return r.Args[index].value
}

// carried returns what a job holds in its meta for the runtime.
func (r record) carried() ex.Map { return at[ex.Map](r.Meta.value, ours) }

// attached returns what rides in the second argument, where a server would have dropped meta.
func (r record) attached() ex.Map {
	if len(r.Args) != 2 {
		return ex.Map{}
	}
	return at[ex.Map](r.arg(1), ours)
}

// restored returns a step of a workflow with the options that the server dropped.
func (r record) restored() record {
	if dropped, ok := r.attached().Get("job"); ok {
		r.Meta, r.Priority = term{at[any](dropped, "meta")}, at[int](dropped, "priority")
		r.Tags, r.ScheduledAt = stringsAt(dropped, "tags"), parseTime(at[string](dropped, "scheduled_at"))
	}
	return r
}

// facts returns what a note says.
func (r record) facts() ex.Map { return at[ex.Map](r.Meta.value, "note") }

// movedTo returns the id of the copy that took a snoozed job's place, given the job's result.
func movedTo(result any) string { return at[string](result, ours, "moved_to") }
