package ex

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"strings"
)

// baseEncoding decodes as strictly as Elixir: the alphabet, its case and the padding all count.
type baseEncoding struct {
	block    int
	hasCase  bool
	toText   func([]byte) string
	fromText func(string) ([]byte, error)
}

var (
	encoding16    = baseEncoding{2, true, hex.EncodeToString, hex.DecodeString}
	encoding32    = baseEncoding{8, true, base32.StdEncoding.EncodeToString, base32.StdEncoding.DecodeString}
	encoding64    = baseEncoding{4, false, base64.StdEncoding.EncodeToString, base64.StdEncoding.DecodeString}
	encodingURL64 = baseEncoding{4, false, base64.URLEncoding.EncodeToString, base64.URLEncoding.DecodeString}
)

func (e baseEncoding) inCase(text string, chosen any) string {
	switch {
	case !e.hasCase || chosen == Atom("mixed"):
		return text
	case chosen == Atom("lower"):
		return strings.ToLower(text)
	}
	return strings.ToUpper(text)
}

func (e baseEncoding) encode(data any, options []any) string {
	chosen := needOptions(optional(options, 0, List{}), "case", "padding")
	text := e.inCase(e.toText([]byte(need[string](data))), chosen["case"])
	if chosen["padding"] == false {
		return strings.TrimRight(text, "=")
	}
	return text
}

func (e baseEncoding) decode(value any, options []any) any {
	text, chosen := need[string](value), needOptions(optional(options, 0, List{}), "case", "padding", "ignore")
	if chosen["ignore"] == Atom("whitespace") {
		text = strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "").Replace(text)
	}
	body := strings.TrimRight(text, "=")
	padded := body + strings.Repeat("=", (e.block-len(body)%e.block)%e.block)
	wellPadded := text == padded || text == body && chosen["padding"] == false
	foreign := func(r rune) bool { return r <= ' ' || r > 'z' || r == '=' }
	if !wellPadded || strings.ContainsFunc(body, foreign) || e.inCase(body, chosen["case"]) != body {
		return atomError
	}
	data, err := e.fromText(e.inCase(padded, nil))
	if err != nil {
		return atomError
	}
	return Ok{string(data)}
}

func (e baseEncoding) mustDecode(value any, options []any) string {
	result, ok := e.decode(value, options).(Ok)
	if !ok {
		panic(ArgumentError("non-alphabet character found, or incorrect padding"))
	}
	return result.Value.(string)
}

// BaseEncode16 is Base.encode16/1,2.
func BaseEncode16(data any, options ...any) string { return encoding16.encode(data, options) }

// BaseDecode16 is Base.decode16/1,2.
func BaseDecode16(text any, options ...any) any { return encoding16.decode(text, options) }

// BaseDecode16OrRaise is Base.decode16!/1,2.
func BaseDecode16OrRaise(text any, options ...any) string {
	return encoding16.mustDecode(text, options)
}

// BaseEncode32 is Base.encode32/1,2.
func BaseEncode32(data any, options ...any) string { return encoding32.encode(data, options) }

// BaseDecode32 is Base.decode32/1,2.
func BaseDecode32(text any, options ...any) any { return encoding32.decode(text, options) }

// BaseDecode32OrRaise is Base.decode32!/1,2.
func BaseDecode32OrRaise(text any, options ...any) string {
	return encoding32.mustDecode(text, options)
}

// BaseEncode64 is Base.encode64/1,2.
func BaseEncode64(data any, options ...any) string { return encoding64.encode(data, options) }

// BaseDecode64 is Base.decode64/1,2.
func BaseDecode64(text any, options ...any) any { return encoding64.decode(text, options) }

// BaseDecode64OrRaise is Base.decode64!/1,2.
func BaseDecode64OrRaise(text any, options ...any) string {
	return encoding64.mustDecode(text, options)
}

// BaseUrlEncode64 is Base.url_encode64/1,2.
func BaseUrlEncode64(data any, options ...any) string { return encodingURL64.encode(data, options) }

// BaseUrlDecode64 is Base.url_decode64/1,2.
func BaseUrlDecode64(text any, options ...any) any { return encodingURL64.decode(text, options) }

// BaseUrlDecode64OrRaise is Base.url_decode64!/1,2.
func BaseUrlDecode64OrRaise(text any, options ...any) string {
	return encodingURL64.mustDecode(text, options)
}
