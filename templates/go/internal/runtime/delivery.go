package runtime

// Storing a job once, and reading it back, whatever happens to requests and replies.
//
// Servers do not absorb a repeated id: Redis runs the job again. So each job is sent under an id of
// our own, and after a doubtful reply the server is asked for it before it is sent again.

import (
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"sync"
	"time"

	"app/internal/ex"
	"app/internal/transport"
)

const (
	// The specification's limit. The Redis and PostgreSQL servers have none.
	largestMeta = 65_536
	inFlight    = 2 * time.Second
)

var refusedAsInvalid = []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}

// The PostgreSQL server needs two of its 20 connections for a unique job, and locks up if
// enough of them arrive at once.
var keyedTurns [4]sync.Mutex

// push returns the new job and true, or the holder of its unique key and false.
func (s session) push(request ex.Map) (_ record, created bool, _ error) {
	return s.deliver(request, false)
}

// store is push for a caller that needs no answer.
func (s session) store(request ex.Map) error {
	_, _, err := s.push(request)
	return err
}

func (s session) deliver(request ex.Map, mayBeThere bool) (r record, created bool, err error) {
	if !ex.HasKey(request, "id") {
		request = request.Put("id", newID())
	}
	id := at[string](request, "id")
	err = s.patiently(func() (err error) {
		if mayBeThere {
			if r, created, err = s.find(id); created || err != nil {
				return err
			}
		}
		r, created, err = s.pushOnce(request)
		mayBeThere = mayLand(err) || mayBeThere
		if transport.Status(err) == http.StatusConflict {
			if known, found, _ := s.find(id); found {
				r, err = known, nil
			}
		}
		return err
	})
	switch {
	case err == nil:
		r, err = s.withMeta(r)
		return r, created || r.ID == id, err
	case slices.Contains(refusedAsInvalid, transport.Status(err)) && hasLargeMeta(request):
		kept, _, err := s.push(expiringNote(ex.List{at[any](request, "meta")}, object{}, century))
		if err != nil {
			return record{}, false, err
		}
		return s.push(request.Put("meta", asMap(object{ours: object{"meta_in": kept.ID}})))
	}
	return record{}, false, undecided(err, mayBeThere)
}

func (s session) pushOnce(request ex.Map) (_ record, created bool, _ error) {
	if at[any](request, "options", "unique") != nil {
		turn := &keyedTurns[crc32.ChecksumIEEE(encode(at[any](request, "args")))%uint32(len(keyedTurns))]
		turn.Lock()
		defer turn.Unlock()
	}
	body, created, err := s.Push(s.ctx, encode(request))
	if err != nil {
		return record{}, false, err
	}
	pushed, err := parseRecord(body)
	return pushed, created, err
}

// pushAll stores jobs in one request. They have ids, and neither a schedule nor uniqueness.
func (s session) pushAll(requests []ex.Map, mayBeThere bool) (records []record, _ error) {
	err := s.patiently(func() error {
		// A server stores a batch whole, or in order up to a failure.
		for mayBeThere && len(records) < len(requests) {
			r, found, err := s.find(at[string](requests[len(records)], "id"))
			if err != nil {
				return err
			} else if !found {
				break
			}
			records = append(records, r)
		}
		if len(records) == len(requests) {
			return nil
		}
		bodies, err := s.PushBatch(s.ctx, encode(object{"jobs": requests[len(records):]}))
		mayBeThere = mayLand(err) || mayBeThere
		for i := 0; err == nil && i < len(bodies); i++ {
			var r record
			r, err = parseRecord(bodies[i])
			records = append(records, r)
		}
		return err
	})
	if err == nil && len(records) != len(requests) {
		err = errors.New("the server did not return every job of a batch")
	}
	return records, undecided(err, mayBeThere)
}

func mayLand(err error) bool {
	failure := transport.Failure(err)
	// A gateway that has given up may have left the request on its way.
	if failure.Status == http.StatusGatewayTimeout {
		failure.RetryAfter = max(failure.RetryAfter, inFlight)
	}
	return failure.MayHaveLanded()
}

func hasLargeMeta(request ex.Map) bool { return len(encode(at[any](request, "meta"))) > largestMeta }

func undecided(err error, mayBeThere bool) error {
	if err != nil && mayBeThere {
		return fmt.Errorf("%w; the server may have stored the job", err)
	}
	return err
}

// job asks once.
func (s session) job(id string) (record, error) {
	body, err := s.Job(s.ctx, id)
	if err != nil {
		return record{}, err
	}
	return parseRecord(body)
}

// find takes a fifth of a second to be sure that a job is missing.
func (s session) find(id string) (_ record, found bool, _ error) { return s.look(id, surely) }

func (s session) look(id string, missing int) (r record, found bool, err error) {
	found, err = s.ifThere(missing, func() (err error) {
		r, err = s.job(id)
		return err
	})
	if found {
		r, err = s.withMeta(r)
	}
	return r, found && err == nil, err
}

// withMeta returns a job with its meta, if that was too large for the server and is kept in a note.
func (s session) withMeta(r record) (record, error) {
	id := at[string](r.carried(), "meta_in")
	if id == "" {
		return r, nil
	}
	err := s.patiently(func() error {
		kept, err := s.job(id)
		r.Meta = term{kept.arg(0)}
		return err
	})
	return r, err
}

// stillClaimed returns the job if nothing has happened to it since the fetch that started it then.
func (s session) stillClaimed(id, startedAt string) (_ record, ok bool, _ error) {
	r, found, err := s.look(id, onceSeen)
	return r, found && r.State == "active" && r.StartedAt == startedAt, err
}

// cancelIfUnfinished is for a job that was seen on the server.
func (s session) cancelIfUnfinished(id string) error {
	return unless(http.StatusConflict, s.patiently(func() error { return s.Cancel(s.ctx, id) }))
}
