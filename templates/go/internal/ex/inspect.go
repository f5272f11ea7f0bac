package ex

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	aliasPattern    = regexp.MustCompile(`^Elixir(\.[A-Z]\w*)*$`)
	bareAtomPattern = regexp.MustCompile(`^(?:[\pL_][\pL\pN_@]*[?!]?|[-+*/<>!^=|.@&%]|\*\*|\+{2,3}|-{2,3}|\.{2,3}|\.\.//|[=!]==?|=~|[<>]=|&{2,3}|\|{2,3}|\|>|<[->]|->|\\\\|<<<|>>>|<<?~|<?~>|~>>|%?\{}|<<>>)$`)
	// A struct is printed in the order of its definition, which a map does not keep.
	fieldOrder = map[string][]Atom{
		"URI":                     {"scheme", "authority", "userinfo", "host", "port", "path", "query", "fragment"},
		"KeyError":                {"key", "term", "message"},
		"File.Error":              {"reason", "path", "action"},
		"Protocol.UndefinedError": {"protocol", "value", "description"},
		"Jason.DecodeError":       {"position", "token", "data"},
	}
)

// Inspect is inspect/1,2: a value as Elixir source.
func Inspect(value any, options ...any) string {
	value = Term(value)
	// pretty only adds line breaks, and is not worth stopping a job that logs with it.
	chosen := needOptions(optional(options, 0, List{}), "limit", "printable_limit", "charlists", "pretty", "width")
	limit := func(name Atom, fallback int) int {
		switch chosen[name] {
		case nil:
			return fallback
		case Atom("infinity"):
			return math.MaxInt
		}
		return needInt(chosen[name])
	}
	charlists := chosen["charlists"] == nil || chosen["charlists"] == Atom("infer")
	if !charlists && chosen["charlists"] != Atom("as_lists") {
		panic(NotPorted("inspect with that :charlists option"))
	}
	return printer{limit("limit", 50), limit("printable_limit", 4096), charlists}.show(value)
}

type printer struct {
	limit, printableLimit int
	charlists             bool
}

func (p printer) show(value any) string {
	switch value := value.(type) {
	case nil:
		return "nil"
	case Atom:
		return inspectAtom(string(value))
	case string:
		return p.binary(value)
	case float64:
		if size := math.Abs(value); size >= 1 && size < 1e16 && value == math.Trunc(value) {
			return strconv.FormatFloat(value, 'f', 1, 64)
		}
		return floatText(value)
	case List:
		return p.list(value)
	case Handle:
		return value.String()
	case Map:
		if IsStruct(value) {
			return p.structure(value)
		}
		if pairs := value.pairs(); hasPlainKeys(pairs) {
			return "%{" + p.items(pairs, printer.option) + "}"
		}
		return "%{" + p.items(value.pairs(), printer.entry) + "}"
	}
	if elements, ok := Elements(value); ok {
		return "{" + p.items(elements, printer.show) + "}"
	}
	if IsFunction(value) {
		return "#Function<>"
	}
	return fmt.Sprint(value)
}

// items spends one of the limit on each item, and passes what is left to the values inside it.
func (p printer) items(items List, show func(printer, any) string) string {
	var shown []string
	for _, item := range items {
		if p.limit <= 0 {
			shown = append(shown, "...")
			break
		}
		p.limit--
		shown = append(shown, show(p, item))
	}
	return strings.Join(shown, ", ")
}

func (p printer) option(entry any) string {
	key, value := needPair(entry)
	name, _ := atomName(key)
	return bareAtom(name) + ": " + p.show(value)
}

func (p printer) entry(entry any) string {
	key, value := needPair(entry)
	return p.show(key) + " => " + p.show(value)
}

func (p printer) binary(value string) string {
	shown, more := value, ""
	if runes := []rune(value); len(runes) > p.printableLimit {
		shown, more = string(runes[:p.printableLimit]), " <> ..."
	}
	if !utf8.ValidString(value) || strings.ContainsFunc(shown, isUnprintable) {
		return "<<" + p.items(byteList(value), printer.show) + ">>"
	}
	return quoted(shown, '"') + more
}

func byteList(value string) List {
	list := make(List, len(value))
	for i := range list {
		list[i] = int(value[i])
	}
	return list
}

func (p printer) list(items List) string {
	notText := func(item any) bool {
		code, ok := item.(int)
		return !ok || code > 126 || code < 0 || isUnprintable(rune(code))
	}
	shown, more := items, ""
	if len(items) > p.printableLimit {
		shown, more = items[:p.printableLimit], " ++ ..."
	}
	switch {
	case len(items) > 0 && p.charlists && !slices.ContainsFunc(shown, notText):
		return quoted(chardata(shown), '\'') + more
	case hasPlainKeys(items):
		return "[" + p.items(items, printer.option) + "]"
	}
	return "[" + p.items(items, printer.show) + "]"
}

