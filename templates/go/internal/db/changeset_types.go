package db

import (
	"strings"
	"sync"

	"app/internal/ex"
)

// A changeset's types are Elixir values. This file turns them to and from the library's own form.

var (
	changesetEnum       = ex.Module("Ecto.Enum")
	changesetUUID       = ex.Module("Ecto.UUID")
	changesetTypesKnown sync.Map // by *schema
	relationStructs     = map[string]string{"belongs_to": "BelongsTo", "has": "Has", "many_to_many": "ManyToMany"}
)

// relation is an embed or an association.
type relation struct {
	tag       ex.Atom // embed or assoc
	described any     // Ecto's struct for it
}

func (r relation) option(name ex.Atom) any { return valueAt(r.described, name) }
func (r relation) name() any               { return r.option("field") }
func (r relation) isMany() bool            { return r.option("cardinality") == ex.Atom("many") }
func (r relation) schema() *schema         { return schemaNamed(ex.AtomToString(r.option("related"))) }

// is takes "BelongsTo", "Has" or "ManyToMany".
func (r relation) is(kind string) bool { return ex.StructName(r.described) == "Ecto.Association."+kind }

func (c changeset) relation(name any) (relation, bool) {
	parts, ok := ex.TupleOf(valueAt(c.get("types"), name), 2)
	if !ok || parts[0] != ex.Atom("embed") && parts[0] != ex.Atom("assoc") {
		return relation{}, false
	}
	return relation{parts[0].(ex.Atom), parts[1]}, true
}

// plainType gives the type as castValue takes it.
func plainType(written any) any {
	name, isAtom := written.(ex.Atom)
	parts, _ := ex.Elements(written)
	switch why, isInexact := written.(string); {
	case isInexact:
		return ex.List{"inexact", why}
	case name == changesetUUID:
		return "uuid"
	case isAtom && !strings.HasPrefix(string(name), "Elixir.") && name != "bitstring" && name != "duration":
		return string(name)
	case isAtom:
		if typ := libraryEnum(strings.TrimPrefix(string(name), "Elixir.")); typ != nil {
			return typ
		}
	case len(parts) == 2 && (parts[0] == ex.Atom("array") || parts[0] == ex.Atom("map")):
		return ex.List{ex.AtomToString(parts[0]), plainType(parts[1])}
	case len(parts) > 1 && parts[0] == ex.Atom("parameterized"):
		// The module and its options have had a tuple of their own since Ecto 3.12.
		if parts = parts[1:]; len(parts) == 1 {
			parts, _ = ex.Elements(parts[0])
		}
		if len(parts) == 2 && parts[0] == changesetEnum {
			members := ex.List{}
			for member := range ex.Iterate(ex.Field(parts[1], "mappings")) {
				members = append(members, ex.List{ex.AtomToString(ex.Elem(member, 0)), ex.Elem(member, 1)})
			}
			return ex.List{"enum", members, ex.Field(parts[1], "embed_as") == ex.Atom("dump")}
		}
	}
	panic(ex.NotPorted("a field whose type is " + ex.Inspect(written)))
}

func writtenEnum(parts ex.List) any {
	if len(parts) == 4 {
		return ex.Module(parts[3].(string))
	}
	var onCast, onDump, onLoad ex.Map
	mappings, embedAs, column := ex.List{}, ex.Atom("self"), ex.Atom("string")
	atoms, stored := typeMembers(parts)
	for i, atom := range atoms {
		mappings = append(mappings, ex.Pair(atom, stored[i]))
		onCast, onDump, onLoad = onCast.Put(ex.AtomToString(atom), atom), onDump.Put(atom, stored[i]), onLoad.Put(stored[i], atom)
	}
	if parts[2] == true {
		embedAs = "dump"
	}
	if len(stored) > 0 && ex.IsInteger(stored[0]) {
		column = "integer"
	}
	described := ex.MapNew(ex.Keyword("mappings", mappings, "on_cast", onCast, "on_dump", onDump, "on_load", onLoad,
		"embed_as", embedAs, "type", column))
	if !ectoAtLeast(3, 12) {
		return ex.NewTuple(ex.Atom("parameterized"), changesetEnum, described)
	}
	return ex.Pair(ex.Atom("parameterized"), ex.Pair(changesetEnum, described))
}

// writtenType gives, for an inexact type, the text that says why. The bridge puts the real one in its place.
func writtenType(typ any) any {
	if typ == "uuid" {
		return changesetUUID
	} else if name, ok := typ.(string); ok {
		return ex.Atom(name)
	}
	switch parts := typ.(ex.List); parts[0] {
	case "enum":
		return writtenEnum(parts)
	case "array", "map":
		return ex.Pair(ex.Atom(parts[0].(string)), writtenType(parts[1]))
	default:
		return parts[1]
	}
}

func writtenRelation(tag ex.Atom, kind string, owner *schema, name string, isMany bool, fields ...any) any {
	fields = append(fields, "owner", owner.module(), "field", ex.Atom(name), "cardinality", schemaCardinality(isMany))
	return ex.Pair(tag, ex.NewStruct(kind, fields...))
}

func writtenAssociation(owner *schema, a *association) any {
	if a.Inexact != "" {
		return a.Inexact
	}
	var queryable any = ex.Module(a.Related)
	if a.RelatedSource != "" {
		queryable = ex.Pair(a.RelatedSource, queryable)
	}
	defaults := ex.List{}
	for _, one := range a.Defaults {
		defaults = append(defaults, ex.Pair(ex.Atom(one.Name), one.Value))
	}
	return writtenRelation("assoc", "Ecto.Association."+relationStructs[a.Kind], owner, a.Name, a.IsMany,
		"related", ex.Module(a.Related), "queryable", queryable, "defaults", defaults,
		"owner_key", ex.Atom(a.OwnerKey), "related_key", ex.Atom(a.RelatedKey),
		"on_replace", ex.Atom(a.OnReplace), "unique", a.IsUnique, "ordered", false)
}

// changesetTypes is Schema.__changeset__(), with as much of each relation as the library reads.
func changesetTypes(s *schema) (types ex.Map) {
	if known, ok := changesetTypesKnown.Load(s); ok {
		return known.(ex.Map)
	}
	for _, f := range s.Fields {
		written := writtenType(f.Type)
		if e, ok := embedOf(f.Type); ok {
			written = writtenRelation("embed", "Ecto.Embedded", s, f.Name, e.IsMany,
				"related", ex.Module(e.Schema), "on_replace", ex.Atom(e.OnReplace), "unique", true, "ordered", true)
		}
		types = types.Put(ex.Atom(f.Name), written)
	}
	for _, a := range s.Associations {
		if a.Kind != "through" {
			types = types.Put(ex.Atom(a.Name), writtenAssociation(s, a))
		}
	}
	changesetTypesKnown.Store(s, types)
	return types
}
