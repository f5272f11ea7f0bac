package calls

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"app/internal/ex"
)

const pingsBeforeIdle = 4

// An exchange is the messages of one connection, which several goroutines may share.
type exchange struct {
	endpoint endpoint
	channel  *channel
	parties  parties
	// For each name that the application cannot call: "", or why only its worker can.
	obstacles map[string]string
	heardAt   atomic.Int64

	sending sync.Mutex
	// By the number of each call that is under way: a channel for its callbacks and its reply.
	inboxes sync.Map
	failing sync.Once
	failure any // to panic with, once failed is closed
	failed  chan struct{}
}

// connect gives an error if nothing has reached the application. ids are a job's own and its row's.
func connect(p parties, role ex.Atom, names []string, ids any) (*exchange, error) {
	where, err := configured()
	if err != nil {
		return nil, err
	}
	x := &exchange{endpoint: where, parties: p, obstacles: map[string]string{}, failed: make(chan struct{})}
	if x.channel, err = where.connect(); err != nil {
		return nil, fmt.Errorf("%v, which cannot be reached: %w", where, err)
	}
	if err = x.greet(ex.List{ex.Atom("hello"), role, ex.Normalize(names), ids}); err != nil {
		x.channel.Close()
		return nil, err
	}
	return x, nil
}

func (x *exchange) greet(hello ex.List) error {
	var welcome ex.List
	err := x.channel.write(encode(hello, x.parties))
	if err == nil {
		welcome, err = x.read()
	}
	if err != nil {
		return fmt.Errorf("%v, which cannot be reached: %w", x.endpoint, err)
	}
	if !is(welcome, "welcome", 4) || !ex.IsMap(welcome[3]) || count(welcome[2]) == 0 {
		return fmt.Errorf("%v, which refuses: %v", x.endpoint, welcome[len(welcome)-1])
	}
	x.channel.mostBytes, x.channel.idle = int(count(welcome[1])), time.Duration(count(welcome[2]))*time.Millisecond
	for name, why := range welcome[3].(ex.Map).All() {
		x.obstacles[fmt.Sprint(name)], _ = why.(string)
	}
	return nil
}

func is(message ex.List, kind ex.Atom, length int) bool {
	return len(message) == length && message[0] == kind
}

// count gives 0 for anything but a positive integer.
func count(value any) uint64 {
	number, _ := value.(int)
	return uint64(max(number, 0))
}

func (x *exchange) read() (ex.List, error) {
	data, err := x.channel.read()
	if err != nil {
		return nil, err
	}
	x.heardAt.Store(time.Now().UnixNano())
	decoded, err := decode(data, x.parties)
	if message, _ := decoded.(ex.List); len(message) > 0 {
		return message, err
	} else if err == nil {
		err = errNotUnderstood
	}
	return nil, err
}

// listen passes messages on until the exchange fails. unclaimed gets the callbacks of no call.
func (x *exchange) listen(unclaimed func(callback ex.List)) {
	for {
		message, err := x.read()
		switch {
		case err != nil:
			x.fail(x.lost(err))
			return
		case is(message, "pong", 1):
		case is(message, "reply", 5) && x.deliver(message[1], message):
		case is(message, "callback", 5) && ex.IsList(message[4]):
			if !x.deliver(message[2], message) {
				unclaimed(message)
			}
		case is(message, "failed", 2):
			x.fail(ex.CallFailed(fmt.Sprintf("%v ended the attempt: %v", x.endpoint, message[1])))
			return
		default:
			x.fail(x.lost(errNotUnderstood))
			return
		}
	}
}

func (x *exchange) deliver(call any, message ex.List) bool {
	inbox, ok := x.inboxes.Load(count(call))
	if ok {
		select {
		case inbox.(chan ex.List) <- message:
		case <-x.failed:
		}
	}
	return ok
}

// keepAlive tells the application now and then that this worker is not dead, and so hears back.
func (x *exchange) keepAlive() {
	ticker := time.NewTicker(x.channel.idle / pingsBeforeIdle)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			// A message that is being sent does as well.
			if x.sending.TryLock() {
				_ = x.channel.write(encode(ex.List{ex.Atom("ping")}, x.parties))
				x.sending.Unlock()
			}
		case <-x.failed:
			return
		}
	}
}

// send has build make the message at the moment when the order of messages is fixed.
func (x *exchange) send(build func() ex.List) {
	x.sending.Lock()
	defer x.sending.Unlock()
	defer func() {
		if recovered := recover(); recovered != nil {
			panic(x.fail(recovered))
		}
	}()
	if x.hasFailed() {
		panic(x.failure)
	}
	data := encode(build(), x.parties)
	if len(data)-headerBytes > x.channel.mostBytes {
		panic(ex.CallFailed(x.channel.tooLarge()))
	} else if err := x.channel.write(data); err != nil {
		panic(x.lost(err))
	}
}

// expect gives the inbox of a call. A call's process sends one message and then waits.
func (x *exchange) expect(call uint64) chan ex.List {
	inbox := make(chan ex.List, 2)
	x.inboxes.Store(call, inbox)
	return inbox
}

func (x *exchange) receive(inbox chan ex.List) ex.List {
	select {
	case message := <-inbox:
		return message
	case <-x.failed:
		// An answer that came before the failure still holds.
		if len(inbox) > 0 {
			return <-inbox
		}
		panic(x.failure)
	}
}

func (x *exchange) lost(cause error) ex.CallFailed {
	return ex.CallFailed(fmt.Sprintf("the answer from %v was lost: %v", x.endpoint, cause))
}

func (x *exchange) hasFailed() bool {
	select {
	case <-x.failed:
		return true
	default:
		return false
	}
}

// fail hangs up, which kills the attempt's process. It gives the first reason that there was.
func (x *exchange) fail(failure any) any {
	x.failing.Do(func() {
		x.failure = failure
		close(x.failed)
		x.channel.Close()
	})
	return x.failure
}

// failureOf gives the ex.CallFailed that work panicked with, if it did.
func failureOf(work func()) (failure ex.CallFailed) {
	defer func() {
		recovered, ok := recover(), false
		if failure, ok = recovered.(ex.CallFailed); !ok && recovered != nil {
			panic(recovered)
		}
	}()
	work()
	return ""
}
