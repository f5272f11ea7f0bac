package calls

import (
	"container/list"
	"encoding/binary"
	"fmt"
	"iter"
	"runtime"
	"sync"

	"app/internal/ex"
)

const (
	// Elixir cannot say when it drops a closure, so those that it has not used for longest go.
	mostClosures   = 10_000
	mostParameters = 20
)

// held is what each side of a session keeps for the other: closures here, and handles in Elixir.
type held struct {
	session   *session
	justNamed *[]uint64 // the closures in the message that is being sent

	mutex    sync.Mutex
	last     uint64
	closures map[uint64]*keptClosure
	retired  list.List // the numbers of those that no call is using, the latest last
	released ex.List   // the handles that nothing holds any more
}

type keptClosure struct {
	function any
	place    *list.Element // in retired
}

func newHeld(s *session) *held { return &held{session: s, closures: map[uint64]*keptClosure{}} }

func (h *held) name(out []byte, value any) []byte {
	if handle, ok := value.(*handle); ok && handle.session == h.session {
		return binary.BigEndian.AppendUint64(append(out, 'h'), handle.number)
	} else if ok {
		panic(ex.CallFailed(handle.text + " belongs to another attempt"))
	} else if ex.Arity(value) > mostParameters {
		panic(ex.CallFailed(fmt.Sprintf("a closure has more than %d parameters", mostParameters)))
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.last++
	h.closures[h.last], *h.justNamed = &keptClosure{function: value}, append(*h.justNamed, h.last)
	return append(binary.BigEndian.AppendUint64(append(out, 'k'), h.last), byte(ex.Arity(value)))
}

func (h *held) retire(numbers []uint64) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, number := range numbers {
		h.closures[number].place = h.retired.PushBack(number)
		if h.retired.Len() > mostClosures {
			delete(h.closures, h.retired.Remove(h.retired.Front()).(uint64))
		}
	}
}

func (h *held) closure(number uint64) (any, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	kept := h.closures[number]
	if kept == nil {
		return nil, fmt.Errorf("the application kept a closure unused while it got %d others", mostClosures)
	} else if kept.place != nil {
		h.retired.MoveToBack(kept.place)
	}
	return kept.function, nil
}

func (h *held) starter(stream ex.Map) any {
	return func() any {
		next, stop := iter.Pull(ex.Iterate(stream))
		step := func() any {
			if item, ok := next(); ok {
				return ex.List{item}
			}
			return ex.List{}
		}
		return ex.Tuple{step, func() any { stop(); return nil }}
	}
}

func (h *held) handle(number uint64, arity int, text string) (ex.Handle, error) {
	made := &handle{h.session, number, arity, text}
	runtime.AddCleanup(made, h.release, number)
	return made, nil
}

func (h *held) release(number uint64) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.released = append(h.released, int(number))
}

func (h *held) takeReleased() (released ex.List) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	released, h.released = h.released, nil
	return released
}

// handle is an ex.Handle.
type handle struct {
	session *session
	number  uint64
	arity   int
	text    string
}

func (h *handle) Number() uint64 { return h.number }
func (h *handle) Arity() int     { return h.arity }
func (h *handle) String() string { return h.text }

func (h *handle) Call(arguments []any) any {
	return h.session.Call("apply", ex.List{h, arguments}, true)
}

func (h *handle) Items(enumerable any) iter.Seq[any] {
	return func(yield func(any) bool) {
		cursor := ex.List{h.session.call("start", ex.List{enumerable})}
		isLeftEarly := false
		defer func() {
			if isLeftEarly && !h.session.hasFailed() {
				ex.Try(func() { h.session.call("halt", cursor) })
			}
		}()
		for !isLeftEarly {
			found := h.session.call("next", cursor).(ex.List)
			if len(found) == 0 {
				return
			}
			isLeftEarly = true
			isLeftEarly = !yield(found[0])
		}
	}
}
