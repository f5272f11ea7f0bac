// The benchmark's yardstick: the SDK's worker with nothing around it.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	ojs "github.com/openjobspec/ojs-go-sdk"
)

func main() {
	limit, _ := strconv.Atoi(os.Args[1])
	// A full worker sleeps for one poll, so the default of a second would be too easy to beat.
	worker := ojs.NewWorker(os.Getenv("OJS_URL"),
		ojs.WithQueues("bench"), ojs.WithConcurrency(limit), ojs.WithPollInterval(time.Millisecond))
	worker.Register("bench.job", func(job ojs.JobContext) error {
		fmt.Printf("<%v>\n", job.Job.Args["n"])
		return nil
	})
	log.Fatal(worker.Start(context.Background()))
}
