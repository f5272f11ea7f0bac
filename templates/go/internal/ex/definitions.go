package ex

import (
	_ "embed"
	"encoding/json"
	"sync"
)

//go:embed definitions.json
var definitionsJSON []byte

// definitions is what the Elixir says of the application's structs, and what handlers expect of
// its ports.
var definitions = sync.OnceValue(func() (all struct {
	Structs map[string]structDefinition
	Ports   map[string]portDefinition // by a name such as "ports/shop_orders.Get"
}) {
	if err := json.Unmarshal(definitionsJSON, &all); err != nil {
		panic(err)
	}
	return all
})

type structDefinition struct {
	Fields []Atom
	// Encoded lists what its JSON holds. It is false if there is no encoder, and nil if not known.
	Encoded any
	// Shown is all that inspect may show, or nil if it hides nothing.
	Shown []Atom
	// Optional has the defaults, as Elixir, of fields that inspect leaves out when they are unchanged.
	Optional map[Atom]string
}

type portDefinition struct {
	Port string // as in Shop.Orders.get/1
	// Errors is "raised" or "raised or returned" for a ! function.
	Errors string
	Places []expectedPlace
	Result any    // its type, or nil if it is untyped
	Use    string // "ignored", "outcome" or "value"
}

// An expectedPlace is a part of a port's value that handlers match on.
type expectedPlace struct {
	Path    [][3]any          // each step's kind, name and position
	Structs map[string][]Atom // the structs that are matched, with the fields that patterns name
	Fields  []string          // every known field of those structs
	Plain   [][]string        // the keys of plain maps that are matched too
	Atoms   []Atom            // keys that are read as atoms and never as strings
	Others  bool              // values other than maps are expected too
}

// PortLabel gives the Elixir name of the port that a function such as "ports/shop_orders.Get" is.
func PortLabel(function string) string { return definitions().Ports[function].Port }

// UnmetSettings tells what stands in the way of reading some settings, by the names under which the
// application offers them. UseSettings replaces it, so that a project with none needs none of their code.
var UnmetSettings = func(isRead func(application, name string) bool) map[string]string { return nil }
