package db

import (
	"fmt"
	"slices"
	"strings"

	"app/internal/ex"
)

const conflictAlias = "t0"

// conflictOperations has the SQL of each, from the column and the value.
var conflictOperations = map[any]string{
	ex.Atom("set"):  "%[2]s",
	ex.Atom("inc"):  "%s + %s",
	ex.Atom("push"): "array_append(%s, %s)",
	ex.Atom("pull"): "array_remove(%s, %s)",
}

// conflict is what the options on_conflict and conflict_target add to an insert.
type conflict struct {
	alias  string // follows the table's name
	clause string
	params recordParams // the statement's first, to which the rows' values are added
}

func conflictOf(s *schema, source any, o recordOptions) (c conflict) {
	action := o.lookup("on_conflict", ex.Atom("raise"))
	target, columns := conflictTarget(s, o.lookup("conflict_target", nil))
	recordRefuseQuery(action)
	parts, _ := ex.Elements(action)
	operations, _ := action.(ex.List)
	var update string
	switch {
	case action == ex.Atom("raise") && target != "":
		panic(recordMisuse(":conflict_target option is forbidden when :on_conflict is :raise"))
	case action == ex.Atom("raise"):
		return c
	case action == ex.Atom("nothing"):
		return conflict{clause: " ON CONFLICT " + target + "DO NOTHING"}
	case action == ex.Atom("replace_all"):
		update = conflictReplacing(conflictAllColumns(s, action, nil, columns, ectoAtLeast(3, 12)))
	case len(parts) == 2 && parts[0] == ex.Atom("replace") && ex.IsList(parts[1]):
		update = conflictReplacing(conflictNamedColumns(s, parts[1].(ex.List)))
	case len(parts) == 2 && parts[0] == ex.Atom("replace_all_except") && ex.IsList(parts[1]):
		update = conflictReplacing(conflictAllColumns(s, parts[0], parts[1].(ex.List), columns, ectoAtLeast(3, 13)))
	case len(operations) > 0:
		c.alias, update = " AS "+conflictAlias, conflictUpdating(s, operations, &c.params)
	case len(parts) == 5: // a compiled query
		if parts[0] != source || s == nil && parts[1] != nil || s != nil && parts[1] != s.module() {
			panic(recordMisuse("cannot run on_conflict: query because the query has a different " +
				"{source, schema} pair than the original struct/changeset/query"))
		}
		query, params, _ := queryParts(parts[3], parts[4:])
		c.alias, update, c.params = " AS "+parts[2].(string), query.sql, params
	default:
		panic(recordMisuse("unknown value for :on_conflict, got: %s", ex.Inspect(action)))
	}
	if target == "" {
		panic(recordMisuse("the :conflict_target option is required on upserts by PostgreSQL"))
	}
	c.clause = " ON CONFLICT " + target + "DO " + update
	return c
}

// conflictTarget gives the target as SQL, and its columns unless it is a fragment.
func conflictTarget(s *schema, given any) (sql string, columns []any) {
	if form, ok := ex.TupleOf(given, 2); ok && form[0] == ex.Atom("unsafe_fragment") && ex.IsBinary(form[1]) {
		return form[1].(string) + " ", nil
	}
	for _, name := range recordWrapped(given) {
		if _, isAtom := name.(ex.Atom); isAtom && s != nil {
			f := recordField(s, name)
			if f == nil {
				panic(recordMisuse("unknown field `%s` in conflict_target", ex.Inspect(name)))
			}
			name = ex.Atom(f.Column)
		}
		columns = append(columns, name)
	}
	if len(columns) == 0 {
		return "", nil
	}
	return "(" + recordListed(columns) + ") ", columns
}

func conflictNamedColumns(s *schema, names []any) []any {
	if len(names) == 0 {
		panic(recordMisuse(":on_conflict option with `{:replace, fields}` requires a non-empty list of fields"))
	}
	if s == nil {
		return names
	}
	for _, name := range names {
		if f := recordField(s, name); f == nil || f.Writable != "always" {
			panic(recordMisuse("cannot replace non-updatable field `%s` in :on_conflict option", ex.Inspect(name)))
		}
	}
	return recordColumns(recordFields(s, names))
}

func conflictAllColumns(s *schema, form any, kept, target []any, keepsTarget bool) []any {
	if s == nil {
		panic(recordMisuse("cannot use %s on operations without a schema", ex.Inspect(form)))
	}
	if keepsTarget {
		kept = slices.Concat(kept, target)
	}
	fields := s.storedIf(func(f *field) bool {
		return f.Writable == "always" && !slices.Contains(kept, any(ex.Atom(f.Name)))
	})
	if len(fields) == 0 {
		panic(recordMisuse("empty list of fields to update, use the `:replace` option instead"))
	}
	return recordColumns(fields)
}

func conflictReplacing(columns []any) string {
	assignments := make([]string, len(columns))
	for i, column := range columns {
		assignments[i] = recordQuoted(column) + " = EXCLUDED." + recordQuoted(column)
	}
	return "UPDATE SET " + strings.Join(assignments, ", ")
}

func conflictUpdating(s *schema, operations ex.List, params *recordParams) string {
	var names, assignments []string
	for _, entry := range operations {
		operation, changes := ex.Elem(entry, 0), ex.Elem(entry, 1)
		if !ex.IsKeyword(changes) {
			panic(recordMisuse("malformed %s in update `%s`", ex.Inspect(operation), ex.Inspect(changes)))
		}
		for _, change := range changes.(ex.List) {
			name := ex.Text(ex.Elem(change, 0))
			column, typ := recordColumn(s, name)
			if s != nil && (operation == ex.Atom("push") || operation == ex.Atom("pull")) {
				parts, ok := typ.(ex.List)
				recordRequire(ok && parts[0] == "array")
				typ = parts[1]
			}
			value := params.bind(recordPinned(typ, ex.Elem(change, 1)))
			sql := fmt.Sprintf(conflictOperations[operation], conflictAlias+"."+column, value)
			names, assignments = append(names, name), append(assignments, column+" = "+sql)
		}
	}
	conflictCheck(s, names)
	return "UPDATE SET " + strings.Join(assignments, ", ")
}

func conflictCheck(s *schema, names []string) {
	if len(names) == 0 {
		panic(recordFault("Ecto.QueryError", "`update_all` requires at least one field to be updated"))
	}
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			panic(recordFault("Ecto.QueryError", "duplicate field `%s` for `update_all`", name))
		}
		if s != nil && s.field(name).Writable != "always" {
			panic(recordFault("Ecto.QueryError", "cannot update non-updatable field `:%s`", name))
		}
	}
}
