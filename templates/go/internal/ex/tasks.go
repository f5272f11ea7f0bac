package ex

import (
	"context"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

// Each task is a goroutine with a context of its own. It is linked to the job: if it crashes, the job fails.

const taskTimeout = 5000

var taskNumbers atomic.Int64

type task struct {
	stop  context.CancelFunc
	once  sync.Once
	inbox chan *task // is sent the task once it has ended

	ending   any // {:ok, value} or {:exit, reason}
	timedOut bool
}

// needTaskFunction refuses one that would go on using the context of the process that made it.
func needTaskFunction(ctx context.Context, function any, arity int) {
	bound := TermIn(ctx, function)
	if require(IsFunction(bound, arity)); !is[*closure](bound) {
		panic(NotPorted("a task whose function takes no context"))
	}
}

func startTask(ctx context.Context, inbox chan *task, function any, arguments ...any) *task {
	StopIfDone(ctx)
	started := &task{inbox: inbox}
	ctx, started.stop = context.WithCancel(context.WithValue(ctx, processKey{}, &Process{}))
	go func() {
		defer started.stop()
		defer func() {
			recovered := recover()
			if raised, ok := recovered.(*Raised); ok && raised.Kind == "exit" && raised.Value == Atom("normal") {
				started.end(Tuple{Atom("exit"), Atom("normal")}, false)
			} else if recovered != nil && ctx.Err() == nil {
				currentRun(ctx).crash(Crash{recovered, string(debug.Stack())})
			}
		}()
		started.end(Ok{Call(TermIn(ctx, function), arguments...)}, false)
	}()
	return started
}

func (t *task) end(ending any, timedOut bool) {
	t.once.Do(func() {
		t.ending, t.timedOut = ending, timedOut
		t.inbox <- t
	})
}

func (t *task) timeOut() {
	t.end(Tuple{Atom("exit"), Atom("timeout")}, true)
	t.stop()
}

// within returns a context that is done after an Elixir timeout.
func within(ctx context.Context, timeout any) (context.Context, context.CancelFunc) {
	if timeout == Atom("infinity") {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Duration(needCount(timeout, 0))*time.Millisecond)
}

// receiveTask returns the next task to end, or nil once waiting is done.
func receiveTask(ctx, waiting context.Context, inbox chan *task) (ended *task) {
	defer StopIfDone(ctx)
	select {
	case ended = <-inbox:
	case <-waiting.Done():
		if len(inbox) > 0 {
			ended = <-inbox
		}
	}
	return ended
}

// ownedTask has no inbox if it has been heard from already.
func ownedTask(ctx context.Context, value any) *task {
	fields := needStruct(value, "Task")
	known, isOwned := ProcessOf(ctx).tasks.Load(fields.at("ref"))
	if !isOwned {
		panic(ArgumentError("task " + Inspect(value) + " must be queried from the owner"))
	}
	return known.(*task)
}

func awaitTask(ctx, waiting context.Context, value any) *task {
	ended := receiveTask(ctx, waiting, ownedTask(ctx, value).inbox)
	if ended != nil {
		ProcessOf(ctx).tasks.Store(Field(value, "ref"), &task{})
	}
	return ended
}

// replyOf returns a task's value, or exits as the function of Task does that was waiting for it.
func replyOf(ended *task, function Atom, arguments ...any) any {
	var reason any = Atom("timeout")
	if ended != nil {
		if reply, ok := ended.ending.(Ok); ok {
			return reply.Value
		}
		_, reason = needPair(ended.ending)
	}
	return Exit(Tuple{reason, Tuple{Module("Task"), function, arguments}})
}

// TaskAsync is Task.async/1.
func TaskAsync(ctx context.Context, function any) any {
	needTaskFunction(ctx, function, 0)
	number := int(taskNumbers.Add(1))
	ProcessOf(ctx).tasks.Store(number, startTask(ctx, make(chan *task, 1), function))
	return NewStruct("Task", "mfa", Tuple{Atom("erlang"), Atom("apply"), 2}, "owner", 0, "pid", number, "ref", number)
}

// TaskYield is Task.yield/1,2.
func TaskYield(ctx context.Context, value any, timeout ...any) any {
	waiting, cancel := within(ctx, optional(timeout, 0, taskTimeout))
	defer cancel()
	if ended := awaitTask(ctx, waiting, value); ended != nil {
		return ended.ending
	}
	return nil
}

// TaskAwait is Task.await/1,2.
func TaskAwait(ctx context.Context, value any, timeout ...any) any {
	limit := optional(timeout, 0, taskTimeout)
	waiting, cancel := within(ctx, limit)
	defer cancel()
	return replyOf(awaitTask(ctx, waiting, value), "await", value, limit)
}

// TaskAwaitMany is Task.await_many/1,2.
func TaskAwaitMany(ctx context.Context, tasks any, timeout ...any) List {
	limit := optional(timeout, 0, taskTimeout)
	waiting, cancel := within(ctx, limit)
	defer cancel()
	values, ended := List{}, map[any]*task{}
	for _, value := range need[List](tasks) {
		number := needStruct(value, "Task").at("ref")
		if ended[number] == nil {
			ended[number] = awaitTask(ctx, waiting, value)
		}
		values = append(values, replyOf(ended[number], "await_many", tasks, limit))
	}
	return values
}

// TaskShutdown is Task.shutdown/1,2. A task that does not trap exits ends at once, whatever time it is given.
func TaskShutdown(ctx context.Context, value any, _ ...any) any {
	running := ownedTask(ctx, value)
	if running.inbox == nil {
		return nil
	}
	if running.timeOut(); awaitTask(ctx, ctx, value).timedOut {
		return nil
	}
	return running.ending
}

// TaskAsyncStream is Task.async_stream/2,3.
func TaskAsyncStream(ctx context.Context, items, function any, options ...any) any {
	needTaskFunction(ctx, function, 1)
	given := map[Atom]any{"max_concurrency": runtime.NumCPU(), "ordered": true, "timeout": taskTimeout}
	for name, value := range needOptions(optional(options, 0, List{}), "max_concurrency", "on_timeout", "ordered", "timeout", "zip_input_on_exit") {
		given[name] = value
	}
	return NewStream(func(yield func(any) bool) {
		most, _ := given["max_concurrency"].(int)
		if most < 1 {
			panic(ArgumentError(":max_concurrency must be an integer greater than zero"))
		}
		ctx, stopAll := context.WithCancel(ctx)
		defer stopAll()
		stream := taskStream{given, make(chan *task, most), map[*task]streamedTask{}, map[int]any{}, 0}
		place := 0
		for item := range Iterate(items) {
			stream.start(ctx, function, item, place)
			if place++; len(stream.running) == most && !stream.deliver(ctx, yield) {
				return
			}
		}
		for len(stream.running) > 0 && stream.deliver(ctx, yield) {
		}
	})
}

type streamedTask struct {
	place int
	item  any
	timer *time.Timer
}

// taskStream is one walk of an async_stream.
type taskStream struct {
	options   map[Atom]any
	inbox     chan *task
	running   map[*task]streamedTask
	finished  map[int]any // by place
	delivered int
}

func (s *taskStream) start(ctx context.Context, function, item any, place int) {
	started, entry := startTask(ctx, s.inbox, function, item), streamedTask{place: place, item: item}
	if timeout := s.options["timeout"]; timeout != Atom("infinity") {
		entry.timer = time.AfterFunc(time.Duration(needCount(timeout, 0))*time.Millisecond, started.timeOut)
	}
	s.running[started] = entry
}

// deliver waits for one task, yields all that is now due, and reports whether to go on.
func (s *taskStream) deliver(ctx context.Context, yield func(any) bool) bool {
	ended := receiveTask(ctx, ctx, s.inbox)
	entry, ending := s.running[ended], ended.ending
	if delete(s.running, ended); entry.timer != nil {
		entry.timer.Stop()
	}
	if ended.timedOut && s.options["on_timeout"] != Atom("kill_task") {
		Exit(Tuple{Atom("timeout"), Tuple{Module("Task.Supervised"), Atom("stream"), List{s.options["timeout"]}}})
	}
	if tag, reason := needPair(ending); tag != atomOk && Truthy(s.options["zip_input_on_exit"]) {
		ending = Tuple{tag, Pair(entry.item, reason)}
	}
	if !Truthy(s.options["ordered"]) {
		entry.place = s.delivered
	}
	for s.finished[entry.place] = ending; s.finished[s.delivered] != nil; s.delivered++ {
		if !yield(s.finished[s.delivered]) {
			return false
		}
		delete(s.finished, s.delivered)
	}
	return true
}
