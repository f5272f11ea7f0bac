package runtime

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"app/internal/transport"
)

const (
	shortestLease = 15 * time.Second
	// Long enough for a server to restart or fail over. A dead worker's jobs wait as long.
	defaultLeaseSeconds = "300"
)

func lease() (time.Duration, error) {
	count, _ := strconv.Atoi(cmp.Or(os.Getenv("OJS_LEASE_SECONDS"), defaultLeaseSeconds))
	if seconds(count) < shortestLease {
		return 0, errors.New("OJS_LEASE_SECONDS must be a whole number, 15 or more")
	}
	return seconds(count), nil
}

var connect = sync.OnceValues(func() (transport.Server, error) {
	url := os.Getenv("OJS_URL")
	if !strings.HasPrefix(url, "http://") && !strings.HasPrefix(url, "https://") {
		return nil, errors.New("set OJS_URL to the server's address, like http://localhost:8080")
	}
	token := strings.TrimSpace(os.Getenv("OJS_TOKEN"))
	if strings.ContainsFunc(token, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, errors.New("OJS_TOKEN holds a character that a header cannot")
	}
	return transport.Connect(strings.TrimRight(url, "/"), token)
})

// A session is the server as one caller uses it.
type session struct {
	transport.Server
	ctx     context.Context
	backend string // what the server stores its jobs in, if it says
	isBrief bool   // it gives up during an outage, even in a worker process
}

// open refuses a server that would run jobs wrongly.
func open(ctx context.Context) (s session, err error) {
	s.ctx = ctx
	if s.Server, err = connect(); err == nil {
		s.backend, err = s.findBackend()
	}
	return s, err
}

// openToChange is open for a caller that goes on to change something on the server.
func openToChange(ctx context.Context) (session, error) {
	if running := scopeOf(ctx); running != nil {
		running.changedJobs.Store(true)
	}
	return open(ctx)
}

// toTheEnd is for requests that must not stop halfway, though their caller has given up.
func (s session) toTheEnd() session {
	s.ctx = context.WithoutCancel(s.ctx)
	return s
}

// sleep returns false if ctx ended it.
func sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}
