package db

import (
	"context"
	"slices"
	"strings"

	"app/internal/ex"
)

var preloadKeyCasts = map[string]string{
	"id":        "::bigint",
	"integer":   "::bigint",
	"binary_id": "::uuid",
	"uuid":      "::uuid",
	"string":    "::varchar",
}

// Preload is Repo.preload.
func Preload(ctx context.Context, given, preloads any, keywords ...any) any {
	p := preloader{ctx, recordOptionsIn(keywords)}
	if records, ok := given.(ex.List); ok {
		return p.preloadEach(records, preloads)
	}
	recordRequire(given == nil || ex.IsMap(given))
	return p.preloadEach(ex.List{given}, preloads)[0]
}

type preloader struct {
	ctx     context.Context
	options recordOptions
}

// preloadGroup is a key, and the structs that belong to it.
type preloadGroup struct {
	key     any
	records ex.List
}

// preloadsNamed gives each association, and what is to be preloaded in its rows.
func preloadsNamed(preloads any) (named []pair) {
	if listed, ok := preloads.(ex.List); ok {
		for _, one := range listed {
			named = append(named, preloadsNamed(one)...)
		}
		return named
	}
	if parts, ok := ex.TupleOf(preloads, 2); ok {
		return []pair{{ex.Text(parts[0]), parts[1]}}
	}
	return []pair{{ex.Text(preloads), ex.List{}}}
}

func (p preloader) preloadEach(records ex.List, preloads any) ex.List {
	records = slices.Clone(records)
	for i, record := range records {
		if ex.IsStruct(record) {
			records[i] = complete(record)
		}
	}
	first := slices.IndexFunc(records, func(record any) bool { return record != nil })
	pending := preloadsNamed(preloads)
	if first < 0 || len(pending) == 0 {
		return records
	}
	s := preloadSchema(records, records[first])
	prefix := p.options.lookup("prefix", recordMeta(records[first], "prefix"))
	var direct, throughs []*association
	inside := map[*association]ex.List{}
	for i := 0; i < len(pending); i++ {
		name, inner := pending[i].Name, pending[i].Value
		if s.association(name) == nil {
			records = p.preloadInEmbeds(records, s, name, inner)
		} else if a := recordAssociation(s, ex.Atom(name)); a.Kind == "through" {
			for _, step := range slices.Backward(a.Through) {
				inner = ex.Pair(ex.Atom(step), inner)
			}
			throughs, pending = append(throughs, a), append(pending, preloadsNamed(inner)...)
		} else if inside[a] = append(inside[a], inner); len(inside[a]) == 1 {
			direct = append(direct, a)
		}
	}
	for _, a := range direct {
		records = p.preloadAssociated(records, s, a, inside[a], prefix)
	}
	for _, a := range throughs {
		records = preloadPut(records, a.Name, func(record any) any {
			found, _ := preloadReached(ex.List{record}, s, a)
			return recordHeld(a.IsMany, found)
		})
	}
	return records
}

func preloadSchema(records ex.List, sample any) *schema {
	for _, record := range records {
		recordRequire(record == nil || ex.IsStruct(record))
		if record != nil && ex.StructName(record) != ex.StructName(sample) {
			panic(recordMisuse("expected a homogeneous list containing the same struct, got: %s and %s",
				ex.StructName(sample), ex.StructName(record)))
		}
	}
	return schemaOf(sample)
}

// preloadPut gives a field a new value in each record that is not nil.
func preloadPut(records ex.List, name string, valueFor func(record any) any) ex.List {
	filled := make(ex.List, len(records))
	for i, record := range records {
		if record != nil {
			filled[i] = record.(ex.Map).Put(ex.Atom(name), valueFor(record))
		}
	}
	return filled
}

func (p preloader) preloadInEmbeds(records ex.List, s *schema, name string, inner any) ex.List {
	if !slices.Contains(s.embeds(), s.field(name)) {
		panic(recordMisuse("schema %s does not have association or embed %s", s.Name, ex.Inspect(ex.Atom(name))))
	}
	if len(preloadsNamed(inner)) == 0 {
		panic(recordMisuse("cannot preload embedded field %s alone", ex.Inspect(ex.Atom(name))))
	}
	var embeds ex.List
	for _, record := range records {
		if record != nil {
			embeds = append(embeds, recordWrapped(ex.Field(record, ex.Atom(name)))...)
		}
	}
	done := p.preloadEach(embeds, inner)
	return preloadPut(records, name, func(record any) any {
		held := ex.Field(record, ex.Atom(name))
		own := done[:len(recordWrapped(held))]
		done = done[len(own):]
		return recordHeld(ex.IsList(held), own)
	})
}

