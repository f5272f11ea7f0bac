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
	// Push returns the new job and true, or the holder of its unique key and false.
	Push(ctx context.Context, body []byte) (json.RawMessage, bool, error)
	PushBatch(ctx context.Context, body []byte) ([]json.RawMessage, error)
	Job(ctx context.Context, id string) (json.RawMessage, error)
	Cancel(ctx context.Context, id string) error
	Ack(ctx context.Context, body []byte) error
	Nack(ctx context.Context, body []byte) error
	// Hold sets the lease of a fetched job, which comes back unchanged when that runs out.
	Hold(ctx context.Context, id string, lease time.Duration) error
	Crons(ctx context.Context) ([]json.RawMessage, error)
	RegisterCron(ctx context.Context, body []byte) error
	UnregisterCron(ctx context.Context, name string) error
	CreateWorkflow(ctx context.Context, body []byte) error
	// Serve calls process for each job of these queues, up to the queue's limit at once.
	// When ctx is done it stops fetching, and returns once every call has.
	Serve(ctx context.Context, limits map[string]int, process func(job json.RawMessage))
}

// Error is a failed request. Status is 0 if no answer came.
type Error struct {
	Status  int
	Message string
}

func (e *Error) Error() string { return e.Message }

// Status returns the HTTP status of a failed request, and -1 for any other error.
func Status(err error) int {
	var failure *Error
	if errors.As(err, &failure) {
		return failure.Status
	}
	return -1
}

// IsOutage reports whether the same request may succeed later.
func IsOutage(err error) bool {
	status := Status(err)
	return status == 0 || status == http.StatusTooManyRequests || status >= 500 && status != http.StatusNotImplemented
}

// reply holds whichever of these a server answered with.
type reply struct {
	status int
	body   json.RawMessage
	Job    json.RawMessage   `json:"job"`
	Jobs   []json.RawMessage `json:"jobs"`
	Crons  []json.RawMessage `json:"crons"`
	Error  struct {
		Message string `json:"message"`
	} `json:"error"`
}
