package db

// pgx converts a parameter to whatever type the server asks for. Postgrex refuses a value of
// another type, and so must this. That takes the driver's lower level.

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"app/internal/ex"
)

const (
	pgIdle, pgInTransaction, pgFailed = 'I', 'T', 'E'
	pgCancelTime                      = 2 * time.Second
)

var (
	pgBinary = []int16{1}
	pgCopy   = regexp.MustCompile(`(?is)^\s*copy\b.*\b(stdin|stdout)\b`)
)

// A pgStatement is ready to be sent.
type pgStatement struct {
	sql    string
	types  []uint32
	values [][]byte
}

// A link is a connection that is taken from the pool. When its context is done, its statement is
// cancelled and the server rolls back, whatever its holder is doing.
type link struct {
	ctx     context.Context
	sever   context.CancelFunc
	unwatch func() bool
	taken   *pgxpool.Conn
	pg      *pgconn.PgConn
	inUse   sync.Mutex
}

func linkTake(ctx context.Context) *link {
	l := &link{taken: poolTake(ctx)}
	l.pg = l.taken.Conn().PgConn()
	l.ctx, l.sever = context.WithCancel(ctx)
	socket := l.pg.Conn()
	l.unwatch = context.AfterFunc(l.ctx, func() { socket.Close() })
	delete(l.pg.CustomData(), "notices")
	return l
}

func (l *link) release() {
	if !l.unwatch() || l.pg.IsClosed() {
		l.pg.Close(l.ctx)
		select {
		case <-l.pg.CleanupDone():
		case <-time.After(pgCancelTime):
		}
	}
	l.sever()
	l.taken.Release()
}

func (l *link) isOpen() bool { return l.ctx.Err() == nil }

// status is 0 for a link that is closed.
func (l *link) status() byte {
	if !l.isOpen() {
		return 0
	}
	return l.pg.TxStatus()
}

// prepare asks which types the statement takes. Nothing has run if it panics.
func (l *link) prepare(sql string, params []any) pgStatement {
	if strings.Contains(sql, "\x00") {
		panic(ex.ArgumentError("SQL cannot hold a NUL character"))
	} else if pgCopy.MatchString(sql) {
		panic(ex.NotPorted("COPY to or from the client"))
	}
	var described *pgconn.StatementDescription
	l.exchange(sql, func() (err error) {
		described, err = l.pg.Prepare(l.ctx, "", sql, nil)
		return err
	})
	types := described.ParamOIDs
	if len(types) != len(params) {
		panic(ex.ArgumentError(fmt.Sprintf("parameters must be of length %d for query %s", len(types), sql)))
	}
	values := make([][]byte, len(params))
	for i, param := range params {
		if param != nil {
			values[i] = codecOf(types[i], l.lookUp).write([]byte{}, param)
		}
	}
	return pgStatement{sql, types, values}
}

func (l *link) run(statement pgStatement) result {
	found := l.send(statement)
	answer := result{count: int(found.CommandTag.RowsAffected()), tag: found.CommandTag.String(), backend: int(l.pg.PID())}
	answer.notices, _ = l.pg.CustomData()["notices"].(ex.List)
	delete(l.pg.CustomData(), "notices")
	if found.FieldDescriptions != nil {
		answer.columns, answer.rows = []string{}, make([][]any, len(found.Rows))
	}
	for i := range answer.rows {
		answer.rows[i] = make([]any, len(found.FieldDescriptions))
	}
	for at, column := range found.FieldDescriptions {
		answer.columns = append(answer.columns, column.Name)
		read := codecOf(column.DataTypeOID, l.lookUp).read
		for i, row := range found.Rows {
			if row[at] != nil {
				answer.rows[i][at] = read(row[at], int(column.TypeModifier))
			}
		}
	}
	return answer
}

func (l *link) command(sql string) { l.send(pgStatement{sql: sql}) }

func (l *link) lookUp(sql string) [][]byte { return l.send(pgStatement{sql: sql}).Rows[0] }

func (l *link) send(statement pgStatement) (found *pgconn.Result) {
	l.exchange(nil, func() error {
		reader := l.pg.ExecParams(l.ctx, statement.sql, statement.values, statement.types, pgBinary, pgBinary)
		columns := slices.Clone(reader.FieldDescriptions())
		found = reader.Read()
		found.FieldDescriptions = columns
		return found.Err
	})
	return found
}

// exchange panics with what went wrong. An error of the server's quotes sql, unless that is nil.
func (l *link) exchange(sql any, request func() error) {
	if !l.inUse.TryLock() {
		panic(ex.NotPorted("a function that uses the database, made in a transaction and called by a task"))
	}
	defer l.inUse.Unlock()
	err := l.ctx.Err()
	if err == nil {
		err = request()
	}
	var refusal *pgconn.PgError
	switch {
	case err == nil:
	case !l.isOpen():
		panic(pgConnectionError(pgClosed))
	case errors.As(err, &refusal) && !l.pg.IsClosed():
		panic(pgServerError(refusal, int(l.pg.PID()), sql))
	case !l.pg.IsClosed():
		panic(ex.ArgumentError(err.Error()))
	default:
		l.sever()
		panic(pgLostFor(err))
	}
}

func pgList[T any](items []T) ex.List {
	list := make(ex.List, len(items))
	for i, item := range items {
		list[i] = item
	}
	return list
}
