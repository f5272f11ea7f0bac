package calls

// run --compare: how a written port's answer differs from the application's.

import (
	"fmt"
	"slices"
	"strings"

	"app/internal/ex"
)

const mostListed = 20

// A date, a decimal or a stream reads better whole.
var comparedWhole = strings.Fields("Date DateTime Decimal MapSet NaiveDateTime Stream Time")

// answerOf gives what a call returned or raised, as one value, and the failure to raise again.
func answerOf(call func() any) (any, *ex.Raised) {
	value, failure := ex.TryValue(call)
	if failure != nil {
		return ex.Tuple{ex.Atom("raised"), failure.Kind, failure.Value}, failure
	}
	return value, nil
}

func itemsOf(value any) ([]any, bool) {
	if items, ok := value.(ex.List); ok {
		return items, true
	}
	return ex.Elements(value)
}

// isData is false for what holds a closure or a stream, which comparing would run twice.
func isData(value any) bool {
	if fields, ok := value.(ex.Map); ok {
		for _, item := range fields.All() {
			if !isData(item) {
				return false
			}
		}
		return true
	} else if items, ok := itemsOf(value); ok {
		return !slices.ContainsFunc(items, func(item any) bool { return !isData(item) })
	}
	_, isHandle := value.(ex.Handle)
	return !isHandle && !ex.IsFunction(value)
}

func differences(written, elixirs any) []string {
	found := appendDifferences([]string{}, "value", written, elixirs)
	if more := len(found) - mostListed; more > 0 {
		return append(found[:mostListed], fmt.Sprintf("and %d more", more))
	}
	return found
}

func appendDifferences(found []string, path string, ours, theirs any) []string {
	ourItems, _ := itemsOf(ours)
	theirItems, _ := itemsOf(theirs)
	switch {
	case isOpen(ours) && isOpen(theirs):
		found = appendExtra(found, path+": only Elixir has ", theirs.(ex.Map), ours)
		found = appendExtra(found, path+": only the port has ", ours.(ex.Map), theirs)
		for key, item := range ours.(ex.Map).All() {
			if other, ok := theirs.(ex.Map).Get(key); ok {
				found = appendDifferences(found, path+"["+ex.Inspect(key)+"]", item, other)
			}
		}
	case len(ourItems) > 0 && len(ourItems) == len(theirItems) && ex.IsList(ours) == ex.IsList(theirs):
		for place, item := range ourItems {
			found = appendDifferences(found, fmt.Sprintf("%s[%d]", path, place), item, theirItems[place])
		}
	case !isData(ours) || !isData(theirs):
		found = append(found, path+": a function or a stream, which cannot be compared")
	case !ex.Same(ours, theirs):
		found = append(found, fmt.Sprintf("%s: the port gave %s, and Elixir %s", path, ex.Inspect(ours), ex.Inspect(theirs)))
	}
	return found
}

func isOpen(value any) bool {
	return ex.IsMap(value) && !slices.Contains(comparedWhole, ex.StructName(value))
}

func appendExtra(found []string, opening string, one ex.Map, other any) []string {
	var extra []string
	for key := range one.All() {
		if !ex.HasKey(other, key) {
			extra = append(extra, ex.Inspect(key))
		}
	}
	if slices.Sort(extra); extra == nil {
		return found
	}
	return append(found, opening+strings.Join(extra, ", "))
}
