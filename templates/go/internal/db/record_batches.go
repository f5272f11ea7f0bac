package db

import (
	"context"
	"slices"
	"strings"

	"app/internal/ex"
)

// InsertAll is Repo.insert_all.
func InsertAll(ctx context.Context, target, entries any, keywords ...any) any {
	source, s := recordTarget(target)
	o := recordOptionsIn(keywords)
	recordRefuseQuery(entries)
	listed, ok := entries.(ex.List)
	switch {
	case !ok:
		panic(recordMisuse("expected a list of rows or a query, but got %s", ex.Inspect(entries)))
	case len(listed) == 0 && o.isOn("returning"):
		return ex.Tuple{0, ex.List{}}
	case len(listed) == 0:
		return ex.Tuple{0, nil}
	}
	var fields []*field
	prefix, returned := o.lookup("prefix", nil), recordReturned(s, o)
	if s != nil {
		prefix, fields = o.lookup("prefix", recordFirst(s.Prefix)), recordFields(s, returned)
		returned = recordColumns(fields)
	}
	c := conflictOf(s, source, o)
	batch := recordBatch{schema: s, params: &c.params, placeholders: o.lookup("placeholders", ex.Map{})}
	for _, entry := range listed {
		batch.addEntry(entry)
	}
	sql := "INSERT INTO " + recordTable(prefix, source) + c.alias + batch.valuesSQL() + c.clause + recordReturning(returned)
	done := recordWrite(ctx, sql, c.params, o)
	if len(returned) == 0 {
		return ex.Tuple{done.count, nil}
	}
	rows := make(ex.List, len(done.rows))
	for i, row := range done.rows {
		if s != nil {
			rows[i] = recordOfRow(s, fields, row, source, prefix)
			continue
		}
		var values ex.Map
		for at, name := range returned {
			values = values.Put(name, row[at])
		}
		rows[i] = values
	}
	return ex.Tuple{done.count, rows}
}

func recordTarget(target any) (source any, s *schema) {
	if ex.IsBinary(target) {
		return target, nil
	}
	if parts, ok := ex.TupleOf(target, 2); ok {
		return parts[0], schemaNamed(ex.Text(parts[1]))
	}
	s = schemaNamed(ex.Text(target))
	return s.Source, s
}

// recordBatch is the rows of one insert.
type recordBatch struct {
	schema       *schema // nil for a bare table
	params       *recordParams
	header       []string
	rows         []map[string]string // each quoted column's parameter
	placeholders any
	placed       ex.Map // the type and the parameter of each placeholder that has been used
}

func (b *recordBatch) addCell(column, parameter string) {
	if !slices.Contains(b.header, column) {
		b.header = append(b.header, column)
	}
	b.rows[len(b.rows)-1][column] = parameter
}

func (b *recordBatch) addEntry(entry any) {
	row := map[string]string{}
	b.rows = append(b.rows, row)
	for item := range ex.Iterate(entry) {
		parts, ok := ex.TupleOf(item, 2)
		recordRequire(ok)
		name, value := parts[0], parts[1]
		column, typ := b.columnOf(name)
		recordRefuseQuery(value)
		if _, isRepeated := row[column]; isRepeated {
			b.dumpedCell(name, value)
		} else if form, ok := ex.TupleOf(value, 2); ok && form[0] == ex.Atom("placeholder") {
			b.addCell(column, b.placeholderFor(form[1], name, typ))
		} else {
			b.addCell(column, b.params.bind(b.dumpedCell(name, value)))
		}
	}
	if b.schema != nil && b.schema.AutogenerateID != "" {
		if column, typ := recordColumn(b.schema, b.schema.AutogenerateID); typ == "binary_id" && row[column] == "" {
			b.addCell(column, b.params.bind(ex.UUIDBingenerate()))
		}
	}
}

func (b *recordBatch) columnOf(name any) (column string, typ any) {
	if b.schema == nil {
		return recordQuoted(name), "any"
	}
	f := recordField(b.schema, name)
	if f == nil || f.Writable == "never" {
		panic(recordMisuse("unknown field `%s` in schema %s given to insert_all", ex.Inspect(name), b.schema.Name))
	}
	return recordQuoted(f.Column), f.Type
}

func (b *recordBatch) dumpedCell(name, value any) any {
	if b.schema == nil {
		return value
	}
	return recordDumped("insert_all", b.schema, recordField(b.schema, name), value)
}

func (b *recordBatch) placeholderFor(key, name, typ any) string {
	if !ex.HasKey(b.placed, key) {
		if !ex.HasKey(b.placeholders, key) {
			panic(raised("KeyError", "key", nil, "term", nil, "message", "placeholder key "+ex.Inspect(key)+" not found"))
		}
		b.placed = b.placed.Put(key, ex.Tuple{typ, b.params.bind(b.dumpedCell(name, ex.Lookup(b.placeholders, key)))})
	}
	first := ex.Lookup(b.placed, key).(ex.Tuple)
	if !ex.Same(first[0], typ) {
		panic(recordMisuse("a placeholder key can only be used with columns of the same type"))
	}
	return first[1].(string)
}

// valuesSQL gives each row the default for the columns that only other rows have.
func (b *recordBatch) valuesSQL() string {
	rows := make([]string, len(b.rows))
	for i, row := range b.rows {
		cells := slices.Repeat([]string{"DEFAULT"}, max(len(b.header), 1))
		for at, column := range b.header {
			if parameter, ok := row[column]; ok {
				cells[at] = parameter
			}
		}
		rows[i] = "(" + strings.Join(cells, ", ") + ")"
	}
	if len(b.header) == 0 {
		return " VALUES " + strings.Join(rows, ", ")
	}
	return " (" + strings.Join(b.header, ", ") + ") VALUES " + strings.Join(rows, ", ")
}
