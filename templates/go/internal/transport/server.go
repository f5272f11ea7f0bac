// Package transport is the connection to the OJS server, and the only importer of the SDK.
// With -tags nosdk it builds without the SDK and cannot connect.
package transport

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"
)

// Server is what the runtime needs of an OJS server. Bodies and jobs are JSON.
type Server interface {
	Manifest(ctx context.Context) (json.RawMessage, error)
	Health(ctx context.Context) error
	// Push returns the new job and true, or the holder of its unique key and false.
	Push(ctx context.Context, body []byte) (json.RawMessage, bool, error)
	PushBatch(ctx context.Context, body []byte) ([]json.RawMessage, error)
	Job(ctx context.Context, id string) (json.RawMessage, error)
	Cancel(ctx context.Context, id string) error
	Ack(ctx context.Context, body []byte) error
	Nack(ctx context.Context, body []byte) error
	// Hold sets the lease of jobs of a served queue, and sends no more heartbeats for them.
	Hold(ctx context.Context, queue string, ids []string, lease time.Duration) (json.RawMessage, error)
	// Crons returns one page of the cron entries.
	Crons(ctx context.Context, query string) (json.RawMessage, error)
	RegisterCron(ctx context.Context, body []byte) error
	UnregisterCron(ctx context.Context, name string) error
	CreateWorkflow(ctx context.Context, body []byte) error
	// Serve calls process for each job of these queues, up to the queue's limit at once.
	// When ctx is done it stops fetching, and returns once every call has.
	Serve(ctx context.Context, queues map[string]Served, process func(job json.RawMessage))
}

// Served says how a worker process serves one queue.
type Served struct {
	Limit int
	Lease time.Duration
}

// Error is a failed request. Status is 0 if no answer came.
type Error struct {
	Status      int
	Message     string
	RetryAfter  time.Duration
	Unconnected bool // nothing was sent
}

func (e *Error) Error() string { return e.Message }

// Failure returns the failed request behind an error. For any other error, its Status is -1.
func Failure(err error) *Error {
	failure := &Error{Status: -1}
	errors.As(err, &failure)
	return failure
}

// Status is short for Failure(err).Status.
func Status(err error) int { return Failure(err).Status }

// IsOutage reports whether the same request may succeed later.
func (e *Error) IsOutage() bool {
	return e.Status == 0 || e.Status == http.StatusRequestTimeout || e.Status == http.StatusTooManyRequests ||
		e.Status > http.StatusNotImplemented
}

// IsDoubtful reports whether servers also give this answer while their database is away.
func (e *Error) IsDoubtful() bool {
	return e.Status == http.StatusNotFound || e.Status == http.StatusInternalServerError
}

// MayHaveLanded reports whether the server may have acted on the request all the same.
func (e *Error) MayHaveLanded() bool {
	return !e.Unconnected && e.Status != http.StatusTooManyRequests && (e.IsOutage() || e.IsDoubtful())
}
