package ex

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Unchecked wraps a port's value where the Elixir really returned what Port would refuse.
type Unchecked struct{ Value any }

// Checked does to a value what Port does, for code that has called the port of this Elixir name itself.
func Checked(port string, returned any) any {
	return portsByLabel()[port].checked(returned)
}

var portsByLabel = sync.OnceValue(func() map[string]portDefinition {
	all := map[string]portDefinition{}
	for _, port := range definitions().Ports {
		all[port.Port] = port
	}
	return all
})

// checked normalizes a port's value. It stops the job at one that would fail to match without a
// word, and so take the wrong branch.
func (expected portDefinition) checked(returned any) any {
	value := Normalize(returned)
	if is[Unchecked](returned) {
		return value
	}
	port := expected.Port
	if err, ok := returned.(error); ok && !is[model](returned) && value != nil && expected.Errors != "" {
		if raised, ok := err.(*Raised); ok {
			panic(raised)
		}
		panic(failure("RuntimeError", "message", "the port "+port+" failed: "+err.Error()))
	}
	if is[Error](value) && expected.Errors == "raised" {
		panic(WrongValue("the port " + port + " returned an error, which a `!` function must raise"))
	}
	check := func(whole any) {
		for _, place := range expected.Places {
			for _, part := range place.parts(whole) {
				if fault := place.fault(part); fault != "" {
					panic(WrongValue("the port " + port + " returned " + fault))
				}
			}
		}
	}
	if len(expected.Places) > 0 && StructName(value) == "Stream" && !HasKey(value, Enumerable) {
		return NewStream(func(yield func(any) bool) {
			for item := range Iterate(value) {
				if check(List{item}); !yield(item) {
					return
				}
			}
		})
	}
	check(value)
	return value
}

func (p expectedPlace) parts(whole any) List {
	parts := List{whole}
	for _, step := range p.Path {
		var inner List
		for _, part := range parts {
			inner = append(inner, partsInside(part, step[0].(string), step[1].(string), int(step[2].(float64)))...)
		}
		parts = inner
	}
	return parts
}

func partsInside(value any, kind, name string, position int) List {
	found := Missing
	switch kind {
	case "each":
		items, _ := value.(List)
		return items
	case "element":
		if elements, _ := Elements(value); position < len(elements) && (name == "" || elements[0] == Atom(name)) {
			found = elements[position]
		}
	case "atom":
		found = Lookup(value, Atom(name))
	case "string":
		found = Lookup(value, name)
	}
	if found == Missing {
		return nil
	}
	return List{found}
}

// fault says what is wrong, and never quotes the value, which may be private.
func (p expectedPlace) fault(value any) string {
	wanted := "a map"
	if len(p.Structs) > 0 {
		wanted = "%" + strings.Join(slices.Sorted(maps.Keys(p.Structs)), "{} or %") + "{}"
	}
	has := func(name string) bool { return HasKey(value, name) || HasKey(value, Atom(name)) }
	hasAll := func(names []string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return !has(name) })
	}
	switch name := StructName(value); {
	case name != "":
		for _, field := range p.Structs[name] {
			if !HasKey(value, field) {
				return "a %" + name + "{} without the field :" + string(field) + ", which a handler matches"
			}
		}
	case IsMap(value):
		isAlike := len(p.Fields) == 0 || slices.ContainsFunc(p.Fields, has)
		if len(p.Structs) > 0 && isAlike && !slices.ContainsFunc(p.Plain, hasAll) {
			return "a plain map where a handler matches " + wanted
		}
		for _, field := range p.Atoms {
			if HasKey(value, string(field)) && !HasKey(value, field) {
				return fmt.Sprintf("a map with the key %q where a handler reads :%[1]s", field)
			}
		}
	case !p.Others && isRow(value):
		return fmt.Sprintf("a %T where a handler matches %s", value, wanted)
	}
	return ""
}

func isRow(value any) bool {
	if elements, ok := Elements(value); ok {
		return len(elements) > 0 && !is[Atom](elements[0])
	}
	return !IsAtom(value) && !IsNumber(value) && !IsBinary(value) && !IsList(value) && !IsFunction(value)
}
