package ex

import (
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// StringUpcase is String.upcase/1,2.
func StringUpcase(value any, mode ...any) string {
	upper := cases.Upper(language.Und)
	return changeCase(value, mode, func(r rune) string { return upper.String(string(r)) })
}

// StringCapitalize is String.capitalize/1.
func StringCapitalize(value any) string {
	text := needText(value)
	_, size := utf8.DecodeRuneInString(text)
	return cases.Title(language.Und).String(text[:size]) + StringDowncase(text[size:])
}
