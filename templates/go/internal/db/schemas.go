package db

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"app/internal/ex"
)

const schemaMeta ex.Atom = "__meta__"

const schemaNotLoaded = "Ecto.Association.NotLoaded"

//go:embed schemas.json
var schemasJSON string

// schema is one of the application's Ecto schemas, as schemas.json describes it.
type schema struct {
	Name                     string
	Source, Prefix           string // an embedded schema has no source
	Fields                   []*field
	Associations             []*association
	AutogenerateID           string
	Autogenerate, Autoupdate []generated

	defaults ex.Map
}

type field struct {
	Name, Column                                    string // a virtual field has no column
	Writable                                        string // "always", "insert" or "never"
	Type, Default                                   any
	IsKey, ReadAfterWrites, LoadInQuery, IsRedacted bool
}

// generated is some fields that all get one new value of the type.
type generated struct {
	Fields []string
	Type   any
}

type pair struct {
	Name  string
	Value any
}

type association struct {
	Name                   string
	Kind                   string // "belongs_to", "has", "many_to_many" or "through"
	IsMany, IsUnique       bool
	Related, RelatedSource string // the source is set if it is not the related schema's own
	OwnerKey, RelatedKey   string
	Through                []string
	JoinTable, JoinSchema  string
	JoinKeys               []string // to the owner, then to the related row
	Where, JoinWhere       []pair
	Defaults, JoinDefaults []pair
	PreloadOrder           []pair // a direction, and a field's name
	OnReplace, OnDelete    string
	Inexact                string // what is not known of it
}

// embed is what the type of an embeds_one or embeds_many says.
type embed struct {
	Schema    string
	IsMany    bool
	OnReplace string
}

func embedOf(typ any) (embed, bool) {
	parts, ok := typ.(ex.List)
	if !ok || parts[0] != "embeds_one" && parts[0] != "embeds_many" {
		return embed{}, false
	}
	return embed{parts[1].(string), parts[0] == "embeds_many", parts[2].(string)}, true
}

// schemaEntry is an object of schemas.json, which leaves out what has its usual value.
type schemaEntry struct{ object any }

func (e schemaEntry) get(name string, usual any) any { return ex.MapGet(e.object, name, usual) }

func (e schemaEntry) text(name, usual string) string {
	text, _ := e.get(name, usual).(string)
	return text
}

func (e schemaEntry) flag(name string, usual bool) bool { return e.get(name, usual) == true }

func schemaList[T any](e schemaEntry, name string, read func(any) T) (items []T) {
	for _, item := range e.get(name, ex.List{}).(ex.List) {
		items = append(items, read(item))
	}
	return items
}

func schemaText(written any) string { return written.(string) }

func schemaPair(written any) pair {
	return pair{written.(ex.List)[0].(string), schemaConstant(written.(ex.List)[1])}
}

// schemaConstant reads a value. An object stands for what JSON lacks, and its one key says which.
func schemaConstant(written any) any {
	switch written := written.(type) {
	case ex.List:
		items := make(ex.List, len(written))
		for i, item := range written {
			items[i] = schemaConstant(item)
		}
		return items
	case ex.Map:
		for kind, value := range written.All() {
			switch kind {
			case "atom":
				return ex.Atom(value.(string))
			case "decimal":
				return ex.DecimalNew(value)
			case "tuple":
				return ex.NewTuple(schemaConstant(value).(ex.List)...)
			}
			var built ex.Map
			for _, entry := range schemaConstant(value).(ex.List) {
				built = built.Put(entry.(ex.List)[0], entry.(ex.List)[1])
			}
			return built
		}
	}
	return written
}

func schemaField(written any) *field {
	e := schemaEntry{written}
	return &field{
		Name:            e.text("name", ""),
		Column:          e.text("column", e.text("name", "")),
		Writable:        e.text("writable", "always"),
		Type:            e.get("type", nil),
		Default:         schemaConstant(e.get("default", nil)),
		IsKey:           e.flag("is_key", false),
		ReadAfterWrites: e.flag("read_after_writes", false),
		LoadInQuery:     e.flag("load_in_query", true),
		IsRedacted:      e.flag("is_redacted", false),
	}
}

func schemaAssociation(written any) *association {
	e := schemaEntry{written}
	return &association{
		Name:          e.text("name", ""),
		Kind:          e.text("kind", ""),
		IsMany:        e.flag("is_many", false),
		IsUnique:      e.flag("is_unique", true),
		Related:       e.text("related", ""),
		RelatedSource: e.text("related_source", ""),
		OwnerKey:      e.text("owner_key", ""),
		RelatedKey:    e.text("related_key", ""),
		Through:       schemaList(e, "through", schemaText),
		JoinTable:     e.text("join_table", ""),
		JoinSchema:    e.text("join_schema", ""),
		JoinKeys:      schemaList(e, "join_keys", schemaText),
		Where:         schemaList(e, "where", schemaPair),
		JoinWhere:     schemaList(e, "join_where", schemaPair),
		Defaults:      schemaList(e, "defaults", schemaPair),
		JoinDefaults:  schemaList(e, "join_defaults", schemaPair),
		PreloadOrder:  schemaList(e, "preload_order", schemaPair),
		OnReplace:     e.text("on_replace", "raise"),
		OnDelete:      e.text("on_delete", "nothing"),
		Inexact:       e.text("inexact", ""),
	}
}

func schemaGenerated(written any) generated {
	e := schemaEntry{written}
	return generated{schemaList(e, "fields", schemaText), e.get("type", nil)}
}

