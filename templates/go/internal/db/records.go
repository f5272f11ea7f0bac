package db

import (
	"context"
	"slices"
	"strings"

	"app/internal/ex"
)

// Insert is Repo.insert.
func Insert(ctx context.Context, given any, keywords ...any) any {
	return writeRecord(ctx, "insert", given, recordOptionsIn(keywords))
}

// Update is Repo.update.
func Update(ctx context.Context, changeset any, keywords ...any) any {
	return writeRecord(ctx, "update", writeOnlyChangeset(changeset, "update").Map, recordOptionsIn(keywords))
}

// Delete is Repo.delete.
func Delete(ctx context.Context, given any, keywords ...any) any {
	return writeRecord(ctx, "delete", given, recordOptionsIn(keywords))
}

// InsertOrUpdate is Repo.insert_or_update.
func InsertOrUpdate(ctx context.Context, changeset any, keywords ...any) any {
	switch stateOf(writeOnlyChangeset(changeset, "insert_or_update").data()) {
	case "built":
		return Insert(ctx, changeset, keywords...)
	case "loaded":
		return Update(ctx, changeset, keywords...)
	}
	panic(recordMisuse("the changeset has an invalid state for Repo.insert_or_update/2: deleted"))
}

// InsertOrRaise is Repo.insert!.
func InsertOrRaise(ctx context.Context, given any, keywords ...any) any {
	return writeOrRaise(Insert(ctx, given, keywords...))
}

// UpdateOrRaise is Repo.update!.
func UpdateOrRaise(ctx context.Context, changeset any, keywords ...any) any {
	return writeOrRaise(Update(ctx, changeset, keywords...))
}

// DeleteOrRaise is Repo.delete!.
func DeleteOrRaise(ctx context.Context, given any, keywords ...any) any {
	return writeOrRaise(Delete(ctx, given, keywords...))
}

// InsertOrUpdateOrRaise is Repo.insert_or_update!.
func InsertOrUpdateOrRaise(ctx context.Context, changeset any, keywords ...any) any {
	return writeOrRaise(InsertOrUpdate(ctx, changeset, keywords...))
}

func writeOrRaise(done any) any {
	if refused, ok := recordRefused(done); ok {
		panic(refused.invalidError())
	}
	return done.(ex.Ok).Value
}

func writeOnlyChangeset(given any, function string) changeset {
	recordRequire(ex.IsStruct(given))
	if ex.StructName(given) != "Ecto.Changeset" {
		panic(recordMisuse("giving a struct to Ecto.Repo.%s/2 is not supported", function))
	}
	return changesetFor(given)
}

func writeRecord(ctx context.Context, action ex.Atom, given any, keywords recordOptions) any {
	recordRequire(ex.IsStruct(given))
	c := changesetFor(given)
	if earlier := c.intent(); earlier != "" && earlier != action && (c.isValid() || earlier != "ignore") {
		panic(recordMisuse("a changeset with action %s was given to Repo.%s/2", ex.Inspect(earlier), string(action)))
	}
	o := slices.Concat(keywords, c.get("repo_opts").(ex.List))
	c = c.with("action", action).with("repo_opts", append(ex.List{}, keywords...))
	if !c.isValid() {
		return ex.Error{Reason: c.Map}
	}
	switch w := writerOf(ctx, c, o); action {
	case "insert":
		return w.insertRecord()
	case "update":
		return w.updateRecord()
	default:
		return w.deleteRecord()
	}
}

// writer holds what every step of one insert, update or delete needs.
type writer struct {
	ctx                context.Context
	given              changeset
	options            recordOptions
	schema             *schema
	source, prefix     any
	table              string
	writable, returned []*field
}

func writerOf(ctx context.Context, c changeset, o recordOptions) *writer {
	recordRequire(ex.IsStruct(c.get("data")))
	s, record := schemaOf(c.data()), complete(c.data())
	if s.Source == "" {
		panic(recordMisuse("%s needs to be a schema with source", s.Name))
	}
	w := &writer{ctx: ctx, given: c.with("data", record), options: o, schema: s}
	w.source, w.prefix = recordMeta(record, "source"), o.lookup("prefix", recordMeta(record, "prefix"))
	w.table = recordTable(w.prefix, w.source)
	w.writable = s.storedIf(func(f *field) bool { return f.Writable == "always" || f.Writable == string(c.intent()) })
	alwaysRead := s.storedIf(func(f *field) bool { return f.ReadAfterWrites })
	for _, f := range slices.Concat(recordFields(s, recordReturned(s, o)), alwaysRead) {
		if !slices.Contains(w.returned, f) {
			w.returned = slices.Insert(w.returned, 0, f)
		}
	}
	return w
}

func (w *writer) insertRecord() any {
	names := recordNames(w.writable)
	for _, a := range w.schema.Associations {
		if a.Kind != "through" {
			names = append(names, ex.Atom(a.Name))
		}
	}
	return w.withAssociations(w.writableOnly(w.given.surfaced(w.schema, names), 3, 12, 5), w.insertRow)
}

