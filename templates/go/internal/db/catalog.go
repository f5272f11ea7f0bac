package db

// Which codec each of the database's types has. As in Postgrex, its send function decides.

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"app/internal/ex"
)

// A pgLookUp runs some SQL, and gives the columns of its one row.
type pgLookUp func(sql string) [][]byte

const pgTypeFacts = `
SELECT t.typname::text, p.proname::text, t.typbasetype::text, t.typelem::text, r.rngsubtype::text
FROM pg_catalog.pg_type t
LEFT JOIN pg_catalog.pg_proc p ON p.oid = t.typsend
LEFT JOIN pg_catalog.pg_range r ON r.rngtypid = t.oid
WHERE t.oid = %d`

// The flags of a range.
const (
	wireEmpty byte = 1 << iota
	wireHasLower
	wireHasUpper
	wireNoLower
	wireNoUpper
)

var codecsKnown sync.Map // by oid

func codecOf(oid uint32, lookUp pgLookUp) codec {
	if known, ok := codecsKnown.Load(oid); ok {
		return known.(codec)
	}
	facts := lookUp(fmt.Sprintf(pgTypeFacts, oid))
	oidAt := func(place int) uint32 {
		number, _ := strconv.ParseUint(string(facts[place]), 10, 32)
		return uint32(number)
	}
	name, sender, base, element := string(facts[0]), string(facts[1]), oidAt(2), oidAt(3)
	unknown := ex.NotPorted("a value of PostgreSQL's type " + name)
	found := codec{func([]byte, any) []byte { panic(unknown) }, func([]byte, int) any { panic(unknown) }}
	switch {
	case base != 0:
		found = codecOf(base, lookUp)
	case sender == "array_send":
		found = codecForArray(element, codecOf(element, lookUp))
	case sender == "range_send":
		found = codecForRange(codecOf(oidAt(4), lookUp))
	case sender == "record_send":
		found.read = func(data []byte, _ int) any { return wireReadRecord(data, lookUp) }
	case codecsBySender[sender].read != nil:
		found = codecsBySender[sender]
	}
	// A record names the types of its own fields, so its codec holds on to the connection.
	if _, isLasting := codecsKnown.Load(max(base, element)); isLasting || sender != "array_send" && sender != "record_send" {
		codecsKnown.Store(oid, found)
	}
	return found
}

func wireInt(data []byte) int { return int(int32(binary.BigEndian.Uint32(data))) }

func wireAppendInts(data []byte, numbers ...int) []byte {
	for _, number := range numbers {
		data = binary.BigEndian.AppendUint32(data, uint32(number))
	}
	return data
}

func (c codec) writeSized(data []byte, value any) []byte {
	if value == nil {
		return wireAppendInts(data, -1)
	}
	written := c.write(nil, value)
	return append(wireAppendInts(data, len(written)), written...)
}

func (c codec) readSized(data []byte, modifier int) (value any, rest []byte) {
	size, data := wireInt(data), data[4:]
	if size < 0 {
		return nil, data
	}
	return c.read(data[:size], modifier), data[size:]
}

func codecForArray(oid uint32, item codec) codec {
	write := func(data []byte, value any) []byte {
		items, ok := value.(ex.List)
		if !ok {
			panic(codecRefusal(value, "a list"))
		}
		bounds := []int{len(items), 1}
		for len(items) > 0 && ex.IsList(items[0]) {
			length, flat := len(items[0].(ex.List)), ex.List{}
			for _, one := range items {
				inner, ok := one.(ex.List)
				if !ok || len(inner) != length {
					panic(ex.ArgumentError("nested lists must have lists with matching lengths"))
				}
				flat = append(flat, inner...)
			}
			bounds, items = append(bounds, length, 1), flat
		}
		data = wireAppendInts(wireAppendInts(data, len(bounds)/2, 0, int(oid)), bounds...)
		for _, one := range items {
			data = item.writeSized(data, one)
		}
		return data
	}
	read := func(data []byte, modifier int) any {
		depth, items := wireInt(data), ex.List{}
		for rest := data[12+8*depth:]; len(rest) > 0; {
			var one any
			one, rest = item.readSized(rest, modifier)
			items = append(items, one)
		}
		for level := depth - 1; level > 0; level-- {
			var nested ex.List
			for chunk := range slices.Chunk(items, wireInt(data[12+8*level:])) {
				nested = append(nested, chunk)
			}
			items = nested
		}
		return items
	}
	return codec{write, read}
}

var wireEnds = []struct {
	name, inclusive ex.Atom
	has, lacks      byte
}{{"lower", "lower_inclusive", wireHasLower, wireNoLower}, {"upper", "upper_inclusive", wireHasUpper, wireNoUpper}}

func codecForRange(bound codec) codec {
	write := func(data []byte, value any) []byte {
		if ex.Field(value, "lower") == ex.Atom("empty") && ex.Field(value, "upper") == ex.Atom("empty") {
			return append(data, wireEmpty)
		}
		var flags byte
		var ends []byte
		for _, end := range wireEnds {
			if ex.Field(value, end.inclusive) == true {
				flags |= end.has
			}
			if ex.IsAtom(ex.Field(value, end.name)) {
				flags |= end.lacks
			} else {
				ends = bound.writeSized(ends, ex.Field(value, end.name))
			}
		}
		return append(append(data, flags), ends...)
	}
	read := func(data []byte, _ int) any {
		flags, rest, found := data[0], data[1:], ex.NewStruct("Postgrex.Range")
		for _, end := range wireEnds {
			var value any = ex.Atom("unbound")
			if flags&wireEmpty != 0 {
				value = ex.Atom("empty")
			} else if flags&end.lacks == 0 {
				value, rest = bound.readSized(rest, -1)
			}
			found = found.Put(end.name, value).Put(end.inclusive, flags&end.has != 0)
		}
		return found
	}
	return codecForStruct(write, read, "Postgrex.Range")
}

func wireReadRecord(data []byte, lookUp pgLookUp) any {
	var values []any
	for rest := data[4:]; len(rest) > 0; {
		var value any
		value, rest = codecOf(binary.BigEndian.Uint32(rest), lookUp).readSized(rest[4:], -1)
		values = append(values, value)
	}
	return ex.NewTuple(values...)
}
