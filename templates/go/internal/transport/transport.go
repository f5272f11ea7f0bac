//go:build !nosdk

package transport

// Each correction to the SDK in this file and in queue.go names the defect it is for.

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	ojs "github.com/openjobspec/ojs-go-sdk"
)

const anyType = "any"

type sdk struct {
	url, token string
	network    *http.Client
	client     *ojs.Client
	queues     map[string]*queue
}

// reply holds whichever of these a server answered with.
type reply struct {
	status int
	body   json.RawMessage
	Job    json.RawMessage   `json:"job"`
	Jobs   []json.RawMessage `json:"jobs"`
	Error  struct {
		Message string `json:"message"`
	} `json:"error"`
}

// Connect returns the server at an address. It sends nothing.
func Connect(address, token string) (Server, error) {
	if _, err := url.Parse(address); err != nil {
		// The error would quote the URL, which can hold a password.
		return nil, errors.New("OJS_URL is not a URL")
	}
	pool := http.DefaultTransport.(*http.Transport).Clone()
	pool.MaxIdleConnsPerHost = pool.MaxIdleConns
	s := &sdk{url: address, token: token, network: &http.Client{Transport: pool, Timeout: 20 * time.Second}}
	var err error
	s.client, err = ojs.NewClient(address, ojs.WithAuthToken(token), ojs.WithHTTPClient(through(s.exchange)))
	return s, err
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// through makes a client whose requests are answered by a function that returns a JSON body.
func through(answer func(*http.Request) ([]byte, error)) *http.Client {
	return &http.Client{Transport: roundTripper(func(request *http.Request) (*http.Response, error) {
		body, err := answer(request)
		if err != nil {
			return nil, err
		}
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(body))}, nil
	})}
}

