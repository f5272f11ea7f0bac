package db

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"app/internal/ex"
)

var (
	pgReading = regexp.MustCompile(`^[\s(]*(select|show|table|values|with|set\s+local\s)`)
	pgWriting = regexp.MustCompile(`\b(delete|insert|into|merge|update)\b`)
	pgSetMode = regexp.MustCompile(`^[\s(]*set\s+local\s+"?transaction`)
	pgCalled  = regexp.MustCompile(`([\w"]+)\s*\(`)
	pgVerb    = regexp.MustCompile(`^[A-Z ]*`)
	// What may stand before a parenthesis without being a function that could write.
	pgHarmless = strings.Fields(`all and any array array_agg as avg by cast coalesce count date date_trunc else exists
		extract filter from greatest in join lateral least length lower max min not now nullif on or over
		round select sum then union unnest upper using values when where`)
)

// RepoQuery is Repo.query/1,2,3.
func RepoQuery(ctx context.Context, sql any, rest ...any) any {
	var answer any
	failure := ex.RaisedIn(pgAttempt(func() { answer = RepoQueryOrRaise(ctx, sql, rest...) }))
	if failure == nil {
		return ex.Ok{Value: answer}
	} else if failure.IsException("DBConnection.ConnectionError", "DBConnection.TransactionError", "Postgrex.Error") {
		return ex.Error{Reason: failure.Value}
	}
	panic(failure)
}

// RepoQueryOrRaise is Repo.query!/1,2,3.
func RepoQueryOrRaise(ctx context.Context, sql any, rest ...any) any {
	if len(rest) == 0 {
		rest = []any{ex.List{}}
	}
	params, ok := rest[0].(ex.List)
	if !ok {
		panic(ex.ArgumentError("expected params to be a list, got: " + ex.Inspect(rest[0])))
	}
	text, opts := ex.IOIodataToBinary(sql), pgOptions(rest[1:], "timeout", "log", "mode")
	lowered := strings.ToLower(text)
	opts.writes = !pgReading.MatchString(lowered) || pgSetMode.MatchString(lowered)
	opts.mayWrite = pgWriting.MatchString(lowered) ||
		slices.ContainsFunc(pgCalled.FindAllStringSubmatch(lowered, -1), func(call []string) bool { return !slices.Contains(pgHarmless, call[1]) })
	answer := execute(ctx, text, params, opts)

	var command, columns, rows any
	if words := strings.Fields(pgVerb.FindString(answer.tag)); len(words) > 0 {
		command = ex.Atom(strings.ToLower(strings.Join(words, "_")))
	}
	if answer.columns != nil {
		columns, rows = pgList(answer.columns), pgList(answer.rows)
	}
	slices.Reverse(answer.notices)
	return ex.NewStruct("Postgrex.Result", "command", command, "columns", columns, "rows", rows,
		"num_rows", answer.count, "connection_id", answer.backend, "messages", pgList(answer.notices))
}
