// Runs a job of the generated project for each line of its input, as run does.
package main

import (
	"bufio"
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/big"
	"os"
	"reflect"
	"strings"

	"jobs/internal/ex"
	"jobs/internal/registry"
	"jobs/internal/runtime"
)

type object = map[string]any

func terms(items []any) []any {
	made := []any{}
	for _, item := range items {
		made = append(made, term(item))
	}
	return made
}

func term(value any) any {
	switch value := value.(type) {
	case nil:
		return object{"atom": "nil"}
	case bool, ex.Atom:
		return object{"atom": fmt.Sprint(value)}
	case int, *big.Int:
		return object{"integer": fmt.Sprint(value)}
	case float64:
		return object{"float": fmt.Sprint(value)}
	case string:
		return object{"binary": hex.EncodeToString([]byte(value))}
	case []any:
		return terms(value)
	case ex.Map:
		pairs := []any{}
		for key, item := range value.All() {
			pairs = append(pairs, []any{term(key), term(item)})
		}
		return object{"map": pairs}
	}
	if elements, ok := ex.Elements(value); ok {
		return object{"tuple": terms(elements)}
	}
	if reflect.TypeOf(value).Kind() == reflect.Func {
		return object{"other": "Function"}
	}
	return object{"other": fmt.Sprintf("%#v", value)}
}

func job(enqueued *runtime.Job) object {
	text, err := ex.ToJSON(enqueued.Request())
	check(err)
	var request struct {
		Type    string
		Args    []json.RawMessage
		Meta    json.RawMessage
		Options object
	}
	check(json.Unmarshal([]byte(text), &request))
	return object{
		"type": request.Type, "args": request.Args[0], "meta": request.Meta,
		"queue": request.Options["queue"], "at": request.Options["delay_until"],
	}
}

// watchedCalls runs another job type than the one that its Calls were made for.
type watchedCalls struct {
	runtime.Calls
	jobType *runtime.JobType
}

func (w watchedCalls) Run(ctx context.Context, id, row any, run func(*runtime.JobType) runtime.Outcome) runtime.Outcome {
	return w.Calls.Run(ctx, id, row, func(*runtime.JobType) runtime.Outcome { return run(w.jobType) })
}

func perform(jobType runtime.JobType, args any, attempt int) object {
	var returned any
	handler := jobType.Perform
	jobType.Perform = func(job *runtime.Job) any {
		returned = handler(job)
		return returned
	}
	if jobType.Calls != nil {
		jobType.Calls = watchedCalls{jobType.Calls, &jobType}
	}
	outcome := runtime.Run(context.Background(), &jobType, args, attempt)
	var jobs []object
	for _, enqueued := range outcome.Enqueued {
		jobs = append(jobs, job(enqueued))
	}
	reply := object{"jobs": jobs, "trace": outcome.Reason + "\n" + outcome.Stack[:min(len(outcome.Stack), 1200)]}
	raised, isRaised := outcome.Cause().(*ex.Raised)
	switch {
	case outcome.Kind == runtime.NotPorted:
		reply["stopped"] = "not ported: " + strings.TrimPrefix(outcome.Reason, "not ported: ")
	case isRaised:
		reply["kind"], reply["raised"] = raised.Kind, term(ex.Normalize(raised.Value))
		reply["message"] = strings.TrimPrefix(outcome.Reason, "("+outcome.ErrorType+") ")
	case outcome.Cause() != nil || outcome.WasStopped():
		reply["stopped"] = outcome.Reason
	default:
		reply["returned"], reply["trace"] = term(ex.Normalize(returned)), ""
	}
	return reply
}

func send(reply object) {
	text, err := json.Marshal(reply)
	check(err)
	fmt.Printf("\n\x1ereply %s\n", text)
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func main() {
	send(object{})
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 1<<26)
	for lines.Scan() {
		var request struct {
			Type    string
			Args    json.RawMessage
			Attempt int
		}
		check(json.Unmarshal(lines.Bytes(), &request))
		args, err := ex.FromJSON(request.Args)
		check(err)
		send(perform(*registry.Project.JobType(request.Type), args, request.Attempt))
	}
}
