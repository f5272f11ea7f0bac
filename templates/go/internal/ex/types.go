package ex

import (
	_ "embed"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// Checks Elixir values against the types that the conversion inferred. A basic type is its name,
// and any other is a list that starts with its kind.

//go:embed models.json
var modelsJSON []byte

type modelDefinition struct {
	Fields    map[string]any // their types
	Read      []string       // the fields that handlers read, which a value may not lack
	Exception bool
}

var modelDefinitions = sync.OnceValue(func() (all map[string]modelDefinition) {
	if err := json.Unmarshal(modelsJSON, &all); err != nil {
		panic(err)
	}
	return all
})

// Expect gives value, and fails the job in the name of source if it is not of that type.
// The type is JSON, or the names of basic types with | between them.
func Expect(value any, source, written string) any {
	var wanted any
	if !strings.HasPrefix(written, "[") || json.Unmarshal([]byte(written), &wanted) != nil {
		wanted = append(List{"union"}, Term(strings.Split(written, "|")).(List)...)
	}
	check(value, wanted, source)
	return value
}

// check never quotes the value, which may be private.
func check(value, wanted any, source string) {
	if !fits(value, wanted) {
		panic(WrongValue(source + " is " + kindOf(value) + ", which does not fit " + typeText(wanted)))
	}
}

// fits leaves a struct's fields to setModel.
func fits(value, wanted any) bool {
	form, isCompound := wanted.(List)
	if !isCompound {
		name, _ := wanted.(string)
		return fitsBasic(value, name)
	}
	switch kind, parts := form[0], form[1:]; kind {
	case "union":
		return slices.ContainsFunc(parts, func(member any) bool { return fits(value, member) })
	case "atom":
		return value == Atom(parts[0].(string))
	case "struct":
		return StructName(value) == parts[0]
	case "function":
		return Arity(value) == len(parts[0].(List))
	case "list":
		items, ok := value.(List)
		return ok && !slices.ContainsFunc(items, func(item any) bool { return is[Tail](item) || !fits(item, parts[0]) })
	case "tuple":
		elements, ok := Elements(value)
		return ok && slices.EqualFunc(elements, parts, fits)
	case "dict":
		return hasOnly(value, func(key, item any) bool { return fits(key, parts[0]) && fits(item, parts[1]) })
	case "record", "object":
		fields := parts[0].(map[string]any)
		return hasOnly(value, func(key, item any) bool {
			name, isText := key.(string)
			atom, isAtom := key.(Atom)
			field, isKnown := fields[name+string(atom)]
			return (isText && kind == "object" || isAtom && kind == "record") && isKnown && fits(item, field)
		}) && MapSize(value) == len(fields)
	case "args":
		return fitsBasic(value, "json") && HasKeys(value, parts[1].(List)...) &&
			hasOnly(value, func(key, item any) bool { return fits(item, parts[0].(map[string]any)[key.(string)]) })
	}
	return true
}

func hasOnly(value any, fitting func(key, item any) bool) bool {
	if !IsNonStructMap(value) {
		return false
	}
	for key, item := range value.(Map).All() {
		if !fitting(key, item) {
			return false
		}
	}
	return true
}

func fitsBasic(value any, name string) bool {
	switch name {
	case "nil", "true", "false":
		return value == NewAtom(name)
	case "int":
		return is[int](value)
	case "integer":
		return IsInteger(value)
	case "float":
		return IsFloat(value)
	case "binary":
		return IsBinary(value)
	case "text":
		return IsBinary(value) && utf8.ValidString(value.(string))
	case "atom":
		return is[Atom](value)
	case "json":
		return value == nil || IsBoolean(value) || IsNumber(value) || fitsBasic(value, "text") ||
			fits(value, List{"list", name}) || fits(value, List{"dict", "text", name})
	case "Date", "NaiveDateTime", "DateTime":
		return isMoment(value, name)
	case "Time", "Decimal", "MapSet":
		return StructName(value) == name
	}
	return true
}

func kindOf(value any) string {
	switch first := Item(value, 0); {
	case value == nil:
		return "nil"
	case IsStruct(value):
		return "a %" + StructName(value) + "{}"
	case IsTuple(value) && (first == atomOk || first == atomError):
		return "an " + Inspect(first) + " tuple"
	}
	return "of the type " + typeName(value)
}

func typeText(wanted any) string {
	form, isCompound := wanted.(List)
	if !isCompound {
		return wanted.(string)
	}
	each := func(between string) string {
		var texts []string
		for _, part := range form[1:] {
			texts = append(texts, typeText(part))
		}
		return strings.Join(texts, between)
	}
	switch form[0] {
	case "union":
		if len(form) == 1 {
			return "no_return"
		}
		return each(" | ")
	case "atom":
		return Inspect(Atom(form[1].(string)))
	case "struct":
		return "%" + each("") + "{}"
	case "list":
		return "[" + each("") + "]"
	case "tuple":
		return "{" + each(", ") + "}"
	case "dict":
		return "%{" + each(" => ") + "}"
	case "function":
		return "function"
	}
	var keys []string
	for key := range form[1].(map[string]any) {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return "%{" + strings.Join(keys, ", ") + "}"
}
