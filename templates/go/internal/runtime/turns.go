package runtime

// Taking turns at a unique key on the Redis server.
//
// That server sets a job's key before it stores the job, and meanwhile takes the key for free. So two
// duplicates that arrive together both get in, unless their producers first agree on an order.

import (
	"sync"
	"time"

	"app/internal/ex"
)

// After that many seconds the server frees the key of a process that died in its turn.
const longestTurn = 30

// The server deletes no job, but overwrites one of the same id, so the notes' ids are used again.
var turnIDs = sync.Pool{New: func() any { return newID() }}

// takeTurn keeps other producers from sending a duplicate of this job until end is called.
func (s session) takeTurn(job NewJob) (end func(), _ error) {
	if s.backend != redis || job.unique == nil || comparedArgs(job) == nil {
		return func() {}, nil
	}
	own := turnIDs.Get()
	id := own.(string)
	request := keyedBy(note(job.key(), object{}), unfinished, noteKeys, longestTurn).Put("id", id)
	if err := s.awaitTurn(request, id); err != nil {
		return nil, err
	}
	return func() {
		// The job is in; failing now would invite a second one.
		if s.toTheEnd().cancelIfUnfinished(id) == nil {
			turnIDs.Put(own)
		}
	}, nil
}

func (s session) awaitTurn(request ex.Map, id string) error {
	for isStored := false; ; {
		var holder record
		var created bool
		// Notes can race too. Of those that are stored, only one keeps the key.
		err := s.patiently(func() (err error) {
			holder, created, err = s.pushOnce(request)
			return err
		})
		if err != nil || !created && holder.ID == id {
			return err
		}
		if !created && isStored {
			// A key from an earlier turn may still lead to this note, and hold another producer up.
			if err := s.cancelIfUnfinished(id); err != nil {
				return err
			}
		}
		if isStored = created; !created {
			time.Sleep(lockPoll)
		}
	}
}
