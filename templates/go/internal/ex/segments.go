package ex

import (
	"math/big"
	"slices"
	"unicode/utf8"
)

type segmentKind int

const (
	unsignedSegment segmentKind = iota
	signedSegment
	bytesSegment
	allBytesSegment
	codePointSegment
)

// A Segment is the layout of one part of <<...>>. Sizes are in bytes.
type Segment struct {
	kind         segmentKind
	size         int
	littleEndian bool
}

var (
	// AllBytes is a binary of any length.
	AllBytes = Segment{kind: allBytesSegment}
	// CodePoint is one character in UTF-8.
	CodePoint = Segment{kind: codePointSegment}
)

// Unsigned is an integer without a sign.
func Unsigned(size int) Segment { return Segment{kind: unsignedSegment, size: size} }

// Signed is an integer in two's complement.
func Signed(size int) Segment { return Segment{kind: signedSegment, size: size} }

// Bytes is a binary of that length.
func Bytes(size int) Segment { return Segment{kind: bytesSegment, size: size} }

// LittleEndian returns the same integer with its lowest byte first.
func (s Segment) LittleEndian() Segment {
	s.littleEndian = true
	return s
}

// Pack returns the bytes of value. An integer loses the bits that do not fit.
func (s Segment) Pack(value any) string {
	switch value := value.(type) {
	case string:
		if s.kind == allBytesSegment {
			return value
		}
		if s.kind == bytesSegment && len(value) >= s.size {
			return value[:s.size]
		}
	case int:
		if s.kind == codePointSegment && value == int(rune(value)) && utf8.ValidRune(rune(value)) {
			return string(rune(value))
		}
		return s.Pack(big.NewInt(int64(value)))
	case *big.Int:
		if s.kind == unsignedSegment || s.kind == signedSegment {
			return string(s.ordered(new(big.Int).Mod(value, s.modulus()).FillBytes(make([]byte, s.size))))
		}
	}
	panic(argumentError())
}

// Unpack returns the list of a binary's parts, or Missing if it has another layout.
func Unpack(term any, layout ...Segment) any {
	rest, ok := term.(string)
	if !ok {
		return Missing
	}
	parts := List{}
	for _, segment := range layout {
		part, size := segment.read(rest)
		if part == Missing {
			return Missing
		}
		parts, rest = append(parts, part), rest[size:]
	}
	if rest != "" {
		return Missing
	}
	return parts
}

func (s Segment) read(data string) (part any, size int) {
	switch {
	case s.kind == allBytesSegment:
		return data, len(data)
	case s.kind == codePointSegment:
		if character, size := utf8.DecodeRuneInString(data); character != utf8.RuneError || size > 1 {
			return int(character), size
		}
		return Missing, 0
	case len(data) < s.size:
		return Missing, 0
	case s.kind == bytesSegment:
		return data[:s.size], s.size
	}
	number := new(big.Int).SetBytes(s.ordered([]byte(data[:s.size])))
	if s.kind == signedSegment && s.size > 0 && number.Bit(8*s.size-1) == 1 {
		number.Sub(number, s.modulus())
	}
	return shrink(number), s.size
}

func (s Segment) modulus() *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(8*s.size)) }

func (s Segment) ordered(data []byte) []byte {
	if s.littleEndian {
		slices.Reverse(data)
	}
	return data
}
