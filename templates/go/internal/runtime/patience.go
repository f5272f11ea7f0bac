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
	// How often a sound server must answer 404 or 500 to be believed.
	callersDoubts, workersDoubts = 8, 60
	// How often it must answer 404 before a thing that may well be missing is.
	surely, atAGlance = 8, 1
	never             = math.MaxInt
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
		failure, isCaller := transport.Failure(err), !waitsForEver.Load()
		if isCaller && failure.Unconnected || !failure.IsOutage() && !failure.IsDoubtful() {
			return err
		}
		if failure.IsDoubtful() && doubts != never && s.isSound() {
			if failure.Status == http.StatusNotFound && missing != never {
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

// isSound reports whether the server reaches its database, and finds the job that is known to be there.
func (s session) isSound() bool {
	if err := s.Health(s.ctx); err != nil && (transport.Status(err) != http.StatusNotFound || s.isTriedServer()) {
		return false
	}
	if running := scopeOf(s.ctx); running != nil && running.job.record.ID != "" {
		_, err := s.Job(s.ctx, running.job.record.ID)
		return err == nil
	}
	return true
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
