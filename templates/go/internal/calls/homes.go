package calls

// Decides what of a job type runs here and what in the application.

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"app/internal/runtime"
)

//go:embed workers.json
var workersJSON []byte

// facts are what the conversion found out about one worker.
type facts struct {
	Entries  []string          // what Elixir calls to run it whole: perform, then any timeout
	HasHoles bool              `json:"has_holes"`
	Whole    map[string]string // the ports that only the worker's own Elixir can call, and why
	Shared   []struct {
		State string
		Ports []string
	}
}

var allFacts = sync.OnceValue(func() (all map[string]facts) {
	if err := json.Unmarshal(workersJSON, &all); err != nil {
		panic(err)
	}
	return all
})

func partsOf(needs runtime.Needs) []string {
	return slices.Concat(needs.Stubs, slices.Sorted(maps.Keys(needs.Settings)))
}

// names lists what the application may be asked for: nothing, for a job type that runs alone.
func (f facts) names(needs runtime.Needs) []string {
	if parts := partsOf(needs); len(parts) > 0 || len(needs.Holes) > 0 && f.HasHoles {
		return append(parts, f.Entries...)
	}
	return nil
}

// standing takes the application's answer about names.
func (f facts) standing(needs runtime.Needs, obstacles map[string]string) runtime.Standing {
	found := runtime.Standing{Needs: needs, InElixir: partsOf(needs)}
	var whole, refusals []string
	for _, name := range found.InElixir {
		if why := cmp.Or(f.Whole[name], obstacles[name]); why != "" {
			whole, refusals = append(whole, name+" "+why), append(refusals, name+", which "+why)
		}
	}
	for _, hole := range needs.Holes {
		if f.HasHoles {
			whole = append(whole, hole+" is not translated")
		}
	}
	if whole != nil && len(f.Entries) > 0 {
		found.WaitsFor, found.Whole = notOffered(f.Entries, obstacles), whole
		return found
	}
	for _, name := range needs.Bypassed {
		refusals = append(refusals, name+", which Elixir answers only where it is called through the package app")
	}
	splits := slices.Collect(maps.Keys(f.splits(needs)))
	found.WaitsFor = slices.Concat(needs.Holes, needs.Unfinished, notOffered(found.InElixir, obstacles), refusals, splits)
	slices.Sort(found.WaitsFor)
	return found
}

func notOffered(wanted []string, obstacles map[string]string) (found []string) {
	for _, name := range wanted {
		if why, isObstacle := obstacles[name]; isObstacle && why == "" {
			found = append(found, name+", which the application does not offer; convert and deploy its bridge")
		}
	}
	return found
}

// splits names the state that would span two homes, with the written ports that take part in it.
func (f facts) splits(needs runtime.Needs) map[string][]string {
	found := map[string][]string{}
	for _, shared := range f.Shared {
		written, left := among(shared.Ports, needs.Written), among(shared.Ports, needs.Stubs)
		verb := "share"
		if len(left) == 1 {
			verb = "shares"
		}
		if len(written) > 0 && len(left) > 0 {
			found[fmt.Sprintf("%s, which %s %s with the written %s", strings.Join(left, ", "), verb, shared.State, written[0])] = written
		}
	}
	return found
}

func among(ports, others []string) []string {
	return slices.DeleteFunc(slices.Clone(ports), func(port string) bool { return !slices.Contains(others, port) })
}
