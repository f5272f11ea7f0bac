package ex

import "unicode/utf8"

// needText checks a binary that is about to be read as characters.
func needText(value any) string {
	text := need[string](value)
	if !utf8.ValidString(text) {
		panic(NotPorted("a text function on a binary that is not UTF-8"))
	}
	return text
}
