package db

// Runs the queries that were compiled to SQL.

import (
	"context"

	"app/internal/ex"
)

type compiled struct {
	sql string
	// A plain type refuses nil, as a comparison does. The others are ["nullable", type], ["in",
	// type] for a list, "negated" for the amount of ago, and ["subquery", any of these].
	// ["values", [name, type, SQL type], ...] takes a list of maps.
	types ex.List
	shape []any // see rows.go; empty if the statement gives no rows
}

// Statement is a query's SQL, the types of its parameters, and the shape of its rows.
func Statement(sql, types any, shape ...any) any {
	return &compiled{sql.(string), types.(ex.List), shape}
}

// NotNil refuses to compare with nil, as Ecto does.
func NotNil(value any) any {
	if value == nil {
		panic(recordMisuse("comparison with nil is forbidden as it is unsafe. " +
			"If you want to check if a value is nil, use is_nil/1 instead"))
	}
	return value
}

// queryForm splits a list that describes a type or a shape into its name and the rest.
func queryForm(described any) (name any, rest ex.List) {
	if parts, ok := described.(ex.List); ok {
		return parts[0], parts[1:]
	}
	return nil, nil
}

// queryChecked is what Ecto does with a value as the query is built, before it casts any.
func queryChecked(typ, value any) any {
	switch name, rest := queryForm(typ); {
	case name == "subquery":
		return queryChecked(rest[0], value)
	case name == "nullable" || name == "in" || name == "values":
		return value
	case name != nil || typ != "negated":
		return NotNil(value)
	case ex.StructName(value) == "Decimal":
		return ex.DecimalNegate(value)
	case !ex.IsNumber(value):
		panic(ex.FunctionClauseError(""))
	}
	return ex.Negate(value)
}

func queryParameter(typ, value any) (converted any) {
	switch name, rest := queryForm(typ); {
	case name == "subquery":
		if failure := recordAttempt(func() { converted = queryParameter(rest[0], value) }); failure != nil {
			panic(raised("Ecto.SubQueryError", "message", ex.Field(failure.Value, ex.Atom("message")), "exception", failure.Value))
		}
		return converted
	case name == "values":
		return queryListOf(rest, value)
	case queryIsKeywords(value):
		panic(recordFault("Ecto.QueryError", "invalid keyword list in query"))
	case name == "nullable":
		return queryParameter(rest[0], value)
	case name == "try":
		if cast, ok := castValue(rest[0], value); ok {
			value = cast
		}
		if dumped, ok := dumpValue(rest[0], value); ok {
			return dumped
		}
		return value
	case name == "in" && value == nil:
		panic(raised("Ecto.Query.CastError", "message", "value `nil` cannot be cast to a list", "value", nil, "type", nil))
	case name == "in":
		typ = ex.List{"array", rest[0]}
	case name != nil:
	case typ == "negated":
		typ = "decimal"
	case typ == "datetime" && ex.StructName(value) == "DateTime":
		typ = "utc_datetime_usec"
	case typ == "datetime":
		typ = "naive_datetime_usec"
	}
	return recordPinned(typ, value)
}

func queryIsKeywords(value any) bool {
	if items, _ := value.(ex.List); len(items) > 0 {
		first, isPair := ex.TupleOf(items[0], 2)
		return isPair && ex.IsAtom(first[0])
	}
	return false
}

// queryParts takes what follows a statement in a call: its values, and then its options.
func queryParts(query any, arguments []any) (q compiled, params recordParams, o recordOptions) {
	q = *query.(*compiled)
	for i, typ := range q.types {
		params = append(params, queryChecked(typ, arguments[0].(ex.List)[i]))
	}
	for i, typ := range q.types {
		params[i] = queryParameter(typ, params[i])
	}
	for i := range q.types {
		if list, ok := params[i].(queryList); ok {
			q.sql = list.spliced(q.sql, i, &params)
		}
	}
	return q, params, recordOptionsIn(arguments[min(1, len(arguments)):])
}

func queryRead(ctx context.Context, query any, arguments []any) [][]any {
	q, params, o := queryParts(query, arguments)
	return execute(ctx, q.sql, params, options{savepoint: o.isSavepoint(), timeout: o.lookup("timeout", nil)}).rows
}

// All is Repo.all.
func All(ctx context.Context, query any, arguments ...any) ex.List {
	return rowValues(query.(*compiled).shape[0], queryRead(ctx, query, arguments))
}

func queryAtMostOne(ctx context.Context, query any, arguments []any) ex.List {
	found := All(ctx, query, arguments...)
	if len(found) > 1 {
		panic(recordFault("Ecto.MultipleResultsError",
			"expected at most one result but got %d in query:\n\n%s\n", len(found), query.(*compiled).sql))
	}
	return found
}

// One is Repo.one, Repo.get and Repo.get_by.
func One(ctx context.Context, query any, arguments ...any) any {
	return recordHeld(false, queryAtMostOne(ctx, query, arguments))
}

// OneOrRaise is Repo.one! and its like, and Repo.aggregate.
func OneOrRaise(ctx context.Context, query any, arguments ...any) any {
	found := queryAtMostOne(ctx, query, arguments)
	if len(found) == 0 {
		panic(recordFault("Ecto.NoResultsError",
			"expected at least one result but got none in query:\n\n%s\n", query.(*compiled).sql))
	}
	return found[0]
}

// Exists is Repo.exists?.
func Exists(ctx context.Context, query any, arguments ...any) bool {
	return len(queryRead(ctx, query, arguments)) > 0
}

// UpdateAll is Repo.update_all.
func UpdateAll(ctx context.Context, query any, arguments ...any) any {
	q, params, o := queryParts(query, arguments)
	answer := recordWrite(ctx, q.sql, params, o)
	if len(q.shape) == 0 {
		return ex.NewTuple(answer.count, nil)
	}
	return ex.NewTuple(answer.count, rowValues(q.shape[0], answer.rows))
}

// DeleteAll is Repo.delete_all.
func DeleteAll(ctx context.Context, query any, arguments ...any) any {
	return UpdateAll(ctx, query, arguments...)
}

// Stream is Repo.stream.
func Stream(ctx context.Context, query any, arguments ...any) any {
	q, params, o := queryParts(query, arguments)
	read := new(rowColumns).reader(q.shape[0])
	return ex.NewStream(func(yield func(any) bool) {
		maxRows, ok := o.lookup("max_rows", 500).(int)
		if !ok {
			maxRows = -1
		}
		for row := range stream(ctx, q.sql, params, maxRows, options{}) {
			if !yield(read(row)) {
				return
			}
		}
	})
}
