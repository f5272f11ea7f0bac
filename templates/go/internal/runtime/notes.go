package runtime

// Facts and locks that processes share, kept on the server as unique jobs.

import (
	"errors"
	"sync"
	"time"

	"app/internal/ex"
)

const (
	lockPoll = 20 * time.Millisecond
	// A lock that is seen with one holder this often belongs to a process that died.
	abandonedPolls = 1000
	mostWrites     = 20
)

var lockInThisProcess sync.Mutex

// settle returns what the note under this one's key says, which is this one if there was none.
func (s session) settle(request ex.Map) (ex.Map, error) {
	for range mostWrites {
		found, created, err := s.push(keyed(request, allStates))
		// The Redis server can accept two notes that arrive together. Only one keeps the key.
		if created && found.Queue != marksQueue {
			err = s.cancelIfUnfinished(found.ID)
		}
		if !created || err != nil {
			return found.facts(), err
		}
		request = request.Delete("id")
	}
	return ex.Map{}, errors.New("this server keeps no unique key for a finished job, as notes need")
}

func (s session) locked(key ex.List, action func() error) error {
	lockInThisProcess.Lock()
	defer lockInThisProcess.Unlock()
	holder, polls := "", 0
	// Polls are counted, not time, since an outage holds up the holder too.
	for ; ; polls++ {
		found, created, err := s.push(keyed(note(key, object{}), unfinished))
		switch {
		case err != nil:
			return err
		case created:
			// If this fails, the lock is taken for abandoned.
			defer s.toTheEnd().cancelIfUnfinished(found.ID)
			return action()
		case found.ID != holder:
			holder, polls = found.ID, 0
		case polls > abandonedPolls:
			if err := s.cancelIfUnfinished(holder); err != nil {
				return err
			}
		}
		time.Sleep(lockPoll)
	}
}
