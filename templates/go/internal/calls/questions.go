package calls

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"app/internal/ex"
)

// The library words these as Elixir does.
var ourOwn = strings.Fields("ArgumentError ArithmeticError CaseClauseError FunctionClauseError KeyError MatchError RuntimeError Stream URI WithClauseError")

// questions are what the library asks the application outside any attempt: settings, and protocols
// of structs. They change nothing, so they share one connection, and may be asked twice.
type questions struct {
	mutex    sync.Mutex
	exchange *exchange
	number   uint64
}

// Setting is part of ex.Application.
func (q *questions) Setting(application, key string) any {
	if found, ok := q.ask("setting "+application+"."+key, ex.List{}).(ex.Ok); ok {
		return found.Value
	}
	return ex.Missing
}

// Protocol is part of ex.Application.
func (q *questions) Protocol(question string, value ex.Map, options ...any) (answer string, ok bool) {
	if name := ex.StructName(value); question == "inspect" || question == "message" {
		if _, hasArrived := arrived.Load(name); !hasArrived || slices.Contains(ourOwn, name) {
			return "", false
		}
		defer func() {
			// Only the application knows which of the fields are private.
			if recover() != nil {
				answer, ok = "#"+name+"<...>", true
			}
		}()
	}
	return ex.Text(q.ask(question, append(ex.List{value}, options...))), true
}

func (q *questions) obstacles(names []string) (map[string]string, error) {
	x, err := connect(q, "other", names, nil)
	if err != nil {
		return nil, err
	}
	x.channel.Close()
	return x.obstacles, nil
}

func (q *questions) ask(name string, arguments ex.List) any {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	var reply ex.List
	// The application closes a connection that is idle.
	if failureOf(func() { reply = q.reply(name, arguments) }) != "" {
		reply = q.reply(name, arguments)
	}
	if kind, _ := reply[2].(ex.Atom); kind != "ok" {
		panic(&ex.Raised{Kind: kind, Value: reply[3]})
	}
	return reply[3]
}

func (q *questions) reply(name string, arguments ex.List) ex.List {
	if q.exchange == nil || q.exchange.hasFailed() {
		x, err := connect(q, "other", nil, nil)
		if err != nil {
			panic(ex.NotPorted(err.Error()))
		}
		q.exchange = x
		go x.listen(func(ex.List) {})
	}
	q.number++
	inbox := q.exchange.expect(q.number)
	defer q.exchange.inboxes.Delete(q.number)
	q.exchange.send(func() ex.List { return ex.List{ex.Atom("call"), int(q.number), 0, name, arguments, ex.List{}} })
	return q.exchange.receive(inbox)
}

func (q *questions) name(out []byte, value any) []byte {
	text := "#Function<>"
	if handle, ok := value.(ex.Handle); ok {
		text = handle.String()
	}
	return append(sized(out, 'o', len(text)), text...)
}

func (q *questions) starter(ex.Map) any { panic(ex.CallFailed("a stream cannot be printed")) }

func (q *questions) closure(uint64) (any, error) { return nil, errNotUnderstood }

func (q *questions) handle(_ uint64, _ int, text string) (ex.Handle, error) {
	return nil, fmt.Errorf("%s can only be used in an attempt's own process", text)
}
