package calls

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"app/internal/ex"
)

// After a longer silence, the application may have gone.
const quietTime = 10 * time.Millisecond

// gone is the panic of a closure whose calling process has died, so that nothing waits for it.
const gone = ex.Interrupted("the process that called the closure has died")

// A session is one attempt's calls into its process in the application, and the closures that it
// calls back.
//
// A closure cannot tell which process has called it, so only one goroutine at a time runs the
// handler's code, and says whose turn it is. Their calls into Elixir do overlap.
type session struct {
	*exchange
	*held
	ctx     context.Context
	numbers atomic.Uint64
	raised  atomic.Pointer[raisedInElixir] // the latest

	turn     chan struct{} // holds a value while nobody has the turn
	turnLock sync.Mutex
	isTaken  bool
	within   uint64 // the callback that has the turn, or 0
}

type raisedInElixir struct {
	failure *ex.Raised
	trace   string
}

func open(ctx context.Context, names []string, ids any) (s *session, err error) {
	s = &session{ctx: ctx, turn: make(chan struct{}, 1), isTaken: true}
	s.held = newHeld(s)
	if s.exchange, err = connect(s.held, "attempt", names, ids); err != nil {
		return nil, err
	}
	go s.listen(func(callback ex.List) { go s.answerApart(callback) })
	go s.keepAlive()
	return s, nil
}

// end lets the attempt's process end as a job's would, if the handler has returned or raised.
func (s *session) end(hasReturned bool) {
	if hasReturned && !s.hasFailed() {
		failureOf(func() { s.send(func() ex.List { return ex.List{ex.Atom("done")} }) })
	}
	s.fail(ex.Interrupted("the attempt has ended"))
}

// Call is part of ex.Elixir.
func (s *session) Call(name string, arguments []any, isEffect bool) any {
	ex.StopIfDone(s.ctx)
	if time.Since(time.Unix(0, s.heardAt.Load())) > quietTime || s.hasFailed() {
		s.probe()
	}
	if isEffect {
		ex.Effect(s.ctx, name)
	}
	return s.call(name, arguments)
}

// probe makes a job that has had no effect wait, if the application has gone.
func (s *session) probe() {
	if !ex.HadEffect(s.ctx) {
		if failure := failureOf(func() { s.call("to_string", ex.List{""}) }); failure != "" {
			panic(ex.NotPorted("the application, which went away: " + failure))
		}
	}
}

// IsInCallback is part of ex.Elixir.
func (s *session) IsInCallback() bool {
	s.turnLock.Lock()
	defer s.turnLock.Unlock()
	return s.within != 0
}

// giveTurn reports whether the caller had it: a written port's own goroutines may not.
func (s *session) giveTurn() (within uint64, hadTurn bool) {
	s.turnLock.Lock()
	defer s.turnLock.Unlock()
	if hadTurn, s.isTaken = s.isTaken, false; hadTurn {
		s.turn <- struct{}{}
	}
	return s.within, hadTurn
}

func (s *session) takeTurn(within uint64) {
	select {
	case <-s.turn:
	case <-s.failed:
		return
	}
	s.turnLock.Lock()
	defer s.turnLock.Unlock()
	s.isTaken, s.within = true, within
}

func (s *session) call(name string, arguments []any) any {
	number := s.numbers.Add(1)
	inbox := s.expect(number)
	defer s.inboxes.Delete(number)
	within, hadTurn := s.giveTurn()
	if hadTurn {
		defer s.takeTurn(within)
	}
	var named []uint64
	defer func() { s.retire(named) }()
	s.send(func() ex.List {
		s.justNamed = &named
		return ex.List{ex.Atom("call"), int(number), int(within), name, arguments, s.takeReleased()}
	})
	message := s.receive(inbox)
	for ; message[0] == ex.Atom("callback"); message = s.receive(inbox) {
		s.answer(message)
	}
	kind, _ := message[2].(ex.Atom)
	switch kind {
	case "ok":
		return message[3]
	case "gone":
		panic(gone)
	}
	failure := &ex.Raised{Kind: kind, Value: message[3]}
	trace, _ := message[4].(string)
	s.raised.Store(&raisedInElixir{failure, trace})
	panic(failure)
}

// answerApart is for a closure that another process, such as a task, has called.
func (s *session) answerApart(callback ex.List) {
	// What goes wrong is the exchange's failure, which the handler's own goroutine meets.
	defer func() { _ = recover() }()
	s.answer(callback)
}

func (s *session) answer(callback ex.List) {
	defer func() {
		// Elixir must not rescue this, and so commit what was done so far.
		if recovered := recover(); recovered != nil && recovered != any(gone) {
			panic(s.fail(recovered))
		}
	}()
	closure, err := s.closure(count(callback[3]))
	if err != nil {
		panic(ex.CallFailed(err.Error()))
	}
	s.takeTurn(count(callback[1]))
	defer s.giveTurn()
	if s.hasFailed() {
		panic(s.failure)
	}
	kind := ex.Atom("ok")
	value, failure := ex.TryValue(func() any { return ex.Call(closure, callback[4].(ex.List)...) })
	if failure != nil {
		kind, value = failure.Kind, failure.Value
	}
	var named []uint64
	s.send(func() ex.List {
		s.justNamed = &named
		return ex.List{ex.Atom("return"), callback[1], kind, value}
	})
	s.retire(named)
}