func (p preloader) preloadAssociated(records ex.List, owner *schema, a *association, inner, prefix any) ex.List {
	var groups []preloadGroup
	var missing ex.Map
	for _, record := range records {
		if record == nil {
			continue
		}
		key, held := ex.Field(record, ex.Atom(a.OwnerKey)), ex.Field(record, ex.Atom(a.Name))
		if AssocLoaded(held) && !p.options.isOn("force") {
			groups = append(groups, preloadGroup{key, recordWrapped(held)})
		} else if key != nil {
			missing = missing.Put(key, true)
		}
	}
	if missing.Len() > 0 {
		fetched := p.preloadFetch(owner, a, ex.MapKeys(missing), prefix)
		slices.Reverse(fetched)
		groups = append(groups, fetched...)
	}
	// Structs that share a key all get the last group for it, so Ecto's order matters at each level.
	var children ex.List
	for _, group := range groups {
		children = append(children, group.records...)
		slices.Reverse(children[len(children)-len(group.records):])
	}
	var byKey ex.Map
	done := p.preloadEach(children, inner)
	for _, group := range groups {
		own := done[:len(group.records)]
		slices.Reverse(own)
		byKey, done = byKey.Put(group.key, recordHeld(a.IsMany, own)), done[len(own):]
	}
	return preloadPut(records, a.Name, func(record any) any {
		return ex.MapGet(byKey, ex.Field(record, ex.Atom(a.OwnerKey)), recordHeld(a.IsMany, nil))
	})
}

func (p preloader) preloadFetch(owner *schema, a *association, keys ex.List, prefix any) (groups []preloadGroup) {
	var params recordParams
	related := schemaNamed(a.Related)
	source, ownPrefix := recordFirst(a.RelatedSource, related.Source), recordFirst(related.Prefix, prefix)
	tables := recordTable(ownPrefix, source) + " AS t0"
	column, _ := recordColumn(related, a.RelatedKey)
	column = "t0." + column
	keyed, keyField := related, related.field(a.RelatedKey)
	var condition string
	if a.Kind == "many_to_many" {
		var join string
		join, column = preloadJoin(a, column, prefix, &params)
		keyed, keyField, tables = owner, owner.field(a.OwnerKey), tables+join
		wanted := params.bind(recordEachPinned(keyField.Type, keys))
		typeName, _ := keyField.Type.(string)
		if cast, ok := preloadKeyCasts[typeName]; ok {
			wanted += cast + "[]"
		}
		condition, column = column+" = ANY("+wanted+")", column+preloadKeyCasts[typeName]
	} else if len(keys) == 1 {
		condition = column + " = " + params.bind(recordPinned(keyField.Type, keys[0]))
	} else {
		condition = column + " = ANY(" + params.bind(recordEachPinned(keyField.Type, keys)) + ")"
	}
	fields, selected := preloadSelected(related)
	sql := "SELECT " + selected + ", " + column + " FROM " + tables +
		" WHERE " + recordNarrowed(condition, a.Where, related, "t0", &params)
	if a.IsMany {
		sql += " ORDER BY " + column + preloadOrder(a, related)
	}
	for _, row := range recordRead(p.ctx, sql, params, p.options) {
		key := recordLoaded(keyed, keyField, row[len(fields)])
		if !a.IsMany || len(groups) == 0 || !ex.Same(groups[len(groups)-1].key, key) {
			groups = append(groups, preloadGroup{key: key})
		}
		last := &groups[len(groups)-1]
		last.records = append(last.records, recordOfRow(related, fields, row, source, ownPrefix))
	}
	return groups
}

// preloadJoin gives the join of a many_to_many, and its column that points at the owner.
func preloadJoin(a *association, relatedColumn string, prefix any, params *recordParams) (join, column string) {
	s, table := recordJoinTable(a, prefix)
	toOwner, _ := recordColumn(s, a.JoinKeys[0])
	toRelated, _ := recordColumn(s, a.JoinKeys[1])
	on := recordNarrowed(relatedColumn+" = j1."+toRelated, a.JoinWhere, s, "j1", params)
	return " INNER JOIN " + table + " AS j1 ON " + on, "j1." + toOwner
}

func preloadSelected(s *schema) ([]*field, string) {
	fields := s.storedIf(func(f *field) bool { return f.LoadInQuery })
	columns := make([]string, len(fields))
	for i, f := range fields {
		columns[i] = "t0." + recordQuoted(f.Column)
	}
	return fields, strings.Join(columns, ", ")
}

func preloadOrder(a *association, related *schema) (sql string) {
	for _, by := range a.PreloadOrder {
		column, _ := recordColumn(related, by.Value.(string))
		sql += ", t0." + column + " " + strings.ToUpper(strings.ReplaceAll(by.Name, "_", " "))
	}
	return sql
}

// preloadReached gives the structs that an association leads to, each once, and their schema.
func preloadReached(records ex.List, s *schema, step *association) (found ex.List, related *schema) {
	if step.Kind == "through" {
		for _, name := range step.Through {
			records, s = preloadReached(records, s, recordAssociation(s, ex.Atom(name)))
		}
		return records, s
	}
	var seen ex.Map
	related = schemaNamed(step.Related)
	keys := related.primaryKey()
	unkeyed := recordMisuse("cannot preload through association `%s` on `%s` without a primary key", step.Name, s.Name)
	if len(keys) == 0 {
		panic(unkeyed)
	}
	for _, record := range records {
		for _, child := range recordWrapped(ex.Field(record, ex.Atom(step.Name))) {
			if ex.Field(child, ex.Atom(keys[0].Name)) == nil {
				panic(unkeyed)
			}
			if identity := ex.MapTake(child, recordNames(keys)); !ex.HasKey(seen, identity) {
				seen, found = seen.Put(identity, true), append(found, child)
			}
		}
	}
	return found, related
}
