package db

import (
	"fmt"

	"app/internal/ex"
)

// AssocLoaded is Ecto.assoc_loaded?.
func AssocLoaded(value any) bool {
	recordRequire(value == nil || ex.IsList(value) || ex.IsStruct(value))
	return !notLoaded(value)
}

// BuildAssoc is Ecto.build_assoc.
func BuildAssoc(owner, name any, attributes ...any) any {
	a := recordAssociation(schemaOf(owner), name)
	if a.Kind == "through" {
		panic(recordMisuse("cannot build through association `%s`", ex.Inspect(name)))
	}
	built := recordWithDefaults(a.Related, a.Defaults)
	if a.RelatedSource != "" {
		built = withMeta(built, "source", a.RelatedSource)
	}
	for _, given := range attributes {
		recordRequire(ex.IsMap(given) || ex.IsList(given) && ex.Length(given) > 0)
		if ex.IsList(given) {
			given = ex.MapNew(given)
		}
		built = ex.Struct(built, given.(ex.Map).Delete(ex.Atom("__struct__")).Delete(schemaMeta)).(ex.Map)
	}
	if a.Kind != "has" {
		return built
	}
	return ex.Update(built, ex.Atom(a.RelatedKey), ex.Field(owner, ex.Atom(a.OwnerKey)))
}

func recordAssociation(s *schema, name any) *association {
	atom, _ := name.(ex.Atom)
	a := s.association(string(atom))
	if a == nil {
		panic(recordMisuse("schema %s does not have association %s", s.Name, ex.Inspect(name)))
	}
	if a.Inexact != "" {
		panic(ex.NotPorted(a.Inexact))
	}
	return a
}

func recordWithDefaults(name string, defaults []pair) ex.Map {
	built := schemaNamed(name).built()
	for _, given := range defaults {
		if ex.HasKey(built, ex.Atom(given.Name)) {
			built = built.Put(ex.Atom(given.Name), given.Value)
		}
	}
	return built
}

// recordWrapped is List.wrap.
func recordWrapped(value any) ex.List {
	if list, ok := value.(ex.List); ok || value == nil {
		return list
	}
	return ex.List{value}
}

// recordHeld gives these records as an embed or an association holds them.
func recordHeld(isMany bool, records ex.List) any {
	if isMany {
		return append(ex.List{}, records...)
	} else if len(records) == 0 {
		return nil
	}
	return records[0]
}

func recordFault(module, format string, arguments ...any) *ex.Raised {
	return raised(module, "message", fmt.Sprintf(format, arguments...))
}

func recordMisuse(format string, arguments ...any) *ex.Raised {
	return recordFault("ArgumentError", format, arguments...)
}

func recordRequire(condition bool) {
	if !condition {
		panic(ex.FunctionClauseError(""))
	}
}
