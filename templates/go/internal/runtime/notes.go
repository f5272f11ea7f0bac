package runtime

// Facts and locks that the steps of a workflow share, kept on the server as unique jobs.

import (
	"errors"
	"sync"
	"time"

	"app/internal/ex"
)

// A lock that has had one holder for this long belongs to a process that died.
const abandoned = 20 * time.Second

const mostWrites = 20

var lockInThisProcess sync.Mutex

// settle returns the note under a key, which is this one if there was none.
func (s session) settle(key ex.List, note object) (ex.Map, error) {
	for range mostWrites {
		found, created, err := s.claim(key, allStates, note)
		// The Redis server can accept two notes that arrive together. Only one keeps the key.
		if created {
			err = s.cancelIfUnfinished(found.ID)
		}
		if !created || err != nil {
			return at[ex.Map](found.Meta.value, "note"), err
		}
	}
	return ex.Map{}, errors.New("this server keeps no unique key for a finished job, as workflows need")
}

func (s session) locked(key ex.List, action func() error) error {
	lockInThisProcess.Lock()
	defer lockInThisProcess.Unlock()
	var holder string
	var since time.Time
	for {
		found, created, err := s.claim(key, unfinished, object{})
		switch {
		case err != nil:
			return err
		case created:
			// If this fails, the lock is taken for abandoned.
			defer s.cancelIfUnfinished(found.ID)
			return action()
		case found.ID != holder:
			holder, since = found.ID, time.Now()
		case time.Since(since) > abandoned:
			if err := s.cancelIfUnfinished(holder); err != nil {
				return err
			}
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (s session) claim(key ex.List, states []string, note object) (found record, created bool, err error) {
	request := asMap(object{
		"type": "oban2ojs.note", "args": key, "meta": object{"note": note}, "options": object{"queue": "oban2ojs-notes"},
	})
	s.patient = true
	err = s.do(func() error {
		found, created, err = s.pushKeyed(request, []string{"type", "args"}, century, states)
		return err
	})
	return found, created && err == nil, err
}
