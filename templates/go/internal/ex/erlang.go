package ex

import (
	"math"
	"strings"
	"unicode/utf8"
)

// IOIodataToBinary is IO.iodata_to_binary/1.
func IOIodataToBinary(data any) string {
	if text, ok := data.(string); ok {
		return text
	}
	if tail, ok := data.(Tail); ok {
		return IOIodataToBinary(tail.value)
	}
	if !IsList(data) {
		panic(argumentError())
	}
	var out []byte
	for _, item := range data.(List) {
		if isByte(item) {
			out = append(out, byte(item.(int)))
		} else {
			out = append(out, IOIodataToBinary(item)...)
		}
	}
	return string(out)
}

func isByte(value any) bool {
	code, ok := value.(int)
	return ok && code >= 0 && code < 256
}

// BinaryCopy is :binary.copy/1,2.
func BinaryCopy(value any, count ...any) string {
	times, ok := optional(count, 0, 1).(int)
	if !IsBinary(value) || !ok || times < 0 {
		panic(argumentError())
	}
	return strings.Repeat(value.(string), times)
}

// ErlangBinaryToList is :erlang.binary_to_list/1.
func ErlangBinaryToList(value any) List {
	ByteSize(value)
	return byteList(value.(string))
}

func fromLatin1(data string) string { return chardata(byteList(data)) }

// ErlangBinaryToAtom is :erlang.binary_to_atom/1,2.
func ErlangBinaryToAtom(value any, encoding ...any) any {
	name, ok := value.(string)
	if optional(encoding, 0, nil) == Atom("latin1") {
		name = fromLatin1(name)
	}
	if !ok || !utf8.ValidString(name) {
		panic(argumentError())
	}
	if utf8.RuneCountInString(name) > 255 {
		panic(failure("SystemLimitError", "message", "a system limit has been reached"))
	}
	return NewAtom(name)
}

// ErlangFloatToBinary is :erlang.float_to_binary/2.
func ErlangFloatToBinary(value, options any) string {
	float, ok := value.(float64)
	if !ok {
		panic(argumentError())
	}
	if Same(options, List{Atom("short")}) {
		return floatText(float)
	}
	compact := Member(Atom("compact"), options)
	places, ok := Get(options, Atom("decimals")).(int)
	if !ok || len(Difference(options, List{Atom("compact")})) > 1 || compact && places == 0 {
		panic(NotPorted(":erlang.float_to_binary with " + Inspect(options)))
	}
	if places < 0 || places > 15 || math.Abs(float) >= 1<<53 {
		panic(NotPorted(":erlang.float_to_binary beyond 15 decimals or 2^53"))
	}
	// Erlang scales the fraction in floating point before it rounds.
	whole, fraction := math.Modf(math.Abs(float))
	scale := math.Pow10(places)
	coefficient := Add(Multiply(int(whole), int(scale)), Round(fraction*scale))
	text := decimalText(NewStruct("Decimal", "sign", int(math.Copysign(1, float)), "coef", coefficient, "exp", -places), false)
	if compact {
		text = text[:len(text)-places+1] + strings.TrimRight(text[len(text)-places+1:], "0")
	}
	return text
}

// UnicodeCharactersToBinary is :unicode.characters_to_binary/1,3.
func UnicodeCharactersToBinary(data any, encodings ...any) (text any) {
	utf8Names := List{Atom("utf8"), Atom("unicode")}
	source, target := optional(encodings, 0, utf8Names[0]), optional(encodings, 1, utf8Names[0])
	if !Member(target, utf8Names) || !Member(source, utf8Names) && source != Atom("latin1") {
		panic(NotPorted("converting characters from " + Inspect(source) + " to " + Inspect(target)))
	}
	if !IsBinary(data) && !IsList(data) {
		panic(argumentError())
	}
	convert := func() {
		if source == Atom("latin1") {
			data = byteList(IOIodataToBinary(data))
		}
		text = chardata(List{data})
	}
	if attempt(convert) != nil {
		panic(NotPorted("converting characters that are not valid Unicode"))
	}
	return text
}
