package db

// Jobs that are enqueued in a transaction. They wait in a row of oban_jobs until it commits.
//
// Oban leaves such a row alone: it is scheduled for the year 9999, in a queue that nobody runs. Its
// sender holds its lock, and deletes it once the server has the job. A sweeper first sets `attempt`,
// so that the job's own process, which sends without asking the server, no longer takes it.

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"app/internal/ex"
	"app/internal/runtime"
)

const (
	outboxRound     = 5 * time.Second
	outboxFindTable = `
SELECT format('%I.%I', n.nspname, c.relname)
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.relname = 'oban_jobs' AND c.relkind IN ('r', 'p')
  AND has_table_privilege(c.oid, 'INSERT') AND has_schema_privilege(n.oid, 'USAGE')
ORDER BY pg_table_is_visible(c.oid) DESC, c.oid LIMIT 1`
	outboxNow  = `timezone('UTC', clock_timestamp())`
	outboxOurs = `state = 'scheduled' AND queue = 'oban2ojs-outbox'`
	outboxAdd  = `
INSERT INTO %[1]s (state, queue, worker, args, inserted_at, scheduled_at)
SELECT 'scheduled', 'oban2ojs-outbox', 'oban2ojs.Outbox', args, ` + outboxNow + `, '9999-01-01'
FROM unnest($1::jsonb[]) WITH ORDINALITY AS given (args, place) ORDER BY place
RETURNING id`
	outboxRemove  = `DELETE FROM %[1]s WHERE id = $1`
	outboxTakeOwn = `
DELETE FROM %[1]s WHERE ` + outboxOurs + ` AND id IN (
  SELECT id FROM %[1]s WHERE ` + outboxOurs + ` AND id = ANY($1) AND attempt = 0 FOR UPDATE SKIP LOCKED
) RETURNING id`
	outboxMark = `
UPDATE %[1]s SET attempt = 1, attempted_at = ` + outboxNow + ` WHERE ` + outboxOurs + ` AND id IN (
  SELECT id FROM %[1]s WHERE ` + outboxOurs + ` AND attempt = 0 AND inserted_at < ` + outboxNow + ` - interval '2 s'
  FOR UPDATE SKIP LOCKED
)`
	// The wait lets a request of the process that died reach the server first.
	outboxTakeMarked = `
DELETE FROM %[1]s WHERE ` + outboxOurs + ` AND id = (
  SELECT id FROM %[1]s WHERE ` + outboxOurs + ` AND attempt = 1 AND attempted_at < ` + outboxNow + ` - interval '3 s'
    AND id > $1 AND (args->>'worker' IS NULL OR args->>'worker' = ANY($2))
  ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED
) RETURNING id, args`
)

var outboxFound atomic.Value

// An outbox is that of one transaction.
type outbox struct{ rows []outboxRow }

type outboxRow struct {
	runtime.Deferred
	id int // 0 while it is not stored
}

func init() {
	runtime.OnServing = append(runtime.OnServing, func(stopping context.Context, project *runtime.Project, _ map[string]int) {
		if pgConfigured().problem == "" {
			go outboxKeepSweeping(stopping, project.Tables)
		}
	})
}

// Insert is for the runtime.
func (o *outbox) Insert(ctx context.Context, jobs []runtime.NewJob) (results []*runtime.Job, err error) {
	defer ex.RaisedAsError(&err)
	for _, job := range jobs {
		entry, isDuplicate := runtime.DeferInsert(job), false
		if entry.IsUnique() {
			if at := slices.IndexFunc(o.rows, func(row outboxRow) bool { return row.Blocks(job) }); at >= 0 {
				var isChanged bool
				if entry, isChanged = o.rows[at].ReplacedBy(job); isChanged {
					o.withdraw(ctx, at)
					o.rows = append(o.rows, outboxRow{Deferred: entry})
				}
				isDuplicate = true
			}
		}
		if !isDuplicate {
			o.rows = append(o.rows, outboxRow{Deferred: entry})
		}
		results = append(results, entry.Result())
		results[len(results)-1].Conflict = isDuplicate
	}
	o.store(ctx)
	return results, nil
}

// Cancel is for the runtime.
func (o *outbox) Cancel(ctx context.Context, id string) (err error) {
	defer ex.RaisedAsError(&err)
	if at := slices.IndexFunc(o.rows, func(row outboxRow) bool { return row.ID == id && row.Job != nil }); at >= 0 {
		o.withdraw(ctx, at)
		return nil
	}
	o.rows = append(o.rows, outboxRow{Deferred: runtime.Deferred{ID: id}})
	o.store(ctx)
	return nil
}

