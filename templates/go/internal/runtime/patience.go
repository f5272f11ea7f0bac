package runtime

// Making a request through an outage, and telling a server's true answers from its faults.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"sync/atomic"
	"time"

	"app/internal/ex"
	"app/internal/transport"
)

const (
	redis, postgres             = "redis", "postgres"
	shortestPause, longestPause = 25 * time.Millisecond, 2 * time.Second
	callersPatience             = 15 * time.Second
	// How often a healthy server must answer 404 or 500 to be believed.
	callersDoubts, workersDoubts = 8, 60
	never                        = math.MaxInt
	// How many quick 404s show that a thing is missing. For one that was seen, no number of them does.
	atAGlance, surely, onceSeen = 1, 8, never
)

// waitsForEver is set in a worker process, where giving up would spend an attempt or repeat a job.
var waitsForEver atomic.Bool

// patiently makes a request that is safe to repeat, until the server gives an answer to believe.
func (s session) patiently(request func() error) error {
	return s.repeat(request, usualDoubts(), never)
}

// ifThere is patiently for a request about something that may be missing.
func (s session) ifThere(missing int, request func() error) (found bool, _ error) {
	err := s.repeat(request, usualDoubts(), missing)
	return err == nil, unless(http.StatusNotFound, err)
}

// unless drops an error that has this status.
func unless(status int, err error) error {
	if transport.Status(err) == status {
		return nil
	}
	return err
}

func usualDoubts() int {
	if waitsForEver.Load() {
		return workersDoubts
	}
	return callersDoubts
}

func (s session) repeat(request func() error, doubts, missing int) error {
	pause, giveUpAt := shortestPause, time.Now().Add(callersPatience)
	for ; ; pause = min(pause*2, longestPause) {
		err := request()
		failure, isCaller := transport.Failure(err), s.isBrief || !waitsForEver.Load()
		if isCaller && failure.Unconnected || !failure.IsOutage() && !failure.IsDoubtful() {
			return err
		}
		if failure.IsDoubtful() && doubts != never && s.isHealthy() {
			if failure.Status == http.StatusNotFound && missing != onceSeen && s.findsWitness() {
				missing, pause = missing-1, shortestPause
			} else {
				doubts--
			}
			if doubts == 0 || missing == 0 {
				return err
			}
		}
		wait := max(pause, failure.RetryAfter)
		if isCaller && time.Until(giveUpAt) < wait {
			// Not as a 404, which a caller would take at its word.
			return &transport.Error{Status: http.StatusServiceUnavailable, Message: err.Error(), RetryAfter: failure.RetryAfter}
		}
		if pause < longestPause && longestPause <= pause*2 {
			slog.Warn("waiting for the server", "error", err)
		}
		if !sleep(s.ctx, wait) {
			return fmt.Errorf("%w: %v", context.Cause(s.ctx), err)
		}
	}
}

func (s session) isHealthy() bool {
	err := s.Health(s.ctx)
	return err == nil || transport.Status(err) == http.StatusNotFound && !s.isTriedServer()
}

type witnessKey struct{}

// witnessedBy names a job that is on the server. No quick 404 is believed while that one gets a 404 too.
func (s session) witnessedBy(id string) session {
	s.ctx = context.WithValue(s.ctx, witnessKey{}, id)
	return s
}

func (s session) findsWitness() bool {
	id, ok := s.ctx.Value(witnessKey{}).(string)
	if !ok {
		return true
	}
	_, err := s.Job(s.ctx, id)
	return err == nil
}

func (s session) isTriedServer() bool { return s.backend == redis || s.backend == postgres }

var knownBackend atomic.Pointer[string]

func (s session) findBackend() (string, error) {
	if known := knownBackend.Load(); known != nil {
		return *known, nil
	}
	var manifest term
	err := s.repeat(func() error {
		body, err := s.Manifest(s.ctx)
		if err != nil {
			return err
		}
		return json.Unmarshal(body, &manifest)
	}, never, never)
	if err != nil {
		return "", err
	}
	implementation := at[ex.Map](manifest.value, "implementation")
	backend := at[string](implementation, "backend")
	if backend == "memory" || at[string](implementation, "name") == "ojs-backend-lite" {
		return "", errors.New("the lite server runs cancelled and discarded jobs; use another")
	}
	for _, need := range []string{"delayed_jobs", "unique_jobs"} {
		if at[any](manifest.value, "capabilities", need) == false {
			return "", errors.New("this server's manifest says that it has no " + need)
		}
	}
	knownBackend.Store(&backend)
	return backend, nil
}
