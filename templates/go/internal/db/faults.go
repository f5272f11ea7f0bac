package db

// What Postgrex and DBConnection raise.

import (
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"app/internal/ex"
)

const pgClosed = "connection is closed because of an error, disconnect or timeout"

// pgLost is the panic for a database that cannot be reached, or has closed the connection.
type pgLost string

const pgSilent pgLost = "the database does not answer"

func init() { ex.Wordings["Postgrex.Error"] = pgWorded }

func pgLostFor(err error) pgLost { return pgLost(strings.Join(strings.Fields(err.Error()), " ")) }

func pgConnectionError(message string) *ex.Raised {
	return raised("DBConnection.ConnectionError", "message", message, "severity", ex.Atom("error"), "reason", ex.Atom("error"))
}

// pgReport returns the fields of an error or a notice.
func pgReport(e *pgconn.PgError) (fields ex.Map) {
	for name, value := range map[ex.Atom]any{
		"severity": e.Severity, "unknown": e.SeverityUnlocalized, "code": e.Code, "message": e.Message,
		"detail": e.Detail, "hint": e.Hint, "position": e.Position, "internal_position": e.InternalPosition,
		"internal_query": e.InternalQuery, "where": e.Where, "schema": e.SchemaName, "table": e.TableName,
		"column": e.ColumnName, "data_type": e.DataTypeName, "constraint": e.ConstraintName,
		"file": e.File, "line": e.Line, "routine": e.Routine,
	} {
		if value != "" && value != int32(0) || name == "message" {
			fields = fields.Put(name, fmt.Sprint(value))
		}
	}
	return fields
}

func pgServerError(e *pgconn.PgError, backend int, statement any) *ex.Raised {
	var condition any
	if name := conditionOf(e.Code); name != "" {
		condition = ex.Atom(name)
	}
	fields := pgReport(e).Put(ex.Atom("pg_code"), e.Code).Put(ex.Atom("code"), condition)
	return raised("Postgrex.Error", "message", nil, "postgres", fields, "connection_id", backend, "query", statement)
}

func pgWorded(e ex.Map) string {
	fields := ex.Field(e, "postgres")
	if fields == nil {
		return ex.Text(ex.Field(e, "message"))
	}
	text := func(name ex.Atom) string { return ex.Text(ex.Get(fields, name)) }
	condition := strings.TrimPrefix(ex.Inspect(ex.Field(fields, "code")), ":")
	worded := fmt.Sprintf("%s %s (%s) %s", text("severity"), text("pg_code"), condition, text("message"))
	if statement := ex.Field(e, "query"); statement != nil {
		worded += "\n\n    query: " + ex.Text(statement)
	}
	gap := "\n\n"
	for _, name := range []ex.Atom{"table", "column", "constraint", "hint"} {
		if text(name) != "" {
			worded, gap = worded+gap+"    "+string(name)+": "+text(name), "\n"
		}
	}
	return strings.TrimSuffix(worded+"\n\n"+text("detail"), "\n\n")
}