func (o *outbox) withdraw(ctx context.Context, at int) {
	if o.rows[at].id > 0 {
		outboxExecute(ctx, outboxRemove, o.rows[at].id)
	}
	o.rows = slices.Delete(o.rows, at, at+1)
}

// store writes the rows that are new, which are the last.
func (o *outbox) store(ctx context.Context) {
	first := len(o.rows)
	for first > 0 && o.rows[first-1].id == 0 {
		first--
	}
	fresh := o.rows[first:]
	o.rows = o.rows[:first]
	if runtime.IsDryRun(ctx) {
		execute(ctx, "SELECT", nil, options{}) // fails where an insert would
	} else if len(fresh) > 0 {
		var stored ex.List
		for _, row := range fresh {
			stored = append(stored, row.Stored())
		}
		for i, id := range outboxIDs(outboxExecute(ctx, outboxAdd, stored)) {
			fresh[i].id = id
		}
	}
	o.rows = append(o.rows, fresh...)
}

// send is for after the commit. Whatever fails now, the jobs are safe in their rows.
func (o *outbox) send(ctx context.Context) {
	if len(o.rows) == 0 {
		return
	}
	var ids ex.List
	var entries []runtime.Deferred
	for _, row := range o.rows {
		ids, entries = append(ids, row.id), append(entries, row.Deferred)
	}
	if runtime.IsDryRun(ctx) {
		runtime.ListDeferred(ctx, entries)
		return
	}
	err := outboxAtomically(ctx, func(ctx context.Context) error {
		taken := outboxIDs(outboxExecute(ctx, outboxTakeOwn, ids))
		entries = nil
		for _, row := range o.rows {
			if _, isTaken := slices.BinarySearch(taken, row.id); isTaken {
				entries = append(entries, row.Deferred)
			}
		}
		return runtime.SendDeferred(ctx, entries, false)
	})
	ex.StopIfDone(ctx)
	if err != nil {
		slog.Warn("the jobs of a transaction are left in the outbox", "error", err)
	}
}

// outboxAtomically commits unless body fails.
func outboxAtomically(ctx context.Context, body func(context.Context) error) (err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = fmt.Errorf("%v", recovered)
		}
	}()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ctx = ex.Running(ctx, false)
	_, release := sessionHold(ctx, ex.Atom("infinity"), "BEGIN")
	defer release()
	if err = body(ctx); err == nil {
		pgCommand(ctx, "COMMIT")
	}
	return err
}

// outboxTable returns "" if there is none. Any instance's will do, as long as every worker chooses the same.
func outboxTable(ctx context.Context) string {
	if outboxFound.Load() == nil {
		for _, row := range execute(ctx, outboxFindTable, nil, options{}).rows {
			outboxFound.Store(row[0])
		}
	}
	table, _ := outboxFound.Load().(string)
	return table
}

func outboxExecute(ctx context.Context, sql string, params ...any) [][]any {
	table := outboxTable(ctx)
	if table == "" {
		panic(raised("RuntimeError", "message", "enqueueing in a transaction needs the table oban_jobs, as an outbox"))
	}
	return execute(ctx, fmt.Sprintf(sql, table), params, options{writes: true}).rows
}

func outboxIDs(rows [][]any) (ids []int) {
	for _, row := range rows {
		ids = append(ids, row[0].(int))
	}
	slices.Sort(ids)
	return ids
}

// outboxSweep sends the jobs of processes that died, or lost the server, just after a commit.
func outboxSweep(stopping context.Context, tables *runtime.Tables) error {
	for last, isDone := 0, false; !isDone; {
		before := last
		err := outboxAtomically(stopping, func(ctx context.Context) error {
			if isDone = outboxTable(ctx) == ""; isDone {
				return nil
			}
			rows := outboxExecute(ctx, outboxTakeMarked, last, pgList(tables.Workers()))
			if isDone = len(rows) == 0; isDone {
				outboxExecute(ctx, outboxMark)
				return nil
			}
			last = rows[0][0].(int)
			return runtime.SendDeferred(ctx, []runtime.Deferred{runtime.RestoreDeferred(rows[0][1], tables)}, true)
		})
		if err != nil && (last == before || runtime.IsOutage(err)) {
			return err
		} else if err != nil {
			slog.Error("a row stays in the outbox", "id", last, "error", err)
		}
	}
	return nil
}

func outboxKeepSweeping(stopping context.Context, tables *runtime.Tables) {
	for told := ""; ; {
		select {
		case <-stopping.Done():
			return
		case <-time.After(outboxRound):
		}
		if err := outboxSweep(stopping, tables); err == nil {
			told = ""
		} else if told != err.Error() && stopping.Err() == nil {
			told = err.Error()
			slog.Warn("the outbox could not be swept", "error", err)
		}
	}
}