func (w *writer) updateRecord() any {
	filters, c := w.filtersOf(w.given), w.writableOnly(w.given, 3, 12, 5)
	if c.changes().Len() == 0 && !w.options.isOn("force") {
		return ex.Ok{Value: c.data()}
	}
	return w.withAssociations(c, func(c, users changeset) any { return w.updateRow(filters, c, users) })
}

func (w *writer) deleteRecord() any {
	released := slices.DeleteFunc(slices.Clone(w.schema.Associations), func(a *association) bool { return a.OnDelete == "nothing" })
	return w.asOneWrite(len(released) > 0, func() any {
		c := w.given.afterPrepare(w.ctx)
		if !c.isValid() {
			return ex.Error{Reason: c.Map}
		}
		statement := w.filtered("DELETE FROM "+w.table, nil, w.filtersOf(c))
		for _, a := range released {
			recordRelease(w.ctx, a, w.schema, c.data(), w.options)
		}
		return w.recordAfter(statement.outcomeFor(w.ctx, c, w.options), c, ex.Map{}, w.returned, "deleted")
	})
}

func (w *writer) filtersOf(c changeset) ex.Map {
	return recordMerged(c.get("filters").(ex.Map), recordNeededKey(w.schema, w.given.data()))
}

// writableOnly drops the other changes. Earlier versions of Ecto show them in the record, without writing them.
func (w *writer) writableOnly(c changeset, since ...int) changeset {
	if !ectoAtLeast(since...) {
		return c
	}
	others := w.schema.storedIf(func(f *field) bool { return !slices.Contains(w.writable, f) })
	return c.with("changes", ex.MapDrop(c.changes(), recordNames(others)))
}

func (w *writer) asOneWrite(isCompound bool, work func() any) any {
	if !isCompound && ex.Length(w.given.get("prepare")) == 0 || inTransaction(w.ctx) {
		return work()
	}
	if w.options.isSavepoint() {
		panic(ex.NotPorted("`mode: :savepoint` outside a transaction"))
	}
	return pgTransaction(w.ctx, w.options.lookup("timeout", nil), func() any {
		done := work()
		if refused, ok := recordRefused(done); ok {
			rollback(w.ctx, refused.Map)
		}
		return done.(ex.Ok).Value
	})
}

// withAssociations writes the parents, the row and then the children. An error has the caller's changes.
func (w *writer) withAssociations(given changeset, writeRow func(c, users changeset) any) any {
	isChanged := func(f *field) bool { return ex.HasKey(given.changes(), ex.Atom(f.Name)) }
	_, parents, children := w.withoutAssociations(given)
	return w.asOneWrite(len(parents)+len(children) > 0 || slices.ContainsFunc(w.schema.embeds(), isChanged), func() any {
		users := w.writableOnly(given.afterPrepare(w.ctx), 3, 14, 2)
		failed := func(changes ex.Map) any {
			return ex.Error{Reason: users.with("changes", recordMerged(users.changes(), changes)).with("valid?", false).Map}
		}
		c, parents, children := w.withoutAssociations(users)
		record, ok := writeAssociations(w.ctx, c, parents, users.changes(), w.options)
		if !ok {
			return failed(record)
		} else if !c.isValid() {
			return ex.Error{Reason: users.Map}
		}
		c = w.withParents(c, record, parents)
		done := writeRow(c, users)
		if written, isOk := done.(ex.Ok); !isOk {
			return done
		} else if record, ok = writeAssociations(w.ctx, c.with("data", written.Value), children, users.changes(), w.options); !ok {
			return failed(record)
		}
		return ex.Ok{Value: record}
	})
}

func (w *writer) withoutAssociations(c changeset) (_ changeset, parents, children []*association) {
	changes := c.changes()
	for _, a := range slices.Backward(w.schema.Associations) {
		if !ex.HasKey(changes, ex.Atom(a.Name)) {
			continue
		}
		if changes = changes.Delete(ex.Atom(a.Name)); a.Kind == "belongs_to" {
			parents = append(parents, a)
		} else {
			children = append(children, a)
		}
	}
	return c.with("changes", changes), parents, children
}

// withParents points the row at its new parents, and forgets those that it no longer points at.
func (w *writer) withParents(c changeset, record ex.Map, parents []*association) changeset {
	changes := c.changes()
	for _, a := range w.schema.Associations {
		parent := ex.Field(record, ex.Atom(a.Name))
		wanted, isChanged := c.changes().Get(ex.Atom(a.OwnerKey))
		if slices.Contains(parents, a) {
			var key any
			if parent != nil {
				key = ex.Field(parent, ex.Atom(a.RelatedKey))
			}
			if isChanged && !ex.Equal(wanted, key) {
				panic(recordMisuse("cannot change belongs_to association `%s` because there is already a change "+
					"setting its foreign key `%s` to `%s`", a.Name, a.OwnerKey, ex.Inspect(wanted)))
			}
			changes = changes.Put(ex.Atom(a.OwnerKey), key)
		} else if isChanged && c.intent() == "update" && a.Kind == "belongs_to" && writeOutdates(parent, a, wanted) {
			record = record.Put(ex.Atom(a.Name), ex.Field(w.schema.built(), ex.Atom(a.Name)))
		}
	}
	return c.with("changes", changes).with("data", record)
}