// send sends one of the SDK's requests, with this body in place of its own.
func (s *sdk) send(request *http.Request, body []byte) (reply, error) {
	outgoing, err := http.NewRequestWithContext(request.Context(), request.Method, request.URL.String(), bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	outgoing.Header = request.Header
	response, err := s.network.Do(outgoing)
	var answer reply
	if err == nil {
		defer response.Body.Close()
		answer.status = response.StatusCode
		answer.body, err = io.ReadAll(response.Body)
	}
	if err != nil {
		if located := new(url.Error); errors.As(err, &located) {
			err = located.Err
		}
		step := new(net.OpError)
		unconnected := errors.As(err, &step) && step.Op == "dial"
		return reply{}, &Error{Message: "cannot reach the OJS server: " + err.Error(), Unconnected: unconnected}
	}
	unreadable := json.Unmarshal(answer.body, &answer)
	if answer.status >= 400 {
		message := fmt.Sprintf("OJS API error %d: %s", answer.status, answer.Error.Message)
		return reply{}, &Error{Status: answer.status, Message: message, RetryAfter: retryAfter(response)}
	}
	if unreadable != nil && len(answer.body) > 0 {
		return reply{}, &Error{Status: http.StatusBadRequest, Message: "the reply from OJS_URL is not an OJS server's"}
	}
	return answer, nil
}

func retryAfter(response *http.Response) time.Duration {
	text := response.Header.Get("Retry-After")
	if moment, err := http.ParseTime(text); err == nil {
		return time.Until(moment)
	}
	seconds, _ := strconv.ParseUint(text, 10, 32)
	return time.Duration(seconds) * time.Second
}

// A call rides on the context of one of the SDK's requests.
type call struct {
	body  []byte
	reply reply
}

type callKey struct{}

// exchange corrects the SDK client's requests and replies.
//
// Defects in what it sends: it misspells `unique`, writes intervals that servers ignore, drops
// priority 0, escapes <, > and & in args, and words cron entries and workflows in a form that
// servers refuse. So the body is replaced.
//
// Defects in what it reads: it rounds integers above 2^53, hides the status that tells a
// duplicate from a new job, and fails on a result that is not an object. So the reply is kept as
// it came.
func (s *sdk) exchange(request *http.Request) (_ []byte, err error) {
	c := request.Context().Value(callKey{}).(*call)
	c.reply, err = s.send(request, c.body)
	return []byte("{}"), err
}

func perform[T any](ctx context.Context, body []byte, method func(context.Context) (T, error)) (reply, error) {
	c := &call{body: body}
	_, err := method(context.WithValue(ctx, callKey{}, c))
	if failure := new(Error); errors.As(err, &failure) {
		err = failure
	}
	return c.reply, err
}

func (s *sdk) Manifest(ctx context.Context) (json.RawMessage, error) {
	answer, err := perform(ctx, nil, s.client.Manifest)
	return answer.body, err
}

func (s *sdk) Health(ctx context.Context) error {
	_, err := perform(ctx, nil, s.client.Health)
	return err
}

func (s *sdk) Push(ctx context.Context, body []byte) (json.RawMessage, bool, error) {
	answer, err := perform(ctx, body, func(ctx context.Context) (*ojs.Job, error) {
		return s.client.Enqueue(ctx, anyType, nil)
	})
	return answer.Job, answer.status == http.StatusCreated, err
}

func (s *sdk) PushBatch(ctx context.Context, body []byte) ([]json.RawMessage, error) {
	answer, err := perform(ctx, body, func(ctx context.Context) ([]ojs.Job, error) {
		return s.client.EnqueueBatch(ctx, []ojs.JobRequest{{Type: anyType}})
	})
	return answer.Jobs, err
}

func (s *sdk) Job(ctx context.Context, id string) (json.RawMessage, error) {
	answer, err := perform(ctx, nil, func(ctx context.Context) (*ojs.Job, error) {
		return s.client.GetJob(ctx, id)
	})
	return answer.Job, err
}

func (s *sdk) Cancel(ctx context.Context, id string) error {
	_, err := perform(ctx, nil, func(ctx context.Context) (*ojs.Job, error) {
		return s.client.CancelJob(ctx, id)
	})
	return err
}

func (s *sdk) Crons(ctx context.Context, query string) (json.RawMessage, error) {
	// Defect: ListCronJobs takes no cursor.
	answer, err := s.direct(ctx, http.MethodGet, "cron?"+query, nil)
	return answer.body, err
}

func (s *sdk) RegisterCron(ctx context.Context, body []byte) error {
	_, err := perform(ctx, body, func(ctx context.Context) (*ojs.CronJob, error) {
		return s.client.RegisterCronJob(ctx, ojs.CronJobRequest{})
	})
	return err
}

func (s *sdk) UnregisterCron(ctx context.Context, name string) error {
	_, err := perform(ctx, nil, func(ctx context.Context) (any, error) {
		return nil, s.client.UnregisterCronJob(ctx, name)
	})
	return err
}

func (s *sdk) CreateWorkflow(ctx context.Context, body []byte) error {
	_, err := perform(ctx, body, func(ctx context.Context) (*ojs.Workflow, error) {
		return s.client.CreateWorkflow(ctx, ojs.Chain(ojs.Step{Type: anyType}))
	})
	return err
}

// Ack and Nack are sent directly. Defect: the SDK has no call for them, and its worker can neither
// cancel nor snooze, tries an ack once, and not at all during shutdown.
func (s *sdk) Ack(ctx context.Context, body []byte) error {
	_, err := s.direct(ctx, http.MethodPost, "workers/ack", body)
	return err
}

func (s *sdk) Nack(ctx context.Context, body []byte) error {
	_, err := s.direct(ctx, http.MethodPost, "workers/nack", body)
	return err
}

// direct makes a request that the SDK cannot.
func (s *sdk) direct(ctx context.Context, method, endpoint string, body []byte) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, s.url+"/ojs/v1/"+endpoint, nil)
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("Content-Type", "application/openjobspec+json")
	if s.token != "" {
		request.Header.Set("Authorization", "Bearer "+s.token)
	}
	return s.send(request, body)
}
