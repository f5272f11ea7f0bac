package db

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"app/internal/ex"
)

// recordOptions is a Repo function's keyword list. Of two equal keys the first counts.
type recordOptions ex.List

func recordOptionsIn(arguments []any) recordOptions {
	if len(arguments) == 0 {
		return nil
	}
	return arguments[0].(ex.List)
}

func (o recordOptions) lookup(name ex.Atom, usual any) any {
	return ex.KeywordGet(ex.List(o), name, usual)
}

func (o recordOptions) isOn(name ex.Atom) bool { return ex.Truthy(o.lookup(name, nil)) }

func (o recordOptions) isSavepoint() bool { return o.lookup("mode", nil) == ex.Atom("savepoint") }

// recordParams collects the values of a statement that is put together as the job runs.
type recordParams []any

func (p *recordParams) bind(value any) string {
	*p = append(*p, value)
	return "$" + strconv.Itoa(len(*p))
}

func recordWrite(ctx context.Context, sql string, params recordParams, o recordOptions) result {
	return execute(ctx, sql, params, options{writes: true, savepoint: o.isSavepoint(), timeout: o.lookup("timeout", nil)})
}

func recordRead(ctx context.Context, sql string, params recordParams, o recordOptions) [][]any {
	return execute(ctx, sql, params, options{timeout: o.lookup("timeout", nil)}).rows
}

func recordQuoted(name any) string {
	text, ok := name.(string)
	if atom, isAtom := name.(ex.Atom); isAtom {
		text, ok = string(atom), true
	}
	if !ok || strings.Contains(text, `"`) {
		panic(recordMisuse("bad literal/field/index/table name %s", ex.Inspect(name)))
	}
	return `"` + text + `"`
}

func recordListed(names []any) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = recordQuoted(name)
	}
	return strings.Join(quoted, ", ")
}

func recordTable(prefix, table any) string {
	if prefix == nil {
		return recordQuoted(table)
	}
	return recordQuoted(prefix) + "." + recordQuoted(table)
}

// recordFirst gives the first prefix or source that is set, or nil.
func recordFirst(names ...any) any {
	for _, name := range names {
		if name != nil && name != "" {
			return name
		}
	}
	return nil
}

func recordMeta(record any, key ex.Atom) any {
	if meta, ok := complete(record).Get(schemaMeta); ok {
		return ex.Field(meta, key)
	}
	return nil
}

// recordField gives the stored field that an atom names, or nil.
func recordField(s *schema, name any) *field {
	atom, _ := name.(ex.Atom)
	if f := s.field(string(atom)); f != nil && f.Column != "" {
		return f
	}
	return nil
}

func recordFields(s *schema, names []any) (fields []*field) {
	for _, name := range names {
		f := recordField(s, name)
		if f == nil {
			panic(raised("KeyError", "key", name, "term", nil, "message", nil))
		}
		fields = append(fields, f)
	}
	return fields
}

func recordNames(fields []*field) (names []any) {
	for _, f := range fields {
		names = append(names, ex.Atom(f.Name))
	}
	return names
}

func recordColumns(fields []*field) (columns []any) {
	for _, f := range fields {
		columns = append(columns, f.Column)
	}
	return columns
}

// recordReturned gives the names that the option returning asks for. A bare table has no schema.
func recordReturned(s *schema, o recordOptions) []any {
	given := o.lookup("returning", false)
	names, isList := given.(ex.List)
	switch {
	case isList && len(names) == 0:
		panic(recordMisuse(":returning expects at least one field to be given, got an empty list"))
	case isList:
		return names
	case given == false:
		return nil
	case given != true:
		panic(ex.CaseClauseError(given))
	case s == nil:
		panic(recordMisuse(":returning option can only be set to true if a schema is given"))
	}
	return recordNames(s.stored())
}

func recordReturning(columns []any) string {
	if len(columns) == 0 {
		return ""
	}
	return " RETURNING " + recordListed(columns)
}