func writeOutdates(parent any, a *association, wanted any) bool {
	if parent == nil {
		return wanted != nil && ectoAtLeast(3, 14)
	}
	key := ex.Lookup(parent, ex.Atom(a.RelatedKey))
	return key != ex.Missing && !ex.Equal(key, wanted) && ectoAtLeast(3, 11)
}

// storedChanges gives the changes that have a column to go to, and the embeds among them.
func (w *writer) storedChanges(c changeset) (changes, embeds ex.Map) {
	embeds = c.newEmbeds(w.ctx, w.schema, w.given.intent())
	return ex.MapTake(recordMerged(c.changes(), embeds), recordNames(w.writable)).(ex.Map), embeds
}

func (w *writer) insertRow(c, users changeset) any {
	changes, made := w.storedChanges(c)
	made = recordMerged(made, recordGenerated(w.schema.Autogenerate, changes))
	columns, fields := w.returned, w.returned
	if key := w.schema.field(w.schema.AutogenerateID); key != nil && !ex.HasKey(c.changes(), ex.Atom(key.Name)) {
		if key.Type == "binary_id" {
			made = made.Put(ex.Atom(key.Name), ex.UUIDGenerate())
		} else {
			// As in Ecto, fields may now name the key twice, and so be out of step.
			fields = slices.Concat([]*field{key}, fields)
			columns = slices.Concat([]*field{key}, slices.DeleteFunc(slices.Clone(columns), func(f *field) bool { return f == key }))
		}
	}
	values := w.dumpedByColumn(recordMerged(changes, made))
	clash := conflictOf(w.schema, w.source, w.options)
	batch := recordBatch{rows: []map[string]string{{}}}
	for _, value := range values {
		batch.addCell(recordQuoted(value.Name), clash.params.bind(value.Value))
	}
	sql := "INSERT INTO " + w.table + clash.alias + batch.valuesSQL() + clash.clause + recordReturning(recordColumns(columns))
	statement := recordStatement{sql: sql, params: clash.params, source: w.source}
	return w.recordAfter(statement.outcomeFor(w.ctx, users, w.options), c, made, fields, "loaded")
}

func (w *writer) updateRow(filters ex.Map, c, users changeset) any {
	changes, made := w.storedChanges(c)
	if changes.Len() > 0 || w.options.isOn("force") {
		made = recordMerged(made, recordGenerated(w.schema.Autoupdate, changes))
	}
	var params recordParams
	var assignments []string
	for _, value := range w.dumpedByColumn(recordMerged(changes, made)) {
		assignments = append(assignments, recordQuoted(value.Name)+" = "+params.bind(value.Value))
	}
	statement := w.filtered("UPDATE "+w.table+" SET "+strings.Join(assignments, ", "), params, filters)
	done := any(ex.Ok{Value: ex.List{}})
	if len(assignments) > 0 {
		done = statement.outcomeFor(w.ctx, users, w.options)
	}
	return w.recordAfter(done, c, made, w.returned, "loaded")
}

func (w *writer) dumpedByColumn(values ex.Map) (dumped []pair) {
	for _, f := range recordFields(w.schema, ex.MapKeys(values)) {
		dumped = append(dumped, pair{f.Column, recordDumped(w.given.intent(), w.schema, f, ex.Lookup(values, ex.Atom(f.Name)))})
	}
	return dumped
}

// filtered ends an update or a delete.
func (w *writer) filtered(sql string, params recordParams, filters ex.Map) recordStatement {
	var tests []string
	var shown ex.List
	for _, filter := range w.dumpedByColumn(filters) {
		if filter.Value == nil {
			panic(ex.NotPorted("a changeset that filters by nil"))
		}
		tests = append(tests, recordQuoted(filter.Name)+" = "+params.bind(filter.Value))
		shown = append(shown, ex.Pair(ex.Atom(filter.Name), filter.Value))
	}
	sql += " WHERE " + strings.Join(tests, " AND ") + recordReturning(recordColumns(w.returned))
	return recordStatement{sql, params, w.source, shown}
}

// recordAfter gives the struct with its changes, what Ecto made, and what the database returned.
func (w *writer) recordAfter(done any, c changeset, made ex.Map, fields []*field, state string) any {
	returned, ok := done.(ex.Ok)
	if !ok {
		return done
	}
	record := ex.Struct(c.data(), recordMerged(c.changes(), made)).(ex.Map)
	for i, value := range returned.Value.(ex.List) {
		record = record.Put(ex.Atom(fields[i].Name), recordLoaded(w.schema, fields[i], value))
	}
	return ex.Ok{Value: withMeta(withMeta(record, "state", state), "prefix", w.prefix)}
}
