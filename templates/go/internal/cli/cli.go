// Package cli is the project's command line.
package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"app/internal/ex"
	"app/internal/runtime"
)

const usage = `Commands:
  worker [--queue NAME]...             run the jobs that are ready, until SIGTERM;
                                       --queue serves only that queue, even if it is paused
  cron [--remove NAME]...              register the schedules whose jobs are ready; --remove deletes
                                       one that was handed over and has left the crontab
  enqueue TYPE JSON [--delay SECONDS]  enqueue one job with its policy
  run TYPE JSON [--attempt N]          run one handler here, with no server;
                [--compare]            --compare also asks Elixir for each written read-only port
  status [--format text|json]          show what each job type still waits for

If the application has several Oban instances, enqueue and run take --instance NAME.
The server's address comes from OJS_URL, and its token from OJS_TOKEN.
OJS_CALLS_ADDRESS and OJS_CALLS_TOKEN name the Elixir application that answers for ports.
`

var errRefusedEntry = errors.New("some schedules were not registered")

// Main runs a command and returns the exit status.
func Main(project *runtime.Project, arguments []string) int {
	commands := map[string]func(*runtime.Project, []string) error{
		"worker": worker, "cron": cron, "enqueue": enqueue, "run": run, "status": status,
	}
	var err error
	switch {
	case len(arguments) == 0:
		err = fmt.Errorf("name a command\n%s", usage)
	case slices.Contains([]string{"-h", "--help", "help"}, arguments[0]):
		err = flag.ErrHelp
	case commands[arguments[0]] == nil:
		err = fmt.Errorf("there is no command %s\n%s", arguments[0], usage)
	default:
		err = commands[arguments[0]](project, arguments[1:])
	}
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Print(usage)
	case errors.Is(err, errRefusedEntry):
		return 1
	case err != nil:
		fmt.Fprintln(os.Stderr, "error:", err)
		return 2
	}
	return 0
}

// parse reads flags wherever they stand, and returns at most `most` other arguments.
func parse(flags *flag.FlagSet, arguments []string, most int) (others []string, err error) {
	flags.SetOutput(io.Discard)
	for {
		if err := flags.Parse(arguments); err != nil || flags.NArg() == 0 {
			return others, err
		}
		if len(others) == most {
			return nil, fmt.Errorf("unexpected argument %s", flags.Arg(0))
		}
		others, arguments = append(others, flags.Arg(0)), flags.Args()[1:]
	}
}

func parseJob(project *runtime.Project, flags *flag.FlagSet, arguments []string) (*runtime.JobType, any, error) {
	given, err := parse(flags, arguments, 2)
	if err != nil {
		return nil, nil, err
	}
	if len(given) == 0 {
		return nil, nil, errors.New("name a job type; `status` lists them")
	}
	jobType := project.JobType(given[0])
	if jobType == nil {
		return nil, nil, fmt.Errorf("there is no job type %s; `status` lists them", given[0])
	}
	args, _ := ex.FromJSON([]byte(append(given, "{}")[1]))
	if !ex.IsMap(args) {
		return nil, nil, errors.New(`the args must be a JSON object, such as '{"id": 1}'`)
	}
	return jobType, args, nil
}

// instanceFlag adds --instance, which adds to the options.
func instanceFlag(project *runtime.Project, flags *flag.FlagSet, options *[]runtime.Option) {
	flags.Func("instance", "", func(name string) error {
		var names []string
		for _, instance := range project.Tables.Instances {
			names = append(names, instance.Name)
		}
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no instance %s, only %s", name, strings.Join(names, ", "))
		}
		*options = append(*options, runtime.WithInstance(name))
		return nil
	})
}

// listFlag adds a flag that may be given several times.
func listFlag(flags *flag.FlagSet, name string) *[]string {
	var values []string
	flags.Func(name, "", func(value string) error {
		values = append(values, value)
		return nil
	})
	return &values
}

