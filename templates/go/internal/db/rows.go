package db

// Makes values of rows, in the shape that a query's select had.
//
// A shape is a type, which reads the next column. An atom, a number or nil stands for itself.
// The other shapes are lists:
//
//	["struct", schema, fields, table, prefix]   the last three may be left out
//	["tuple", shape, ...]  ["list", shape, ...]  ["pairs", key, shape, ...]  ["text", text]
//	["update", shape, key, shape, ...]          %{map | key: value}
//	["merge", shape, shape]
//	["optional", shape]                         nil if all its columns are NULL
//	["try", type]                               the column as it came, if it is not of the type
//	["columns", [number, ...], shape]           reads the columns in this order
//	["joined", shape, [[association, isMany, shape, [...]], ...]]   preloads from joins

import (
	"slices"

	"app/internal/ex"
)

type rowReader func(row []any) any

// rowColumns hands out the number of each column in turn.
type rowColumns struct {
	order ex.List
	taken []int
}

func (c *rowColumns) take() int {
	at := len(c.taken)
	if c.order != nil {
		at = c.order[at].(int)
	}
	c.taken = append(c.taken, at)
	return at
}

func rowValues(shape any, rows [][]any) ex.List {
	var columns rowColumns
	if name, rest := queryForm(shape); name == "joined" {
		join, found := columns.join(ex.List{"", true, rest[0], rest[1]}), new(rowGroup)
		for _, row := range rows {
			found.gather(join, row)
		}
		return found.assembled(join)
	}
	read, values := columns.reader(shape), make(ex.List, len(rows))
	for i, row := range rows {
		values[i] = read(row)
	}
	return values
}

func (c *rowColumns) reader(shape any) rowReader {
	switch name, rest := queryForm(shape); name {
	case "struct":
		return c.record(schemaNamed(rest[0].(string)), rest[1:])
	case "tuple":
		items := c.several(rest)
		return func(row []any) any { return ex.NewTuple(items(row)...) }
	case "list":
		items := c.several(rest)
		return func(row []any) any { return items(row) }
	case "pairs":
		entries := c.several(rest)
		return func(row []any) any { return ex.NewMap(entries(row)...) }
	case "update":
		items := c.several(rest)
		return func(row []any) any {
			if read := items(row); read[0] != nil {
				return ex.Update(read[0], read[1:]...)
			}
			return nil
		}
	case "merge":
		left, right := c.reader(rest[0]), c.reader(rest[1])
		return func(row []any) any { return rowMerged(left(row), right(row)) }
	case "optional":
		start := len(c.taken)
		read := c.reader(rest[0])
		own := c.taken[start:]
		return func(row []any) any {
			if slices.ContainsFunc(own, func(at int) bool { return row[at] != nil }) {
				return read(row)
			}
			return nil
		}
	case "columns":
		c.order = rest[0].(ex.List)
		return c.reader(rest[1])
	case "text":
		return func([]any) any { return rest[0] }
	case "try":
		return c.column(rest[0], true)
	}
	switch shape.(type) {
	case string, ex.List:
		return c.column(shape, false)
	}
	return func([]any) any { return shape }
}

func (c *rowColumns) several(shapes ex.List) func(row []any) ex.List {
	readers := make([]rowReader, len(shapes))
	for i, shape := range shapes {
		readers[i] = c.reader(shape)
	}
	return func(row []any) ex.List {
		values := make(ex.List, len(readers))
		for i, read := range readers {
			values[i] = read(row)
		}
		return values
	}
}

func (c *rowColumns) column(typ any, mayNotFit bool) rowReader {
	at := c.take()
	return func(row []any) any {
		if value, ok := loadValue(typ, row[at]); ok {
			return value
		} else if !mayNotFit {
			panic(recordMisuse("cannot load `%s` as type %s", ex.Inspect(row[at]), describeType(typ)))
		}
		return row[at]
	}
}

func (c *rowColumns) record(s *schema, details ex.List) rowReader {
	fields, _ := preloadSelected(s)
	source, prefix := recordFirst(s.Source), recordFirst(s.Prefix)
	if len(details) > 0 {
		fields = nil
		for _, name := range details[0].(ex.List) {
			fields = append(fields, s.field(name.(string)))
		}
	}
	if len(details) > 1 {
		source, prefix = details[1], details[2]
	}
	own := make([]int, len(fields))
	for i := range own {
		own[i] = c.take()
	}
	return func(row []any) any {
		if source == nil {
			return s.built()
		}
		values := make([]any, len(own))
		for i, at := range own {
			values[i] = row[at]
		}
		return recordOfRow(s, fields, values, source, prefix)
	}
}

func rowMerged(left, right any) any {
	if !ex.IsMap(left) || (right != nil && !ex.IsMap(right)) {
		panic(recordMisuse("cannot merge %s and %s", ex.Inspect(left), ex.Inspect(right)))
	} else if right == nil {
		return left
	}
	merged, name := recordMerged(left.(ex.Map), right.(ex.Map)), ex.StructName(left)
	if name != "" && (ex.StructName(merged) != name || merged.Len() > left.(ex.Map).Len()) {
		panic(recordMisuse("cannot merge %s into a %s", ex.Inspect(right), name))
	}
	return merged
}

type rowJoin struct {
	association ex.Atom
	isMany      bool
	read        rowReader
	inner       []rowJoin
}

func (c *rowColumns) join(described ex.List) rowJoin {
	join := rowJoin{association: ex.Atom(described[0].(string)), isMany: described[1] == true, read: c.reader(described[2])}
	for _, inner := range described[3].(ex.List) {
		join.inner = append(join.inner, c.join(inner.(ex.List)))
	}
	return join
}

// A rowGroup holds each struct once, in the order of the rows, with a group for each of its joins.
type rowGroup struct {
	places  ex.Map // by primary key
	records []ex.Map
	related [][]rowGroup
}

func (g *rowGroup) gather(join rowJoin, row []any) {
	record, ok := join.read(row).(ex.Map)
	if !ok {
		return
	}
	var identity ex.List
	for _, f := range schemaOf(record).primaryKey() {
		value := ex.Field(record, ex.Atom(f.Name))
		if value == nil {
			panic(raised("Ecto.NoPrimaryKeyValueError", "message", "missing primary key", "struct", record))
		}
		identity = append(identity, value)
	}
	place, isKnown := g.places.Get(identity)
	if !isKnown {
		place = len(g.records)
		g.places = g.places.Put(identity, place)
		g.records, g.related = append(g.records, record), append(g.related, make([]rowGroup, len(join.inner)))
	}
	for i, inner := range join.inner {
		g.related[place.(int)][i].gather(inner, row)
	}
}

func (g *rowGroup) assembled(join rowJoin) ex.List {
	records := make(ex.List, len(g.records))
	for place, record := range g.records {
		for i, inner := range join.inner {
			record = record.Put(inner.association, recordHeld(inner.isMany, g.related[place][i].assembled(inner)))
		}
		records[place] = record
	}
	return records
}
