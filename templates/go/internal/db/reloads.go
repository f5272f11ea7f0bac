package db

import (
	"context"
	"slices"

	"app/internal/ex"
)

// Reload is Repo.reload.
func Reload(ctx context.Context, given any, keywords ...any) any {
	records, isList := given.(ex.List)
	if isList && len(records) == 0 && ectoAtLeast(3, 14) {
		return records
	}
	if len(records) == 0 {
		_, found := reloadRows(ctx, ex.List{given}, recordOptionsIn(keywords))
		if len(found) > 1 {
			panic(recordFault("Ecto.MultipleResultsError", "expected at most one result but got %d in query", len(found)))
		}
		return recordHeld(false, found)
	}
	key, found := reloadRows(ctx, records, recordOptionsIn(keywords))
	var byKey ex.Map
	for _, row := range slices.Backward(found) {
		byKey = byKey.Put(ex.Field(row, key), row)
	}
	current := make(ex.List, len(records))
	for i, record := range records {
		current[i] = ex.MapGet(byKey, ex.Field(record, key))
	}
	return current
}

// ReloadOrRaise is Repo.reload!.
func ReloadOrRaise(ctx context.Context, given any, keywords ...any) any {
	current := Reload(ctx, given, keywords...)
	if current == nil {
		panic(recordFault("Ecto.NoResultsError", "expected at least one result but got none in query"))
	}
	for i, record := range recordWrapped(current) {
		if record == nil {
			lost := ex.Inspect(given.(ex.List)[i])
			panic(recordFault("RuntimeError", "could not reload %s, maybe it doesn't exist or was deleted", lost))
		}
	}
	return current
}

// reloadRows gives the name of the primary key, and the rows that these structs have now.
func reloadRows(ctx context.Context, records ex.List, o recordOptions) (key ex.Atom, found ex.List) {
	s := reloadSchema(records)
	keyFields := s.primaryKey()
	if len(keyFields) != 1 {
		panic(recordMisuse("Ecto.Repo.reload/2 requires the schema %s to have exactly one primary key, got: %s",
			s.Name, ex.Inspect(recordNames(keyFields))))
	}
	key = ex.Atom(keyFields[0].Name)
	keys := make(ex.List, len(records))
	for i, record := range records {
		if keys[i] = ex.Field(record, key); keys[i] == nil {
			panic(recordMisuse("Ecto.Repo.reload/2 expects existent structs, found a `nil` primary key"))
		}
	}
	source := any(s.Source)
	if ectoAtLeast(3, 12, 4) {
		source = recordMeta(records[0], "source")
	}
	prefix := recordFirst(s.Prefix, recordMeta(records[0], "prefix"), o.lookup("prefix", nil))
	column, typ := recordColumn(s, string(key))
	fields, selected := preloadSelected(s)
	sql := "SELECT " + selected + " FROM " + recordTable(prefix, source) + " AS t0 WHERE t0." + column + " = ANY($1)"
	for _, row := range recordRead(ctx, sql, recordParams{recordEachPinned(typ, keys)}, o) {
		found = append(found, recordOfRow(s, fields, row, source, prefix))
	}
	return key, found
}

func reloadSchema(records ex.List) *schema {
	if slices.ContainsFunc(records, func(one any) bool { return !ex.IsStruct(one) || schemaOf(one).Source == "" }) {
		panic(recordMisuse("expected a struct or a list of structs, received %s", ex.Inspect(records)))
	}
	if slices.ContainsFunc(records, func(one any) bool { return schemaOf(one) != schemaOf(records[0]) }) {
		panic(recordMisuse("expected an homogeneous list, received different struct types"))
	}
	return schemaOf(records[0])
}
