package ex

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// ToJSON gives the one encoding that Go, Python and Elixir all give: no spaces, keys sorted.
func ToJSON(value any) (text string, err error) {
	if raised := attempt(func() { text = encoder{canonical: true}.encode(value) }); raised != nil {
		return "", raised
	}
	return text, nil
}

// MarshalJSON lets encoding/json write a Map.
func (m Map) MarshalJSON() ([]byte, error) {
	text, err := ToJSON(m)
	return []byte(text), err
}

// encoder keeps keys in map order, as Jason does, unless it is canonical.
type encoder struct {
	canonical bool
	// newline starts each line, and is empty unless the output is pretty.
	newline string
}

func (e encoder) encode(value any) string {
	inner, colon := e, ":"
	if e.newline != "" {
		inner.newline, colon = e.newline+"  ", ": "
	}
	enclose := func(brackets string, parts []string) string {
		if len(parts) == 0 {
			return brackets
		}
		return brackets[:1] + inner.newline + strings.Join(parts, ","+inner.newline) + e.newline + brackets[1:]
	}
	var parts []string
	switch value := value.(type) {
	case nil:
		return "null"
	case bool, int, *big.Int, float64:
		return Text(value)
	case string, Atom:
		return quoteJSON(Text(value))
	case List:
		for _, item := range value {
			parts = append(parts, inner.encode(item))
		}
		return enclose("[]", parts)
	}
	switch name := StructName(value); {
	case isCalendarStruct(name):
		return quoteJSON(calendarText(value.(Map), "T"))
	case name == "Decimal":
		return quoteJSON(decimalText(value.(Map), false))
	case (name != "" || !IsMap(value)) && definitions().Structs[name].Encoded == nil:
		written := byProtocol("Jason.Encoder", "json", value, noEncoder)
		if !e.canonical && e.newline == "" {
			return written
		}
		return e.encode(decodeJSON(written))
	}
	byName := map[string]string{}
	for _, member := range jsonMembers(value) {
		key, item := needPair(member)
		name, isAtom := atomName(key)
		if !isAtom {
			name = Text(key)
		}
		byName[name] = quoteJSON(name) + colon + inner.encode(item)
		parts = append(parts, byName[name])
	}
	if e.canonical {
		parts = nil
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			parts = append(parts, byName[name])
		}
	}
	return enclose("{}", parts)
}

const noEncoder = "Jason.Encoder protocol must always be explicitly implemented"

// jsonMembers returns the pairs of a map, or those that a struct's derived encoder keeps.
func jsonMembers(value any) (members List) {
	name := StructName(value)
	if name == "" && IsMap(value) {
		return value.(Map).pairs()
	}
	kept, isDerived := definitions().Structs[name].Encoded.([]any)
	if !isDerived {
		panic(protocolError("Jason.Encoder", value, noEncoder))
	}
	for _, field := range kept {
		item := Lookup(value, Atom(field.(string)))
		if item == Missing {
			panic(NotPorted(fmt.Sprintf("the field :%[2]s of a %%%[1]s{}, which its JSON holds", name, field)))
		}
		members = append(members, Pair(Atom(field.(string)), item))
	}
	return members
}

const jsonEscaped, jsonEscapes = "\"\\\b\t\n\f\r", `"\btnfr`

func quoteJSON(text string) string {
	if !utf8.ValidString(text) {
		panic(failure("Jason.EncodeError", "message", "invalid byte in "+Inspect(text)))
	}
	out := []byte{'"'}
	for _, b := range []byte(text) {
		switch named := strings.IndexByte(jsonEscaped, b); {
		case named >= 0:
			out = append(out, '\\', jsonEscapes[named])
		case b < 0x20:
			out = fmt.Appendf(out, `\u%04X`, b)
		default:
			out = append(out, b)
		}
	}
	return string(append(out, '"'))
}

// FromJSON decodes as Jason does: integers keep every digit and stay apart from floats.
func FromJSON(data []byte) (value any, err error) {
	if raised := attempt(func() { value = decodeJSON(string(data)) }); raised != nil {
		return nil, raised
	}
	return value, nil
}

