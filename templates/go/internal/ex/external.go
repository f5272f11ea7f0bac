package ex

import (
	"compress/zlib"
	"encoding/binary"
	"io"
	"math"
	"math/big"
	"slices"
	"strings"
)

// The tags of Erlang's external term format that are followed by a length, and the length's size.
var termLengthBytes = map[int]int{100: 2, 104: 1, 105: 4, 107: 2, 108: 4, 109: 4, 110: 1, 111: 4, 115: 1, 116: 4, 118: 2, 119: 1}

type termReader struct{ rest string }

func invalidTerm() *Raised { return badArgument(1, "invalid external representation of a term") }

func (r *termReader) take(count int) (data string) {
	if count > len(r.rest) {
		panic(invalidTerm())
	}
	data, r.rest = r.rest[:count], r.rest[count:]
	return data
}

func (r *termReader) number(size int) (value uint64) {
	for _, b := range []byte(r.take(size)) {
		value = value<<8 | uint64(b)
	}
	return value
}

func (r *termReader) terms(count int) List {
	list := List{}
	for range count {
		list = append(list, r.term())
	}
	return list
}

func (r *termReader) term() any {
	tag := int(r.number(1))
	size := int(r.number(termLengthBytes[tag]))
	switch tag {
	case 70:
		return math.Float64frombits(r.number(8))
	case 80:
		r.take(4)
		inflated, ok := inflate(zlib.NewReader(strings.NewReader(r.rest)))
		if !ok {
			panic(invalidTerm())
		}
		return (&termReader{inflated}).term()
	case 97:
		return int(r.number(1))
	case 98:
		return int(int32(r.number(4)))
	case 100, 115:
		return NewAtom(fromLatin1(r.take(size)))
	case 118, 119:
		return NewAtom(r.take(size))
	case 104, 105:
		return NewTuple(r.terms(size)...)
	case 106, 107:
		return byteList(r.take(size))
	case 108:
		return Append(r.terms(size), r.term())
	case 109:
		return r.take(size)
	case 110, 111:
		sign, digits := 1-2*int(r.number(1)), []byte(r.take(size))
		slices.Reverse(digits)
		return Multiply(new(big.Int).SetBytes(digits), sign)
	case 116:
		return NewMap(r.terms(2 * size)...)
	case 77, 88, 89, 90, 99, 101, 102, 103, 112, 113, 114, 120:
		panic(NotPorted("a term that holds a function, process, reference or bitstring"))
	}
	panic(invalidTerm())
}

func inflate(reader io.Reader, err error) (string, bool) {
	if err != nil {
		return "", false
	}
	data, err := io.ReadAll(reader)
	return string(data), err == nil
}

// ErlangBinaryToTerm is :erlang.binary_to_term/1,2.
func ErlangBinaryToTerm(data any, _ ...any) any {
	text, _ := data.(string)
	rest, ok := strings.CutPrefix(text, "\x83")
	if !ok {
		panic(invalidTerm())
	}
	return (&termReader{rest}).term()
}

const goldenRatio uint32 = 0x9E3779B9

// mixBits is the mixing step of Bob Jenkins's hash.
func mixBits(a, b, c uint32) (uint32, uint32, uint32) {
	for _, shifts := range [][3]int{{13, 8, 13}, {12, 16, 5}, {3, 10, 15}} {
		a = (a - b - c) ^ c>>shifts[0]
		b = (b - c - a) ^ a<<shifts[1]
		c = (c - a - b) ^ b>>shifts[2]
	}
	return a, b, c
}

func hashWords(state, kind, first, second uint32) uint32 {
	_, _, state = mixBits(kind*goldenRatio+first, kind*goldenRatio+second, state)
	return state
}

func hashBinary(state uint32, text string) uint32 {
	a, b, c := goldenRatio, goldenRatio, state
	if c += 13 * a; text == "" {
		return c
	}
	word := binary.LittleEndian.Uint32
	data := append([]byte(text), make([]byte, 12-len(text)%12)...)
	for ; len(data) > 12; data = data[12:] {
		a, b, c = mixBits(a+word(data), b+word(data[4:]), c+word(data[8:]))
	}
	_, _, c = mixBits(a+word(data), b+word(data[4:]), c+uint32(len(text))+word(data[8:])<<8)
	return c
}

func hashAtom(state uint32, name string) uint32 {
	var code uint32
	for _, r := range name {
		encoded := []byte(string(r))
		if r < 256 {
			encoded = []byte{byte(r)}
		}
		for _, b := range encoded {
			code = code<<4 + uint32(b)
			code = (code ^ code>>24&0xF0) & 0x0FFFFFFF
		}
	}
	if state == 0 {
		return code
	}
	return hashWords(state, 3, code, 0)
}

func hashInteger(state uint32, value any) uint32 {
	if small := needInt(value); small >= -1<<27 && small < 1<<27 {
		if small < 0 {
			state = hashWords(state, 1, uint32(-small), 0)
		}
		return hashWords(state, 1, uint32(small), 0)
	}
	kind := uint32(11 + min(toBig(value).Sign(), 0))
	for _, digit := range toBig(value).Bits() {
		state = hashWords(state, kind, uint32(digit), uint32(uint64(digit)>>32))
	}
	return state
}

func hashList(state uint32, items List) uint32 {
	var pending, count uint32
	for i, item := range items {
		if !isByte(item) {
			state = hashTerm(state, item)
			continue
		}
		pending, count = pending<<8|uint32(item.(int)), count+1
		if count == 4 || !isByte(optional(items, i+1, nil)) {
			state, pending, count = hashWords(state, 4, pending, 0), 0, 0
		}
	}
	if state == 0 {
		return 3468870702
	}
	return hashWords(state, 2, 2, 0)
}

func hashTerm(state uint32, value any) uint32 {
	if name, ok := atomName(value); ok {
		return hashAtom(state, name)
	}
	if elements, ok := Elements(value); ok {
		state = hashWords(state, 9, uint32(len(elements)), 0)
		for _, element := range elements {
			state = hashTerm(state, element)
		}
		return state
	}
	switch value := value.(type) {
	case int, *big.Int:
		return hashInteger(state, value)
	case float64:
		if value == 0 {
			value = math.Abs(value)
		}
		return hashWords(state, 12, uint32(math.Float64bits(value)>>32), uint32(math.Float64bits(value)))
	case string:
		return hashBinary(state, value)
	case List:
		return hashList(state, value)
	case Map:
		var pairs uint32
		for key, item := range value.All() {
			pairs ^= hashTerm(hashTerm(0, key), item)
		}
		if state = hashWords(state, 16, uint32(value.Len()), 0); value.Len() == 0 {
			return state
		}
		return hashWords(state, 19, pairs, 0)
	}
	panic(NotPorted(":erlang.phash2 of a function or a Go value"))
}

// ErlangPhash2 is :erlang.phash2/1,2.
func ErlangPhash2(value any, limit ...any) int {
	size, _ := optional(limit, 0, 1<<27).(int)
	if size < 1 || size > 1<<32 {
		panic(argumentError())
	}
	return int(hashTerm(0, value)) % size
}
