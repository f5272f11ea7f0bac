// Runs each kind of job, and says whether its goroutine ends once it has timed out.
package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"jobs/internal/registry"
	"jobs/internal/runtime"
)

func main() {
	for _, kind := range os.Args[1:] {
		jobType, ended := *registry.Project.JobType("endless"), make(chan bool)
		perform := jobType.Perform
		jobType.Perform = func(job *runtime.Job) any {
			defer close(ended)
			return perform(job)
		}
		args := map[string]any{"kind": kind, "n": 1_000_000_000_000}
		outcome := runtime.Run(context.Background(), &jobType, args, 1)
		select {
		case <-ended:
			fmt.Println(kind, outcome.ErrorType)
		case <-time.After(5 * time.Second):
			fmt.Println(kind, "still runs")
		}
	}
}