func decodeJSON(data string) any { return (&jsonReader{data: data}).document() }

func (r *jsonReader) document() any {
	value := r.value()
	if r.accept(""); r.position < len(r.data) {
		r.fail(nil)
	}
	return value
}

var (
	// This accepts the start of a number too, so that an error is placed at the first wrong byte.
	jsonNumber = regexp.MustCompile(`^-?(?:(?:0|[1-9]\d*)(?:(?:\.\d+)?[eE][+-]?\d*|\.\d*)?)?`)
	jsonEscape = regexp.MustCompile(`^\\(?:["\\/bfnrt]|u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|u[[:xdigit:]]{4})`)
)

type jsonReader struct {
	data     string
	position int
	// An object under this name is read as a list of pairs, which keeps its order.
	ordered any
}

func (r *jsonReader) rest() string { return r.data[r.position:] }

func (r *jsonReader) fail(token any) {
	panic(failure("Jason.DecodeError", "position", r.position, "token", token, "data", r.data))
}

func (r *jsonReader) accept(token string) bool {
	rest, found := strings.CutPrefix(strings.TrimLeft(r.rest(), " \t\r\n"), token)
	r.position = len(r.data) - len(rest)
	return found
}

func (r *jsonReader) expect(token string) {
	if !r.accept(token) {
		r.fail(nil)
	}
}

func (r *jsonReader) value() any {
	switch {
	case r.accept(`"`):
		return r.text()
	case r.accept("["):
		return r.array()
	case r.accept("{"):
		return r.object()
	case r.accept("true"):
		return true
	case r.accept("false"):
		return false
	case r.accept("null"):
		return nil
	}
	return r.number()
}

func (r *jsonReader) array() List {
	items := List{}
	for !r.accept("]") {
		if len(items) > 0 {
			r.expect(",")
		}
		items = append(items, r.value())
	}
	return items
}

func (r *jsonReader) members() List {
	pairs := List{}
	for !r.accept("}") {
		if len(pairs) > 0 {
			r.expect(",")
		}
		r.expect(`"`)
		name := r.text()
		if r.expect(":"); name == r.ordered && r.accept("{") {
			pairs = append(pairs, Tuple{name, r.members()})
		} else {
			pairs = append(pairs, Tuple{name, r.value()})
		}
	}
	return pairs
}

func (r *jsonReader) object() Map {
	pairs := r.members()
	// Of two members with one name, the first is kept.
	slices.Reverse(pairs)
	return fromPairs(pairs)
}

func (r *jsonReader) text() string {
	var out strings.Builder
	for {
		character, size := utf8.DecodeRuneInString(r.rest())
		switch {
		case character == '"':
			r.position++
			return out.String()
		case character == '\\':
			out.WriteString(r.escape())
		case character < 0x20 || character == utf8.RuneError && size < 2:
			r.fail(nil)
		default:
			out.WriteRune(character)
			r.position += size
		}
	}
}

func (r *jsonReader) escape() (text string) {
	token := jsonEscape.FindString(r.rest())
	if token == "" {
		r.position++
		r.fail(nil)
	}
	code, _ := strconv.ParseInt(token[2:], 16, 32)
	if utf16.IsSurrogate(rune(code)) || json.Unmarshal([]byte(`"`+token+`"`), &text) != nil {
		r.fail(token)
	}
	r.position += len(token)
	return text
}

func (r *jsonReader) number() any {
	token := jsonNumber.FindString(r.rest())
	if token == "" || strings.ContainsAny(token[len(token)-1:], "+-.eE") {
		r.position += len(token)
		r.fail(nil)
	}
	if !strings.ContainsAny(token, ".eE") {
		r.position += len(token)
		return BigInt(token)
	}
	float, err := strconv.ParseFloat(token, 64)
	if err != nil {
		r.fail(token)
	}
	r.position += len(token)
	return float
}
