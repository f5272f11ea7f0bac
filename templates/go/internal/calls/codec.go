package calls

// Elixir values as the bytes of a message.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"sync"
	"unicode/utf8"

	"app/internal/ex"
)

const (
	deepest = 200
	tooDeep = "a message has more than 200 levels of nesting"
	// In a changeset from Worker.new: its worker, args and options, from which Elixir makes its own.
	given ex.Atom = "__given__"
)

var (
	errNotUnderstood = errors.New("a message was not understood")
	// arrived has the modules of the structs that the application has sent.
	arrived sync.Map
)

// parties gives numbers to the values that stay on their own side.
type parties interface {
	// name appends the bytes for a handle or a closure.
	name(out []byte, value any) []byte
	starter(stream ex.Map) any
	closure(number uint64) (any, error)
	handle(number uint64, arity int, text string) (ex.Handle, error)
}

func sized(out []byte, tag byte, size int) []byte {
	return binary.BigEndian.AppendUint32(append(out, tag), uint32(size))
}

func appendName(out []byte, name ex.Atom) []byte {
	if len(name) > math.MaxUint16 {
		panic(ex.CallFailed("a value has no form in Elixir"))
	}
	return append(binary.BigEndian.AppendUint16(out, uint16(len(name))), name...)
}

// encode leaves room for the message's length. It panics with ex.CallFailed.
func encode(message ex.List, p parties) []byte {
	return write(make([]byte, headerBytes, 256), message, deepest, p)
}

func write(out []byte, value any, room int, p parties) []byte {
	switch value := value.(type) {
	case nil:
		return append(out, 'n')
	case bool:
		if value {
			return append(out, 't')
		}
		return append(out, 'f')
	case int:
		if value >= 0 && value < 256 {
			return append(out, 'c', byte(value))
		}
		return binary.BigEndian.AppendUint64(append(out, 'i'), uint64(value))
	case *big.Int:
		return append(sized(out, "-++"[value.Sign()+1], len(value.Bytes())), value.Bytes()...)
	case float64:
		return binary.BigEndian.AppendUint64(append(out, 'd'), math.Float64bits(ex.Normalize(value).(float64)))
	case string:
		return append(sized(out, 's', len(value)), value...)
	case ex.Atom:
		return appendName(append(out, 'a'), value)
	case ex.Tail:
		return write(out, value.Value(), room, p)
	case ex.List:
		if len(value) > 0 && reflect.TypeOf(value[len(value)-1]) == reflect.TypeFor[ex.Tail]() {
			return writeItems(sized(out, 'p', len(value)), value, room, p)
		}
		return writeItems(sized(out, 'l', len(value)), value, room, p)
	case ex.Map:
		return writeMap(out, value, room, p)
	}
	if elements, ok := ex.Elements(value); ok {
		return writeItems(sized(out, 'u', len(elements)), elements, room, p)
	} else if _, ok := value.(ex.Handle); ok || isClosure(value) {
		return p.name(out, value)
	}
	// Written code may pass on Go's own values, such as a time.Time.
	normal := ex.Normalize(value)
	if reflect.TypeOf(normal) == reflect.TypeOf(value) {
		panic(ex.CallFailed(fmt.Sprintf("a %T has no form in Elixir", value)))
	}
	return write(out, normal, room, p)
}

func isClosure(value any) bool {
	function := reflect.TypeOf(value)
	if function.Kind() != reflect.Func {
		return ex.IsFunction(value)
	}
	return function.NumOut() == 1 || function.NumOut() == 2 && function.Out(1) == reflect.TypeFor[error]()
}

func writeItems(out []byte, items []any, room int, p parties) []byte {
	if room == 0 {
		panic(ex.CallFailed(tooDeep))
	}
	for _, item := range items {
		out = write(out, item, room-1, p)
	}
	return out
}

