// This file takes the place of a generated project's transport where the SDK cannot be fetched.

package transport

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"
)

type plain struct{ url, token string }

func Connect(url, token string, _ time.Duration) (Server, error) { return plain{url, token}, nil }

func (p plain) send(ctx context.Context, method, path string, body []byte) (answer reply, err error) {
	request, _ := http.NewRequestWithContext(ctx, method, p.url+"/ojs"+path, bytes.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+p.token)
	response, err := http.DefaultClient.Do(request)
	if err == nil {
		defer response.Body.Close()
		answer.status = response.StatusCode
		answer.body, err = io.ReadAll(response.Body)
	}
	if err != nil {
		return answer, &Error{Message: "cannot reach the OJS server: " + err.Error()}
	}
	if answer.status >= 400 {
		return answer, &Error{answer.status, fmt.Sprintf("%d: %s", answer.status, answer.body)}
	}
	return answer, json.Unmarshal(answer.body, &answer)
}

func (p plain) do(ctx context.Context, method, path string, body []byte) error {
	_, err := p.send(ctx, method, "/v1"+path, body)
	return err
}

func (p plain) Manifest(ctx context.Context) (json.RawMessage, error) {
	answer, err := p.send(ctx, "GET", "/manifest", nil)
	return answer.body, err
}

func (p plain) Push(ctx context.Context, body []byte) (json.RawMessage, bool, error) {
	answer, err := p.send(ctx, "POST", "/v1/jobs", body)
	return answer.Job, answer.status == http.StatusCreated, err
}

func (p plain) PushBatch(ctx context.Context, body []byte) ([]json.RawMessage, error) {
	answer, err := p.send(ctx, "POST", "/v1/jobs/batch", body)
	return answer.Jobs, err
}

func (p plain) Job(ctx context.Context, id string) (json.RawMessage, error) {
	answer, err := p.send(ctx, "GET", "/v1/jobs/"+id, nil)
	return answer.Job, err
}

func (p plain) Crons(ctx context.Context) ([]json.RawMessage, error) {
	answer, err := p.send(ctx, "GET", "/v1/cron", nil)
	return answer.Crons, err
}

func (p plain) Cancel(ctx context.Context, id string) error {
	return p.do(ctx, "DELETE", "/jobs/"+id, nil)
}

func (p plain) Ack(ctx context.Context, body []byte) error {
	return p.do(ctx, "POST", "/workers/ack", body)
}

func (p plain) Nack(ctx context.Context, body []byte) error {
	return p.do(ctx, "POST", "/workers/nack", body)
}

func (p plain) Hold(ctx context.Context, id string, lease time.Duration) error {
	const body = `{"worker_id":"plain","active_jobs":[%q],"visibility_timeout_ms":%d}`
	return p.do(ctx, "POST", "/workers/heartbeat", fmt.Appendf(nil, body, id, lease.Milliseconds()))
}

func (p plain) RegisterCron(ctx context.Context, body []byte) error {
	return p.do(ctx, "POST", "/cron", body)
}

func (p plain) UnregisterCron(ctx context.Context, name string) error {
	return p.do(ctx, "DELETE", "/cron/"+name, nil)
}

func (p plain) CreateWorkflow(ctx context.Context, body []byte) error {
	return p.do(ctx, "POST", "/workflows", body)
}

// Serve sends no heartbeats, so it asks for a long lease.
func (p plain) Serve(ctx context.Context, limits map[string]int, process func(json.RawMessage)) {
	var running sync.WaitGroup
	var claimed sync.Map
	slots := map[string]chan bool{}
	for queue, limit := range limits {
		slots[queue] = make(chan bool, limit)
	}
	for ; ctx.Err() == nil; time.Sleep(30 * time.Millisecond) {
		for queue, taken := range slots {
			if len(taken) == cap(taken) {
				continue
			}
			body := fmt.Appendf(nil, `{"queues":[%q],"count":%d,"visibility_timeout_ms":600000}`, queue, cap(taken)-len(taken))
			answer, _ := p.send(context.Background(), "POST", "/v1/workers/fetch", body)
			for _, job := range answer.Jobs {
				var fields struct{ ID string }
				_ = json.Unmarshal(job, &fields)
				if _, here := claimed.LoadOrStore(fields.ID, true); here {
					continue
				}
				taken <- true
				running.Add(1)
				go func() {
					defer running.Done()
					process(job)
					claimed.Delete(fields.ID)
					<-taken
				}()
			}
		}
	}
	running.Wait()
}
