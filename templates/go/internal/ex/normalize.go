package ex

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

var normalForms = map[Atom]norm.Form{"nfc": norm.NFC, "nfd": norm.NFD, "nfkc": norm.NFKC, "nfkd": norm.NFKD}

// StringNormalize is String.normalize/2.
func StringNormalize(value, form any) string {
	name, _ := form.(Atom)
	chosen, known := normalForms[name]
	require(known)
	text := needText(value)
	normal := chosen.String(text)
	// After 30 marks in a row the package adds a joiner, which Elixir does not.
	if strings.Count(normal, norm.GraphemeJoiner) > strings.Count(text, norm.GraphemeJoiner) {
		panic(NotPorted("normalizing a letter with more than 30 marks"))
	}
	return normal
}

// UnicodeCharactersToNfcBinary is :unicode.characters_to_nfc_binary/1.
func UnicodeCharactersToNfcBinary(data any) any {
	return StringNormalize(UnicodeCharactersToBinary(data), Atom("nfc"))
}

// UnicodeCharactersToNfdBinary is :unicode.characters_to_nfd_binary/1.
func UnicodeCharactersToNfdBinary(data any) any {
	return StringNormalize(UnicodeCharactersToBinary(data), Atom("nfd"))
}

// StringEquivalent is String.equivalent?/2.
func StringEquivalent(left, right any) bool {
	return StringNormalize(left, Atom("nfd")) == StringNormalize(right, Atom("nfd"))
}
