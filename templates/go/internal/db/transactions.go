package db

// Repo.transaction and its kin. An inner transaction is part of the outer, as in DBConnection.

import (
	"context"
	"slices"

	"app/internal/ex"
)

var (
	pgThrower    = ex.Module("DBConnection")
	pgRolledBack = ex.Error{Reason: ex.Atom("rollback")}
)

// RepoTransaction is Repo.transaction/1,2.
func RepoTransaction(ctx context.Context, work any, opts ...any) any {
	timeout := pgOptions(opts, "timeout", "log").timeout
	if ex.StructName(work) == "Ecto.Multi" {
		return multiPerform(ctx, work, timeout)
	}
	return pgTransaction(ctx, timeout, pgBody(ctx, work))
}

// RepoTransact is Repo.transact/1,2.
func RepoTransact(ctx context.Context, work any, opts ...any) any {
	if ex.StructName(work) == "Ecto.Multi" {
		return RepoTransaction(ctx, work, opts...)
	}
	body := pgBody(ctx, work)
	return pgTransaction(ctx, pgOptions(opts, "timeout", "log").timeout, func() any {
		switch returned := body().(type) {
		case ex.Ok:
			return returned.Value
		case ex.Error:
			return rollback(ctx, returned.Reason)
		default:
			panic(ex.ArgumentError("expected to return {:ok, _} or {:error, _}, got: " + ex.Inspect(returned)))
		}
	})
}

// RepoRollback is Repo.rollback/1.
func RepoRollback(ctx context.Context, reason any) any { return rollback(ctx, reason) }

// RepoInTransaction is Repo.in_transaction?/0.
func RepoInTransaction(ctx context.Context) bool { return inTransaction(ctx) }

// RepoCheckout is Repo.checkout/1,2.
func RepoCheckout(ctx context.Context, body any, opts ...any) any {
	if sessionOf(ctx) != nil {
		return ex.Call(ex.TermIn(ctx, body))
	}
	held, release := sessionHold(ctx, pgOptions(opts, "timeout", "log").timeout, "")
	defer func() {
		release()
		for _, send := range held.committed {
			send()
		}
	}()
	value := ex.Call(ex.TermIn(ctx, body))
	if held.link.status() == pgInTransaction {
		panic(pgConnectionError("connection was checked out with status :idle but it was checked in with status :transaction"))
	}
	return value
}

// pgOptions reads an optional keyword list. An option that is not known must not be ignored silently.
func pgOptions(given []any, known ...string) options {
	if len(given) == 0 {
		return options{}
	}
	for _, name := range ex.KeywordKeys(given[0]) {
		if !slices.Contains(known, ex.Text(name)) {
			panic(ex.NotPorted("the option " + ex.Inspect(name)))
		}
	}
	mode := ex.KeywordGet(given[0], ex.Atom("mode"))
	return options{timeout: ex.KeywordGet(given[0], ex.Atom("timeout")), savepoint: mode == ex.Atom("savepoint")}
}

func pgBody(ctx context.Context, work any) func() any {
	if work = ex.TermIn(ctx, work); ex.IsFunction(work, 0) {
		return func() any { return ex.Call(work) }
	} else if ex.IsFunction(work, 1) {
		return func() any { return ex.Call(work, multiRepo) }
	}
	panic(ex.FunctionClauseError(""))
}

func rollback(ctx context.Context, reason any) any {
	if !inTransaction(ctx) {
		panic(raised("RuntimeError", "message", "cannot call rollback outside of transaction"))
	}
	return ex.Throw(ex.Tuple{pgThrower, sessionOf(ctx).token, reason})
}

// atomically returns {:ok, value}, or {:error, reason} after a rollback.
func atomically(ctx context.Context, body func() any) any { return pgTransaction(ctx, nil, body) }

func pgTransaction(ctx context.Context, timeout any, body func() any) any {
	if inTransaction(ctx) {
		return pgInside(sessionOf(ctx), body)
	}
	jobs := &outbox{}
	answer := pgOutermost(ctx, timeout, body, jobs)
	if _, isCommitted := answer.(ex.Ok); isCommitted && sessionOf(ctx) != nil {
		// Sending takes a connection, and the checkouts may hold them all.
		sessionOf(ctx).committed = append(sessionOf(ctx).committed, func() { jobs.send(ctx) })
	} else if isCommitted {
		jobs.send(ctx)
	}
	return answer
}

func pgOutermost(ctx context.Context, timeout any, body func() any, jobs *outbox) any {
	held, begin := sessionOf(ctx), "BEGIN"
	if ex.IsShadow(ctx) {
		begin = "BEGIN READ ONLY"
	}
	switch {
	case held == nil:
		var release func()
		held, release = sessionHold(ctx, timeout, begin)
		defer release()
	case held.link.isOpen() && held.link.status() != pgIdle:
		held.link.sever()
		return pgRolledBack
	default:
		pgCommand(ctx, begin)
	}
	held.pending = jobs
	defer func() {
		held.pending, held.isAborted = nil, false
		if held.link.isOpen() && held.link.status() != pgIdle {
			if _, err := held.link.pg.Exec(held.link.ctx, "ROLLBACK").ReadAll(); err != nil {
				held.link.sever()
			}
		}
	}()

	answer := pgInside(held, body)
	ex.StopIfDone(ctx)
	if _, isOk := answer.(ex.Ok); isOk && held.link.status() != pgInTransaction {
		return pgRolledBack
	} else if isOk && !ex.IsShadow(ctx) {
		pgCommand(ctx, "COMMIT")
	}
	return answer
}

// pgCommand runs on the connection that the process holds.
func pgCommand(ctx context.Context, sql string) {
	defer pgUnlessAway(ctx)
	sessionOf(ctx).link.command(sql)
}

func pgInside(held *session, body func() any) (answer any) {
	defer func() {
		if _, isOk := answer.(ex.Ok); !isOk {
			held.isAborted = true
		}
	}()
	var value any
	failure := ex.RaisedIn(pgAttempt(func() { value = body() }))
	if failure == nil && (held.isAborted || !held.link.isOpen()) {
		return pgRolledBack
	} else if failure == nil {
		return ex.Ok{Value: value}
	}
	thrown, ok := ex.TupleOf(failure.Value, 3)
	if ok && failure.Kind == "throw" && thrown[0] == pgThrower && thrown[1] == held.token {
		return ex.Error{Reason: thrown[2]}
	}
	panic(failure)
}
