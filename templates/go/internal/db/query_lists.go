package db

import (
	"fmt"
	"strings"

	"app/internal/ex"
)

// A queryList holds the rows of values/2.
type queryList struct {
	names, sqlTypes []any
	rows            [][]any
}

func queryListOf(declared ex.List, given any) (list queryList) {
	rows, ok := given.(ex.List)
	if ok && len(rows) == 0 {
		panic(recordMisuse("must provide a non-empty list to values/2"))
	}
	var types []any
	for _, column := range declared {
		if parts := column.(ex.List); ok && ex.IsMap(rows[0]) && ex.IsMapKey(rows[0], parts[0]) {
			list.names, types, list.sqlTypes = append(list.names, parts[0]), append(types, parts[1]), append(list.sqlTypes, parts[2])
		}
	}
	for _, row := range rows {
		ok = ok && ex.IsMap(row)
		for _, name := range list.names {
			ok = ok && ex.IsMapKey(row, name) && row.(ex.Map).Len() == len(list.names)
		}
	}
	if !ok || len(list.names) == 0 {
		panic(recordMisuse("the rows of values/2 must have the same fields, each with a type"))
	}
	for _, row := range rows {
		cells := make([]any, len(types))
		for i, name := range list.names {
			cells[i] = recordPinned(types[i], ex.MapGet(row, name))
		}
		list.rows = append(list.rows, cells)
	}
	return list
}

// spliced writes the rows, and the names of their columns, in place of the parameter at this index.
func (list queryList) spliced(sql string, at int, params *recordParams) string {
	slot, rows := fmt.Sprint("$", at+1), make([]string, len(list.rows))
	(*params)[at] = list.rows[0][0]
	for r, row := range list.rows {
		cells := make([]string, len(row))
		for c, cell := range row {
			if cells[c] = slot; r+c > 0 {
				cells[c] = params.bind(cell)
			}
			cells[c] += fmt.Sprint("::", list.sqlTypes[c])
		}
		rows[r] = "(" + strings.Join(cells, ", ") + ")"
	}
	sql = strings.Replace(sql, "(VALUES ("+slot+"))", "(VALUES "+strings.Join(rows, ", ")+")", 1)
	return strings.Replace(sql, "("+slot+")", "("+recordListed(list.names)+")", 1)
}