func writeMap(out []byte, value ex.Map, room int, p parties) []byte {
	switch ex.StructName(value) {
	case "Ecto.Changeset":
		if parts, ok := ex.Lookup(value, given).(ex.List); ok {
			return writeItems(sized(out, 'j', len(parts)), parts, room, p)
		}
	case "Stream", "File.Stream":
		if !ex.HasKey(value, ex.Enumerable) {
			return writeItems(sized(out, 'z', 1), ex.List{p.starter(value)}, room, p)
		}
	}
	keys, values, isRecord := make(ex.List, 0, value.Len()), make(ex.List, 0, value.Len()), value.Len() > 0
	for key, item := range value.All() {
		if _, isUnknown := item.(ex.Unknown); !isUnknown {
			_, isAtom := key.(ex.Atom)
			keys, values, isRecord = append(keys, key), append(values, item), isRecord && isAtom
		}
	}
	if !isRecord {
		out = writeItems(sized(out, 'm', 2*len(keys)), nil, room, p)
		for i, key := range keys {
			out = writeItems(out, ex.List{key, values[i]}, room, p)
		}
		return out
	}
	out = sized(out, 'r', 0)
	start := len(out)
	for _, key := range keys {
		out = appendName(out, key.(ex.Atom))
	}
	binary.BigEndian.PutUint32(out[start-4:], uint32(len(out)-start))
	return writeItems(out, values, room, p)
}

// A reader panics with an error, which decode returns.
type reader struct {
	rest    []byte
	parties parties
}

func decode(data []byte, p parties) (message any, err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			if err, _ = recovered.(error); err == nil {
				err = errNotUnderstood
			}
		}
	}()
	r := reader{data, p}
	if message = r.term(deepest); len(r.rest) > 0 {
		return nil, errNotUnderstood
	}
	return message, nil
}

func (r *reader) take(count int) (data []byte) {
	if count > len(r.rest) {
		panic(errNotUnderstood)
	}
	data, r.rest = r.rest[:count], r.rest[count:]
	return data
}

func (r *reader) size() int      { return int(binary.BigEndian.Uint32(r.take(4))) }
func (r *reader) number() uint64 { return binary.BigEndian.Uint64(r.take(8)) }

func (r *reader) atom() any {
	name := r.take(int(binary.BigEndian.Uint16(r.take(2))))
	if !utf8.Valid(name) {
		panic(errNotUnderstood)
	}
	return ex.NewAtom(string(name))
}

func (r *reader) term(room int) any {
	switch tag := r.take(1)[0]; tag {
	case 'n':
		return nil
	case 't', 'f':
		return tag == 't'
	case 'c':
		return int(r.take(1)[0])
	case 'i':
		return int(r.number())
	case '+', '-':
		number := new(big.Int).SetBytes(r.take(r.size()))
		if tag == '-' {
			number.Neg(number)
		}
		return ex.Normalize(number)
	case 'd':
		if number := math.Float64frombits(r.number()); !math.IsNaN(number) && !math.IsInf(number, 0) {
			return number
		}
	case 's':
		return string(r.take(r.size()))
	case 'a':
		return r.atom()
	case 'k':
		number, _ := r.number(), r.take(1)
		return must(r.parties.closure(number))
	case 'h':
		number, arity := r.number(), int(int16(binary.BigEndian.Uint16(r.take(2))))
		return must(r.parties.handle(number, max(arity, -1), string(r.take(r.size()))))
	case 'r':
		return r.record(room)
	case 'l', 'u', 'p', 'm':
		return collection(tag, r.items(r.size(), room))
	}
	panic(errNotUnderstood)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *reader) items(count, room int) ex.List {
	if room == 0 {
		panic(errors.New(tooDeep))
	} else if count > len(r.rest) {
		panic(errNotUnderstood)
	}
	items := make(ex.List, 0, min(count, 1024))
	for range count {
		items = append(items, r.term(room-1))
	}
	return items
}

func (r *reader) record(room int) (record ex.Map) {
	keys := reader{rest: r.take(r.size())}
	var names ex.List
	for len(keys.rest) > 0 {
		names = append(names, keys.atom())
	}
	for i, value := range r.items(len(names), room) {
		record = record.Put(names[i], value)
	}
	if name := ex.StructName(record); name != "" {
		if _, known := arrived.Load(name); !known {
			arrived.Store(name, true)
		}
	}
	return record
}

func collection(tag byte, items ex.List) any {
	switch last := len(items) - 1; {
	case tag == 'u':
		return ex.NewTuple(items...)
	case tag == 'm' && len(items)%2 == 0:
		return ex.NewMap(items...)
	case tag == 'p' && last >= 0:
		items[last] = ex.NewTail(items[last])
	case tag != 'l':
		panic(errNotUnderstood)
	}
	return items
}
