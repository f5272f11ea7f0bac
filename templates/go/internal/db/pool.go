package db

// The process's connections. They are opened as jobs need them.

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"app/internal/ex"
	"app/internal/runtime"
)

const (
	// Beyond one for each running job, for tasks and the outbox.
	poolSpare            = 10
	poolRetry, poolPause = 2 * time.Second, 250 * time.Millisecond
)

var poolJobs atomic.Int64

func init() {
	runtime.OnServing = append(runtime.OnServing, func(_ context.Context, _ *runtime.Project, limits map[string]int) {
		for _, limit := range limits {
			poolJobs.Add(int64(limit))
		}
		if problem := pgConfigured().problem; problem != "" {
			slog.Warn("the job types that use the database wait for " + string(problem))
		} else {
			slog.Info(fmt.Sprintf("the database pool opens up to %d connections", poolSize()))
		}
	})
}

func poolSize() int { return cmp.Or(pgConfigured().poolSize, int(poolJobs.Load())+poolSpare) }

var poolOpened = sync.OnceValue(func() *pgxpool.Pool {
	config := pgConfigured().config
	config.MaxConns = int32(poolSize())
	// The first exchange of each use finds a dead connection.
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	config.ConnConfig.OnNotice = func(conn *pgconn.PgConn, notice *pgconn.Notice) {
		earlier, _ := conn.CustomData()["notices"].(ex.List)
		conn.CustomData()["notices"] = append(earlier, pgReport((*pgconn.PgError)(notice)))
	}
	opened, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		panic(pgMalformed)
	}
	return opened
})

// poolTake waits for a busy pool until ctx is done, and for a database that is away a moment.
func poolTake(ctx context.Context) *pgxpool.Conn {
	var refusal error
	start := time.Now()
	for ctx.Err() == nil && (refusal == nil || time.Since(start) < poolRetry) {
		conn, err := poolOpened().Acquire(ctx)
		if err == nil {
			return conn
		} else if ctx.Err() == nil {
			refusal = err
			time.Sleep(poolPause)
		}
	}
	if refusal != nil {
		panic(pgLostFor(refusal))
	} else if int(poolOpened().Stat().AcquiredConns()) < poolSize() {
		panic(pgSilent)
	}
	waited := time.Since(start).Milliseconds()
	panic(pgConnectionError(fmt.Sprintf("connection not available and request was dropped from queue after %dms", waited)))
}