func worker(project *runtime.Project, arguments []string) error {
	var flags flag.FlagSet
	only := listFlag(&flags, "queue")
	if _, err := parse(&flags, arguments, 0); err != nil {
		return err
	}
	limits := project.Limits(*only)
	if len(limits) == 0 {
		return errors.New("no queue starts in Oban's config; name one with --queue")
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	defer context.AfterFunc(ctx, func() {
		stop()
		slog.Info("stopping once running jobs have finished; a second signal stops at once")
	})()
	return runtime.Serve(ctx, project, limits)
}

func cron(project *runtime.Project, arguments []string) error {
	var flags flag.FlagSet
	remove := listFlag(&flags, "remove")
	if _, err := parse(&flags, arguments, 0); err != nil {
		return err
	}
	report, err := runtime.RegisterCron(context.Background(), project, *remove...)
	for _, name := range slices.Sorted(maps.Keys(report)) {
		fmt.Printf("%s: %s\n", name, report[name])
		if runtime.IsCronFault(report[name]) {
			err = errRefusedEntry
		}
	}
	return err
}

func enqueue(project *runtime.Project, arguments []string) error {
	var flags flag.FlagSet
	var options []runtime.Option
	instanceFlag(project, &flags, &options)
	flags.Func("delay", "", func(text string) error {
		delay, err := strconv.Atoi(text)
		options = append(options, runtime.WithOban("schedule_in", delay))
		return errors.Unwrap(err)
	})
	jobType, args, err := parseJob(project, &flags, arguments)
	if err != nil {
		return err
	}
	job, err := runtime.Insert(context.Background(), jobType.Policy.New(args, options...))
	if err == nil {
		fmt.Printf("{\"id\": %q, \"conflict\": %t}\n", job.ID, job.Conflict)
	}
	return err
}

func run(project *runtime.Project, arguments []string) error {
	var flags flag.FlagSet
	var options []runtime.Option
	instanceFlag(project, &flags, &options)
	attempt, compare := flags.Int("attempt", 1, ""), flags.Bool("compare", false, "")
	jobType, args, err := parseJob(project, &flags, arguments)
	if err != nil {
		return err
	}
	if *attempt < 1 {
		return errors.New("--attempt starts at 1")
	}
	ctx, compared := context.Background(), []runtime.Compared{}
	if *compare && jobType.Calls == nil {
		return errors.New("--compare needs OJS_CALLS_ADDRESS and OJS_CALLS_TOKEN, and a port")
	} else if *compare {
		ctx = runtime.Comparing(ctx, &compared)
	}
	outcome := runtime.Run(ctx, jobType, args, *attempt, options...)
	if outcome.Kind == runtime.Failed {
		fmt.Fprint(os.Stderr, outcome.Stack)
	}

	line := map[string]any{"outcome": outcome.Kind}
	if result, ok := outcome.Result(); ok {
		line["result"] = result
	}
	if outcome.Kind == runtime.Snoozed {
		line["seconds"] = outcome.Seconds
	}
	if outcome.Reason != "" {
		line["reason"] = strings.ToValidUTF8(outcome.Reason, "?")
	}
	if *compare {
		line["compared"] = printCompared(compared)
	}
	var enqueued []ex.Map
	for _, job := range outcome.Enqueued {
		enqueued = append(enqueued, job.Request())
	}
	if enqueued != nil {
		line["enqueued"] = enqueued
	}
	text, err := ex.ToJSON(ex.Normalize(line))
	if err == nil {
		// A handler's own output may not have ended its line.
		fmt.Printf("\n%s\n", text)
	}
	return err
}

func printCompared(calls []runtime.Compared) (rows []map[string]any) {
	for _, call := range calls {
		row, remarks := map[string]any{"port": call.Port, "args": call.Args}, call.Differences
		if call.Skipped != "" {
			row["skipped"] = call.Skipped
		} else {
			row["differences"] = remarks
		}
		if len(remarks) == 0 {
			remarks = []string{cmp.Or(call.Skipped, "the same")}
		}
		for _, remark := range remarks {
			fmt.Printf("%s with %s: %s\n", call.Port, call.Args, remark)
		}
		rows = append(rows, row)
	}
	return rows
}