func (p printer) structure(value Map) string {
	name := StructName(value)
	first, last, step := value.at("first"), value.at("last"), value.at("step")
	switch name {
	case "Date", "Time", "NaiveDateTime":
		return "~" + name[:1] + "[" + calendarText(value, " ") + "]"
	case "DateTime":
		if value.at("time_zone") == "Etc/UTC" {
			return "~U[" + calendarText(value, " ") + "]"
		}
		return "#DateTime<" + calendarText(value, " ") + ">"
	case "Range":
		if step == 1 && LessEqual(first, last) {
			return fmt.Sprintf("%v..%v", first, last)
		}
		return fmt.Sprintf("%v..%v//%v", first, last, step)
	case "Date.Range":
		if step == 1 {
			return fmt.Sprintf("Date.range(%v, %v)", first, last)
		}
		return fmt.Sprintf("Date.range(%v, %v, %v)", first, last, step)
	case "MapSet":
		p.charlists = false
		return "MapSet.new(" + p.show(needMap(value.at("map")).keys()) + ")"
	case "Regex":
		source := strings.NewReplacer(`\/`, `\/`, "/", `\/`).Replace(Text(value.at("source")))
		return "~r/" + source + "/" + Text(value.at("opts"))
	case "Decimal":
		return `Decimal.new("` + decimalText(value, true) + `")`
	case "Ecto.Changeset":
		return p.changeset(value)
	case "URI":
		if value.at("authority") == nil {
			value = value.Delete(Atom("authority"))
		}
	}
	if shown, ok := askApplication("inspect", value, p.limit); ok {
		return shown
	}
	return p.fields(name, value.Delete(atomStruct).Delete(atomException))
}

// changeset leaves out its data and its params, and the changes that the data would hide.
func (p printer) changeset(value Map) string {
	name, changes := StructName(value.at("data")), needMap(value.at("changes"))
	data := "#" + name + "<>"
	if name == "" {
		data = p.show(value.at("data"))
	}
	shown := definitions().Structs[name].Shown
	for field := range changes.All() {
		if atom, _ := field.(Atom); shown != nil && !slices.Contains(shown, atom) {
			changes = changes.Put(field, "**redacted**")
		}
	}
	return fmt.Sprintf("#Ecto.Changeset<action: %s, changes: %s, errors: %s, data: %s, valid?: %s, ...>",
		p.show(value.at("action")), p.show(changes), p.show(value.at("errors")), data, p.show(value.at("valid?")))
}

func (p printer) fields(name string, value Map) string {
	known := definitions().Structs[name]
	listed := known.Shown
	if listed == nil {
		listed = slices.Concat(known.Fields, fieldOrder[name])
	}
	var pairs List
	for _, field := range listed {
		item, ok := value.Get(field)
		if fallback, isOptional := known.Optional[field]; ok && !(isOptional && p.show(item) == fallback) {
			pairs = append(pairs, Pair(field, item))
		}
		value = value.Delete(field)
	}
	switch {
	case known.Shown == nil:
		return "%" + name + "{" + p.items(append(pairs, value.pairs()...), printer.option) + "}"
	case len(pairs) == 0:
		return "#" + name + "<...>"
	}
	return "#" + name + "<" + p.items(pairs, printer.option) + ", ...>"
}

func hasPlainKeys(pairs List) bool {
	return IsKeyword(pairs) && !slices.ContainsFunc(pairs, func(entry any) bool {
		key, _ := needPair(entry)
		return strings.HasPrefix(Text(key), "Elixir.")
	})
}

func inspectAtom(name string) string {
	switch {
	case !aliasPattern.MatchString(name):
		return ":" + bareAtom(name)
	case strings.HasPrefix(name+".", "Elixir.Elixir."):
		return name
	}
	return strings.TrimPrefix(name, "Elixir.")
}

func bareAtom(name string) string {
	if bareAtomPattern.MatchString(name) {
		return name
	}
	return quoted(name, '"')
}

func isUnprintable(r rune) bool {
	return r < 7 || r > 13 && r < 32 && r != 27 || r >= 0x80 && r < 0xA0 || r == 0xFFFE || r == 0xFFFF
}

func quoted(text string, quote rune) string {
	var out strings.Builder
	for _, r := range text {
		switch named := strings.IndexRune("\\\a\b\x7f\x1b\f\n\r\t\v\x00", r); {
		case r == quote:
			out.WriteString(`\` + string(r))
		case named >= 0:
			out.WriteString(`\` + `\abdefnrtv0`[named:named+1])
		case r == 0xFEFF:
			out.WriteString(`\uFEFF`)
		case isUnprintable(r):
			fmt.Fprintf(&out, `\x%02X`, r)
		default:
			out.WriteRune(r)
		}
	}
	return string(quote) + strings.ReplaceAll(out.String(), "#{", `\#{`) + string(quote)
}

// These print as inspect does, in a log too.

func (t Tuple) String() string   { return Inspect(t) }
func (o Ok) String() string      { return Inspect(o) }
func (e Error) String() string   { return Inspect(e) }
func (c Cancel) String() string  { return Inspect(c) }
func (d Discard) String() string { return Inspect(d) }
func (s Snooze) String() string  { return Inspect(s) }
