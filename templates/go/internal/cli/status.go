package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"app/internal/runtime"
)

type statusRow struct {
	Type       string   `json:"type"`
	Ready      bool     `json:"ready"`
	WaitsFor   []string `json:"waits_for"`
	Runs       string   `json:"runs"`
	Translated []string `json:"translated"`
	Written    []string `json:"written"`
	InElixir   []string `json:"in_elixir"`
	Whole      []string `json:"whole"`
}

type nextPort struct {
	Port     string `json:"port"`
	Frees    int    `json:"frees"`
	NeededBy int    `json:"needed_by"`
}

func status(project *runtime.Project, arguments []string) error {
	var flags flag.FlagSet
	format := flags.String("format", "text", "")
	if _, err := parse(&flags, arguments, 0); err != nil {
		return err
	} else if *format != "text" && *format != "json" {
		return errors.New("--format is text or json")
	}
	rows, ports := []statusRow{}, map[string]nextPort{}
	for _, jobType := range project.JobTypes {
		standing := jobType.Standing()
		rows = append(rows, rowOf(jobType.Policy.Type, standing))
		for _, port := range standing.Needs.Stubs {
			counts := nextPort{port, ports[port].Frees, ports[port].NeededBy + 1}
			if len(standing.Needs.Left()) == 1 {
				counts.Frees++
			}
			ports[port] = counts
		}
	}
	slices.SortFunc(rows, func(a, b statusRow) int { return strings.Compare(a.Type, b.Type) })
	if *format == "json" {
		return json.NewEncoder(os.Stdout).Encode(map[string]any{"job_types": rows, "next_port": best(ports)})
	}
	printStatus(rows, best(ports))
	return nil
}

func rowOf(name string, standing runtime.Standing) statusRow {
	list := func(items []string) []string { return append([]string{}, items...) }
	ready, runs := len(standing.WaitsFor) == 0, "alone"
	if !ready {
		runs = "blocked"
	} else if len(standing.InElixir)+len(standing.Whole) > 0 {
		runs = "with_elixir"
	}
	return statusRow{
		name, ready, list(standing.WaitsFor), runs,
		list(standing.Needs.Translated), list(standing.Needs.Written), list(standing.InElixir), list(standing.Whole),
	}
}

// best is the port that frees the most job types, and of those the one that most of them need.
func best(ports map[string]nextPort) *nextPort {
	if len(ports) == 0 {
		return nil
	}
	found := slices.MinFunc(slices.Collect(maps.Values(ports)), func(a, b nextPort) int {
		return cmp.Or(b.Frees-a.Frees, b.NeededBy-a.NeededBy, strings.Compare(a.Port, b.Port))
	})
	return &found
}

func printStatus(rows []statusRow, next *nextPort) {
	ready := 0
	for _, row := range rows {
		if row.Ready {
			ready++
			fmt.Printf("%s: ready\n", row.Type)
		} else {
			fmt.Printf("%s: waits for\n    %s\n", row.Type, strings.Join(row.WaitsFor, "\n    "))
		}
		for _, why := range row.Whole {
			fmt.Println("  runs whole in Elixir, since", why)
		}
		for i, items := range [][]string{row.Translated, row.Written, row.InElixir} {
			if len(items) > 0 {
				fmt.Printf("  %s: %s\n", []string{"translated", "written", "in Elixir"}[i], strings.Join(items, ", "))
			}
		}
	}
	if next != nil {
		fmt.Printf("write %s next: it frees %d of the %d that need it\n", next.Port, next.Frees, next.NeededBy)
	}
	fmt.Printf("%d of %d job types can run\n", ready, len(rows))
}