// recordDumped gives a value that is written as it is, with no cast.
func recordDumped(action ex.Atom, s *schema, f *field, value any) any {
	dumped, ok := dumpValue(f.Type, value)
	if !ok {
		panic(recordFault("Ecto.ChangeError", "value `%s` for `%s.%s` in `%s` does not match type %s",
			ex.Inspect(value), s.Name, f.Name, string(action), describeType(f.Type)))
	}
	return dumped
}

// recordPinned gives a value that Ecto puts in a query, and so casts first.
func recordPinned(typ, value any) any {
	recordRefuseQuery(value)
	converted, ok := castValue(typ, value)
	if ok {
		converted, ok = dumpValue(typ, converted)
	}
	if !ok {
		message := fmt.Sprintf("value `%s` cannot be cast to type %s", ex.Inspect(value), describeType(typ))
		panic(raised("Ecto.Query.CastError", "message", message, "value", value, "type", nil))
	}
	return converted
}

func recordEachPinned(typ any, values ex.List) ex.List {
	pinned := make(ex.List, len(values))
	for i, value := range values {
		pinned[i] = recordPinned(typ, value)
	}
	return pinned
}

func recordRefuseQuery(value any) {
	if strings.HasPrefix(ex.StructName(value), "Ecto.Query") {
		panic(ex.NotPorted("a query that was built outside the translated code"))
	}
}

func recordLoaded(s *schema, f *field, value any) any {
	loaded, ok := loadValue(f.Type, value)
	if !ok {
		panic(recordMisuse("cannot load `%s` as type %s for field `%s` in schema %s",
			ex.Inspect(value), describeType(f.Type), f.Name, s.Name))
	}
	return loaded
}

// recordOfRow gives a row's struct.
func recordOfRow(s *schema, fields []*field, row []any, source, prefix any) any {
	values := map[string]any{}
	for i, f := range fields {
		values[f.Name] = recordLoaded(s, f, row[i])
	}
	return withMeta(withMeta(s.loaded(values), "source", source), "prefix", prefix)
}

// recordColumn gives the quoted column of a field, and its type. A bare table has only columns.
func recordColumn(s *schema, name string) (column string, typ any) {
	if s == nil {
		return recordQuoted(name), "any"
	}
	f := recordField(s, ex.Atom(name))
	if f == nil {
		panic(recordFault("Ecto.QueryError", "field `%s` does not exist in schema %s", name, s.Name))
	}
	return recordQuoted(f.Column), f.Type
}

// recordJoinTable gives what a many_to_many joins through: its schema if it has one, and its table.
func recordJoinTable(a *association, prefix any) (*schema, string) {
	if a.JoinSchema == "" {
		return nil, recordTable(prefix, a.JoinTable)
	}
	s := schemaNamed(a.JoinSchema)
	return s, recordTable(recordFirst(s.Prefix, prefix), s.Source)
}

// recordNarrowed adds an association's where. As in Ecto, a fragment gets no parentheses.
func recordNarrowed(condition string, where []pair, s *schema, alias string, params *recordParams) string {
	for _, wanted := range where {
		column, typ := recordColumn(s, wanted.Name)
		condition = "(" + condition + ") AND " + recordTest(alias+"."+column, typ, wanted.Value, params)
	}
	return condition
}

func recordTest(column string, typ, wanted any, params *recordParams) string {
	if wanted == nil {
		return column + " IS NULL"
	}
	if form, ok := ex.TupleOf(wanted, 2); ok {
		fragment, isText := form[1].(string)
		values, isList := form[1].(ex.List)
		switch {
		case form[0] == ex.Atom("not") && form[1] == nil:
			return "NOT (" + column + " IS NULL)"
		case form[0] == ex.Atom("fragment") && isText:
			return strings.NewReplacer(`\?`, "?", "?", column).Replace(fragment)
		case form[0] == ex.Atom("in") && isList:
			return column + " = ANY(" + params.bind(recordEachPinned(typ, values)) + ")"
		}
	}
	return column + " = " + params.bind(recordPinned(typ, wanted))
}