func schemaFrom(name string, e schemaEntry) *schema {
	s := &schema{
		Name:           name,
		Source:         e.text("source", ""),
		Prefix:         e.text("prefix", ""),
		Fields:         schemaList(e, "fields", schemaField),
		Associations:   schemaList(e, "associations", schemaAssociation),
		AutogenerateID: e.text("autogenerate_id", ""),
		Autogenerate:   schemaList(e, "autogenerate", schemaGenerated),
		Autoupdate:     schemaList(e, "autoupdate", schemaGenerated),
		defaults:       ex.NewStruct(name),
	}
	for _, f := range s.Fields {
		s.defaults = s.defaults.Put(ex.Atom(f.Name), f.Default)
	}
	for _, a := range s.Associations {
		s.defaults = s.defaults.Put(ex.Atom(a.Name), ex.NewStruct(schemaNotLoaded,
			"__owner__", s.module(), "__field__", ex.Atom(a.Name), "__cardinality__", schemaCardinality(a.IsMany)))
	}
	if s.Source != "" {
		s.defaults = s.defaults.Put(schemaMeta, ex.NewStruct("Ecto.Schema.Metadata", "state", ex.Atom("built"),
			"source", s.Source, "prefix", e.get("prefix", nil), "schema", s.module(), "context", nil))
	}
	return s
}

func schemaCardinality(isMany bool) ex.Atom {
	if isMany {
		return "many"
	}
	return "one"
}

var schemasDescribed = sync.OnceValues(func() (map[string]*schema, []int) {
	file, schemas := schemaEntry{ex.JasonDecodeOrRaise(schemasJSON)}, map[string]*schema{}
	for name, written := range file.get("schemas", nil).(ex.Map).All() {
		schemas[name.(string)] = schemaFrom(name.(string), schemaEntry{written})
	}
	return schemas, schemaList(file, "ecto", func(number any) int { return number.(int) })
})

// schemaIfAny gives nil for a module that schemas.json lacks.
func schemaIfAny(name string) *schema {
	schemas, _ := schemasDescribed()
	return schemas[strings.TrimPrefix(name, "Elixir.")]
}

func schemaNamed(name string) *schema {
	s := schemaIfAny(name)
	if s == nil {
		panic(ex.NotPorted("the schema " + strings.TrimPrefix(name, "Elixir.") + ", which db/schemas.json lacks"))
	}
	return s
}

func schemaOf(record any) *schema { return schemaNamed(ex.StructName(record)) }

// libraryEnum gives the type that EctoEnum's module of this name is, if a field has it.
func libraryEnum(name string) any {
	schemas, _ := schemasDescribed()
	for _, s := range schemas {
		for _, f := range s.Fields {
			parts, _ := f.Type.(ex.List)
			for len(parts) == 2 && parts[0] != "inexact" {
				parts, _ = parts[1].(ex.List)
			}
			if len(parts) == 4 && parts[3] == name {
				return parts
			}
		}
	}
	return nil
}

// ectoAtLeast compares the application's version of Ecto with a major, a minor and perhaps a patch.
func ectoAtLeast(version ...int) bool {
	_, own := schemasDescribed()
	return slices.Compare(own, version) >= 0
}

func (s *schema) module() ex.Atom { return ex.Module(s.Name) }

func (s *schema) field(name string) *field {
	if i := slices.IndexFunc(s.Fields, func(f *field) bool { return f.Name == name }); i >= 0 {
		return s.Fields[i]
	}
	return nil
}

func (s *schema) association(name string) *association {
	if i := slices.IndexFunc(s.Associations, func(a *association) bool { return a.Name == name }); i >= 0 {
		return s.Associations[i]
	}
	return nil
}

func (s *schema) storedIf(test func(*field) bool) []*field {
	return slices.DeleteFunc(slices.Clone(s.Fields), func(f *field) bool { return f.Column == "" || !test(f) })
}

func (s *schema) stored() []*field { return s.storedIf(func(*field) bool { return true }) }

func (s *schema) primaryKey() []*field { return s.storedIf(func(f *field) bool { return f.IsKey }) }

func (s *schema) embeds() []*field {
	return s.storedIf(func(f *field) bool {
		_, ok := embedOf(f.Type)
		return ok
	})
}

// built gives %Schema{}.
func (s *schema) built() ex.Map { return s.defaults }

// loaded gives the struct for a row. The fields that it leaves out have their defaults.
func (s *schema) loaded(values map[string]any) ex.Map {
	record := s.defaults
	for name, value := range values {
		record = record.Put(ex.Atom(name), value)
	}
	if s.Source == "" {
		return record
	}
	return withMeta(record, "state", ex.Atom("loaded"))
}

func notLoaded(value any) bool { return ex.StructName(value) == schemaNotLoaded }

// complete adds what a struct lacks if a handler wrote it out: __meta__, and the fields that macros declare.
func complete(record any) ex.Map {
	if ex.HasKey(record, schemaMeta) {
		return record.(ex.Map)
	}
	s := schemaOf(record)
	whole := s.defaults
	for name, value := range record.(ex.Map).All() {
		if !notLoaded(value) || !notLoaded(ex.Lookup(whole, name)) {
			whole = whole.Put(name, value)
		}
	}
	return whole
}

// stateOf gives "built", "loaded" or "deleted".
func stateOf(record any) string {
	if state, ok := ex.Lookup(ex.Lookup(record, schemaMeta), ex.Atom("state")).(ex.Atom); ok {
		return string(state)
	}
	return "built"
}

// withMeta is Ecto.put_meta. A state may be given by its name.
func withMeta(record any, key string, value any) ex.Map {
	if name, ok := value.(string); ok && key == "state" {
		value = ex.Atom(name)
	}
	whole := complete(record)
	return whole.Put(schemaMeta, ex.Lookup(whole, schemaMeta).(ex.Map).Put(ex.Atom(key), value))
}
