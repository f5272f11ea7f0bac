package db

// Runs statements as Postgrex does, on the connection that the job holds or else on any.

import (
	"context"
	"fmt"
	"iter"
	"regexp"
	"sync/atomic"
	"time"

	"app/internal/ex"
	"app/internal/runtime"
)

const pgWrite = "a write to the database"

var (
	// A read-only transaction allows these, though others would notice them.
	pgUnguarded = regexp.MustCompile(`(?i)advisory|dblink|pg_(cancel|terminate)_backend`)
	pgCursors   atomic.Int64
)

// A session is the connection that a process holds, from a transaction or a checkout.
type session struct {
	link      *link
	pending   runtime.Outbox // nil outside a transaction
	isAborted bool           // a transaction inside the outermost has failed
	committed []func()       // each sends the jobs of a transaction, once the checkout has ended
	token     int            // tells its rollbacks from those of another process
}

// Outbox is for the runtime.
func (s *session) Outbox() runtime.Outbox { return s.pending }

func (s *session) usable() *link {
	if s.isAborted && s.link.isOpen() {
		s.link.sever()
		panic(pgConnectionError("transaction rolling back"))
	}
	return s.link
}

func sessionOf(ctx context.Context) *session {
	held, _ := ex.ProcessOf(ctx).Connection.(*session)
	return held
}

func inTransaction(ctx context.Context) bool {
	return sessionOf(ctx) != nil && sessionOf(ctx).pending != nil
}

func execute(ctx context.Context, sql string, params []any, opts options) (answer result) {
	ex.StopIfDone(ctx)
	if ex.IsShadow(ctx) && (opts.writes || pgUnguarded.MatchString(sql)) {
		panic(ex.ShadowStop(pgWrite))
	}
	if opts.savepoint && !inTransaction(ctx) {
		panic(raised("DBConnection.TransactionError", "status", ex.Atom("idle"), "message", "transaction is not started"))
	}
	defer pgUnlessAway(ctx)
	if sessionOf(ctx) == nil {
		var statement pgStatement
		l, release := pgTake(ctx, opts.timeout, func(l *link) { statement = l.prepare(sql, params) })
		defer release()
		return pgRun(ctx, l, statement, opts)
	}
	l := sessionOf(ctx).usable()
	if opts.savepoint {
		l.command("SAVEPOINT postgrex_query")
		defer func() {
			if l.status() == pgFailed {
				l.command("ROLLBACK TO SAVEPOINT postgrex_query")
			}
			if l.isOpen() {
				l.command("RELEASE SAVEPOINT postgrex_query")
			}
		}()
	}
	return pgRun(ctx, l, l.prepare(sql, params), opts)
}

// stream reads through a cursor. As in Ecto, only the transaction's timeout has any effect.
func stream(ctx context.Context, sql string, params []any, maxRows int, _ options) iter.Seq[[]any] {
	return func(yield func([]any) bool) {
		if !inTransaction(ctx) {
			panic(raised("RuntimeError", "message", "cannot reduce stream outside of transaction"))
		} else if maxRows < 0 {
			panic(ex.FunctionClauseError(""))
		}
		held, name, amount := sessionOf(ctx), fmt.Sprint("stream_", pgCursors.Add(1)), "ALL"
		if maxRows > 0 {
			amount = fmt.Sprint(maxRows)
		}
		execute(ctx, "DECLARE "+name+" NO SCROLL CURSOR FOR "+sql, params, options{})
		defer func() {
			defer pgUnlessAway(ctx)
			if held.link.status() == pgInTransaction {
				held.link.command("CLOSE " + name)
			}
		}()
		fetch := func() [][]any {
			defer pgUnlessAway(ctx)
			return pgRun(ctx, held.usable(), pgStatement{sql: "FETCH " + amount + " FROM " + name}, options{}).rows
		}
		for more := true; more; {
			rows := fetch()
			for _, row := range rows {
				if !yield(row) {
					return
				}
			}
			more = maxRows > 0 && len(rows) == maxRows
		}
	}
}

func pgRun(ctx context.Context, l *link, statement pgStatement, opts options) result {
	if !ex.IsShadow(ctx) {
		if opts.writes || opts.mayWrite {
			ex.Effect(ctx, pgWrite)
		}

		return l.run(statement)
	}
	if l.status() == pgIdle {
		l.command("BEGIN READ ONLY")
		defer func() {
			if l.isOpen() {
				l.command("ROLLBACK")
			}
		}()
	}
	var answer result
	if failure := ex.RaisedIn(pgAttempt(func() { answer = l.run(statement) })); failure != nil {
		if ex.Lookup(ex.Lookup(failure.Value, ex.Atom("postgres")), ex.Atom("code")) == ex.Atom("read_only_sql_transaction") {
			panic(ex.ShadowStop(pgWrite))
		}
		panic(failure)
	}
	return answer
}

// pgAttempt returns what body raises, and lets every other panic go on.
func pgAttempt(body func()) (err error) {
	defer ex.RaisedAsError(&err)
	body()
	return nil
}

// pgUnlessAway is to be deferred. A job that has changed nothing yet can wait for the database, and start afresh.
func pgUnlessAway(ctx context.Context) {
	recovered := recover()
	if recovered == nil {
		return
	}
	ex.StopIfDone(ctx)
	reason, isLost := recovered.(pgLost)
	if !isLost {
		panic(recovered)
	} else if runtime.HadEffect(ctx) {
		panic(pgConnectionError(string(reason)))
	}
	panic(ex.NotPorted("the database is away: " + reason))
}

// pgTake returns a link on which first has worked. Idle connections may have died, so it may be repeated.
func pgTake(ctx context.Context, timeout any, first func(*link)) (l *link, release func()) {
	if problem := pgConfigured().problem; problem != "" {
		panic(problem)
	} else if timeout == nil {
		timeout = pgConfigured().timeout
	}
	cancel := func() {}
	if limit, ok := timeout.(int); ok {
		ctx, cancel = context.WithTimeout(ctx, time.Duration(limit)*time.Millisecond)
	} else if timeout != ex.Atom("infinity") {
		panic(ex.FunctionClauseError(""))
	}
	defer func() {
		if release == nil {
			cancel()
		}
	}()
	for spare := poolSize(); ; spare-- {
		if l := linkTake(ctx); pgWorks(l, first, spare > 0) {
			return l, func() {
				l.release()
				cancel()
			}
		}
	}
}

func pgWorks(l *link, first func(*link), mayBeLost bool) bool {
	start := time.Now()
	defer func() {
		if recovered := recover(); recovered != nil {
			isSilent := l.ctx.Err() == context.DeadlineExceeded && time.Since(start) > poolRetry
			if l.release(); isSilent {
				panic(pgSilent)
			}
			if _, isLost := recovered.(pgLost); !isLost || !mayBeLost {
				panic(recovered)
			}
		}
	}()
	first(l)
	return true
}

// sessionHold gives the process a connection of its own, on which the command first has run.
func sessionHold(ctx context.Context, timeout any, first string) (held *session, release func()) {
	ex.StopIfDone(ctx)
	defer pgUnlessAway(ctx)
	process := ex.ProcessOf(ctx)
	if process != ex.ProcessOf(ctx) {
		panic(ex.NotPorted("a transaction in a context that does not come from a job or from ex.Running"))
	}
	l, releaseLink := pgTake(ctx, timeout, func(l *link) { l.command(first) })
	held = &session{link: l, token: int(l.pg.PID())}
	process.Connection = held
	return held, func() {
		process.Connection = nil
		releaseLink()
	}
}
