package ex

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
)

var defaultPorts = map[string]any{
	"ftp": 21, "sftp": 22, "tftp": 69, "http": 80, "https": 443, "ldap": 389, "ws": 80, "wss": 443,
}

// Text is to_string/1, and what interpolation inserts.
func Text(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case nil:
		return ""
	case Atom, bool, int, *big.Int:
		return fmt.Sprint(value)
	case float64:
		return floatText(value)
	case List:
		return chardata(value)
	}
	switch StructName(value) {
	case "Date", "Time", "NaiveDateTime", "DateTime":
		return calendarText(value.(Map), " ")
	case "Decimal":
		return decimalText(value.(Map), true)
	case "URI":
		return uriText(value.(Map))
	}
	return byProtocol("String.Chars", "to_string", value, "")
}

// byProtocol is for a value that the library has no text for. The application may have implemented it.
func byProtocol(protocol, question string, value any, description string) string {
	switch name := StructName(value); name {
	case "", "MapSet", "Range", "Regex", "Stream", "Date.Range", "File.Stat", "URI":
	default:
		if IsException(value) {
			break
		} else if answer, ok := askApplication(question, value.(Map)); ok {
			return answer
		}
		panic(NotPorted(protocol + " for " + name))
	}
	panic(protocolError(protocol, value, description))
}

// floatText gives the shortest digits that read back, with an exponent when that is shorter: 1.0e5.
func floatText(value float64) string {
	withPoint := func(digits string) string {
		if strings.Contains(digits, ".") {
			return digits
		}
		return digits + ".0"
	}
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(value, 'e', -1, 64), "e")
	power, _ := strconv.Atoi(exponent)
	scientific := withPoint(mantissa) + "e" + strconv.Itoa(power)
	plain := withPoint(strconv.FormatFloat(value, 'f', -1, 64))
	if len(plain) <= len(scientific) && math.Abs(value) < 1<<53 {
		return plain
	}
	return scientific
}

func decimalText(value Map, scientific bool) string {
	sign := ""
	if value.intAt("sign") < 0 {
		sign = "-"
	}
	digits, exponent := Text(value.at("coef")), value.intAt("exp")
	point := len(digits) + exponent
	switch {
	case digits == "NaN":
		return sign + digits
	case digits == "inf":
		return sign + "Infinity"
	case scientific && (exponent > 0 || point < -5):
		return fmt.Sprintf("%s%sE%+d", sign, strings.TrimSuffix(digits[:1]+"."+digits[1:], "."), point-1)
	case exponent >= 0:
		return sign + digits + strings.Repeat("0", exponent)
	case point > 0:
		return sign + digits[:point] + "." + digits[point:]
	}
	return sign + "0." + strings.Repeat("0", -point) + digits
}

func uriText(uri Map) string {
	part := func(before string, value any, after string) string {
		if value == nil {
			return ""
		}
		return before + Text(value) + after
	}
	authority, path := uri.at("authority"), Text(uri.at("path"))
	if host, ok := uri.at("host").(string); ok {
		if path != "" && path[0] != '/' {
			panic(ArgumentError(":path in URI must be empty or an absolute path if URL has a :host"))
		}
		if strings.Contains(host, ":") {
			host = "[" + host + "]"
		}
		if port := uri.at("port"); port != defaultPorts[Text(uri.at("scheme"))] {
			host += part(":", port, "")
		}
		authority = part("", uri.at("userinfo"), "@") + host
	}
	return part("", uri.at("scheme"), ":") + part("//", authority, "") + path +
		part("?", uri.at("query"), "") + part("#", uri.at("fragment"), "")
}

func isCodepoint(value any) bool {
	code, ok := value.(int)
	return ok && code == int(rune(code)) && utf8.ValidRune(rune(code))
}

func appendChardata(out []byte, items List) []byte {
	for _, item := range items {
		switch {
		case IsBinary(item):
			out = append(out, item.(string)...)
		case IsList(item):
			out = appendChardata(out, item.(List))
		case is[Tail](item):
			out = appendChardata(out, List{item.(Tail).value})
		case isCodepoint(item):
			out = utf8.AppendRune(out, rune(item.(int)))
		case IsInteger(item):
			// A bad code point is reported with bad bytes, once every item has proved to be of a right type.
			out = append(out, 0xFF)
		default:
			panic(ArgumentError("cannot convert the given list to a string."))
		}
	}
	return out
}

func chardata(items List) string {
	out := appendChardata(nil, items)
	if !utf8.Valid(out) {
		panic(failure("UnicodeConversionError", "encoded", "", "message", "invalid encoding"))
	}
	return string(out)
}
