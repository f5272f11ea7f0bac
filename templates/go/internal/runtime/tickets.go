package runtime

// Makes a finished job count for uniqueness on the PostgreSQL server, for as long as it should.
//
// That server ignores `period`, and deletes finished jobs. But it lets only one unfinished job hold a
// key, so a ticket holds it: a note that names the job and stays scheduled until the period is over.
// A tombstone keeps what the server will delete.

import (
	"cmp"
	"slices"
	"time"

	"app/internal/ex"
)

const (
	// Retries and snoozes put off the time from which Oban's Pruner counts.
	longestLife = 30 * day
	freshFor    = time.Hour
)

// The states of the jobs that the server deletes, after a day at the soonest.
var deletedStates = []string{"completed", "discarded"}

func (s session) needsTickets(unique *Unique) bool {
	return s.backend == postgres && unique != nil &&
		slices.ContainsFunc(finished, func(state string) bool { return slices.Contains(unique.States, state) })
}

// claimTicket returns the ticket for a job's key, and the id that it names: id, unless there was one.
func (s session) claimTicket(job NewJob, id string) (_ record, named string, _ error) {
	life := job.period()
	if pruneAfter := job.policy.tables.PruneAfter; pruneAfter > 0 {
		life = min(life, job.secondsToGo()+pruneAfter+longestLife)
	}
	ticket, _, err := s.push(keyed(expiringNote(job.key(), object{"job": id}, life), unfinished))
	return ticket, at[string](ticket.facts(), "job"), err
}

// isFresh reports whether whoever claimed a ticket may yet send its job.
func isFresh(ticket record) bool {
	return ticket.State == "scheduled" && time.Since(ticket.CreatedAt) < freshFor
}

// bury is called before a job ends, to keep it for as long as it can block another.
func (s session) bury(r record, state string, result any, unique *Unique, pruneAfter int) error {
	life := min(cmp.Or(unique.Period, century), cmp.Or(pruneAfter, century))
	// A snoozed job leads to its copy.
	if movedTo(result) == "" {
		result = nil
	}
	if life <= day || !slices.Contains(deletedStates, state) || result == nil && !slices.Contains(unique.States, state) {
		return nil
	}
	fields, err := ex.FromJSON(r.body)
	if err != nil {
		return err
	}
	ended := object{"state": state, "completed_at": timestamp(time.Now()), "errors": ex.List{}, "result": result}
	tombstone := expiringNote(ex.List{union(at[ex.Map](fields), asMap(ended))}, object{}, life+longestLife)
	return s.store(tombstone.Put("id", derivedID(r.ID, "ended", state)))
}

func (s session) findOrExhume(id string) (_ record, found bool, _ error) {
	if r, found, err := s.find(id); found || err != nil || s.backend != postgres {
		return r, found, err
	}
	for _, state := range deletedStates {
		tombstone, found, err := s.find(derivedID(id, "ended", state))
		if err != nil {
			return record{}, false, err
		} else if !found {
			continue
		}
		r, err := parseRecord(encode(tombstone.arg(0)))
		if err == nil {
			r, err = s.withMeta(r)
		}
		return r, err == nil, err
	}
	return record{}, false, nil
}
