package ex

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// StringValid is String.valid?/1.
func StringValid(value any) bool { return IsBinary(value) && utf8.ValidString(value.(string)) }

// StringCodepoints is String.codepoints/1.
func StringCodepoints(value any) List {
	codepoints := List{}
	for _, r := range needText(value) {
		codepoints = append(codepoints, string(r))
	}
	return codepoints
}

// StringLength is String.length/1.
func StringLength(value any) int { return len(StringGraphemes(value)) }

// StringAt is String.at/2.
func StringAt(value, index any) any { return EnumAt(StringGraphemes(value), index) }

// StringFirst is String.first/1.
func StringFirst(value any) any { return StringAt(value, 0) }

// StringLast is String.last/1.
func StringLast(value any) any { return StringAt(value, -1) }

// StringReverse is String.reverse/1.
func StringReverse(value any) string { return chardata(EnumReverse(StringGraphemes(value))) }

// StringSlice is String.slice/2,3.
func StringSlice(value, start any, amount ...any) string {
	if optional(amount, 0, nil) == 0 {
		return ""
	}
	return chardata(sliceOf(StringGraphemes(value), start, amount))
}

// StringSplitAt is String.split_at/2.
func StringSplitAt(value, index any) any {
	before, after := needPair(EnumSplit(StringGraphemes(value), index))
	return Tuple{Text(before), Text(after)}
}

func changeCase(value any, mode []any, change func(rune) string) string {
	chosen := optional(mode, 0, Atom("default"))
	if chosen != Atom("default") && chosen != Atom("ascii") {
		panic(NotPorted("changing case in the mode " + Inspect(chosen)))
	}
	var out strings.Builder
	for _, r := range needText(value) {
		if r > unicode.MaxASCII && chosen == Atom("ascii") {
			out.WriteRune(r)
		} else {
			out.WriteString(change(r))
		}
	}
	return out.String()
}

// StringDowncase is String.downcase/1,2.
func StringDowncase(value any, mode ...any) string {
	return changeCase(value, mode, func(r rune) string {
		if r == 'İ' {
			return "i\u0307"
		}
		return string(unicode.ToLower(r))
	})
}

// StringTrimLeading is String.trim_leading/1,2.
func StringTrimLeading(value any, unwanted ...any) string {
	if len(unwanted) > 0 {
		return StringReplaceLeading(value, unwanted[0], "")
	}
	return strings.TrimLeftFunc(needText(value), unicode.IsSpace)
}

// StringTrimTrailing is String.trim_trailing/1,2.
func StringTrimTrailing(value any, unwanted ...any) string {
	if len(unwanted) > 0 {
		return StringReplaceTrailing(value, unwanted[0], "")
	}
	return strings.TrimRightFunc(needText(value), unicode.IsSpace)
}

// StringTrim is String.trim/1,2.
func StringTrim(value any, unwanted ...any) string {
	return StringTrimTrailing(StringTrimLeading(value, unwanted...), unwanted...)
}

// cutRepeats cuts old off one end for as long as it is there, and returns as many replacements.
func cutRepeats(value, old, replacement any, cut func(s, affix string) (string, bool)) (rest, replacements string) {
	rest, affix, each := needText(value), needText(old), needText(replacement)
	if affix == "" {
		panic(ArgumentError("cannot use an empty string as the match to replace"))
	}
	count := -1
	for found := true; found; count++ {
		rest, found = cut(rest, affix)
	}
	return rest, strings.Repeat(each, count)
}

// StringReplaceLeading is String.replace_leading/3.
func StringReplaceLeading(value, old, replacement any) string {
	rest, replacements := cutRepeats(value, old, replacement, strings.CutPrefix)
	return replacements + rest
}

// StringReplaceTrailing is String.replace_trailing/3.
func StringReplaceTrailing(value, old, replacement any) string {
	rest, replacements := cutRepeats(value, old, replacement, strings.CutSuffix)
	return rest + replacements
}

// StringReplacePrefix is String.replace_prefix/3.
func StringReplacePrefix(value, old, replacement any) string {
	rest, found := strings.CutPrefix(needText(value), needText(old))
	if prefix := needText(replacement); found {
		return prefix + rest
	}
	return rest
}

// StringReplaceSuffix is String.replace_suffix/3.
func StringReplaceSuffix(value, old, replacement any) string {
	rest, found := strings.CutSuffix(needText(value), needText(old))
	if suffix := needText(replacement); found {
		return rest + suffix
	}
	return rest
}

func filler(value, count any, padding []any) string {
	pieces := optional(padding, 0, " ")
	if !IsList(pieces) {
		pieces = StringGraphemes(pieces)
	}
	require(Length(pieces) > 0)
	return EnumJoin(StreamTake(StreamCycle(pieces), max(needCount(count, 0)-StringLength(value), 0)))
}

// StringPadLeading is String.pad_leading/2,3.
func StringPadLeading(value, count any, padding ...any) string {
	return filler(value, count, padding) + needText(value)
}

// StringPadTrailing is String.pad_trailing/2,3.
func StringPadTrailing(value, count any, padding ...any) string {
	return needText(value) + filler(value, count, padding)
}

// StringDuplicate is String.duplicate/2.
func StringDuplicate(value, count any) string { return BinaryCopy(value, count) }

func patternChoices(pattern any) (choices []string) {
	list, ok := pattern.(List)
	if !ok {
		list = List{pattern}
	}
	for _, choice := range list {
		if !IsBinary(choice) {
			panic(argumentError())
		}
		choices = append(choices, choice.(string))
	}
	return choices
}

func anyChoice(value, pattern any, test func(s, choice string) bool) bool {
	text := need[string](value)
	return slices.ContainsFunc(patternChoices(pattern), func(choice string) bool { return test(text, choice) })
}

// StringContains is String.contains?/2.
func StringContains(value, pattern any) bool { return anyChoice(value, pattern, strings.Contains) }

// StringStartsWith is String.starts_with?/2.
func StringStartsWith(value, prefix any) bool { return anyChoice(value, prefix, strings.HasPrefix) }

// StringEndsWith is String.ends_with?/2.
func StringEndsWith(value, suffix any) bool {
	require(IsBinary(suffix) || IsList(suffix))
	return anyChoice(value, suffix, strings.HasSuffix)
}

// StringMatch is String.match?/2.
func StringMatch(value, pattern any) bool { return RegexMatch(pattern, value) }

// occurrences finds pattern in text. Of several choices the longest wins; "" parts the graphemes.
func occurrences(text string, pattern any) (spans []span) {
	if pattern == "" {
		spans = []span{{0, 0}}
		for i, grapheme := range StringGraphemes(text) {
			edge := spans[i].end + ByteSize(grapheme)
			spans = append(spans, span{edge, edge})
		}
		return spans
	}
	if text == "" {
		return nil
	}
	choices := patternChoices(pattern)
	if slices.Contains(choices, "") {
		panic(argumentError())
	}
	slices.SortFunc(choices, func(a, b string) int { return len(b) - len(a) })
	for start := 0; start < len(text); start++ {
		if i := slices.IndexFunc(choices, func(choice string) bool { return strings.HasPrefix(text[start:], choice) }); i >= 0 {
			spans = append(spans, span{start, start + len(choices[i])})
			start += len(choices[i]) - 1
		}
	}
	return spans
}

// StringSplit is String.split/1,2,3.
func StringSplit(value any, rest ...any) List {
	if len(rest) == 0 {
		ByteSize(value)
		breaks := func(r rune) bool { return unicode.IsSpace(r) && !strings.ContainsRune("\u00A0\u2007\u202F", r) }
		words := List{}
		for word := range strings.FieldsFuncSeq(needText(value), breaks) {
			words = append(words, word)
		}
		return words
	}
	if StructName(rest[0]) == "Regex" {
		return RegexSplit(rest[0], value, rest[1:]...)
	}
	text := need[string](value)
	return cutAt(text, occurrences(text, rest[0]), needOptions(optional(rest, 1, List{}), "parts", "trim"))
}

// StringReplace is String.replace/3,4.
func StringReplace(value, pattern, replacement any, options ...any) string {
	require(IsBinary(replacement) || IsFunction(replacement))
	if StructName(pattern) == "Regex" {
		return RegexReplace(pattern, value, replacement, options...)
	}
	text := need[string](value)
	spans := occurrences(text, pattern)
	return splice(text, spans, options, func(i int) any {
		if IsBinary(replacement) {
			return replacement
		}
		return Call(replacement, spans[i].in(text))
	})
}

// StringToInteger is String.to_integer/1,2.
func StringToInteger(value any, base ...any) any {
	if !IsBinary(value) {
		panic(badArgument(1, "not a binary"))
	}
	parsed, ok := IntegerParse(value, base...).(Tuple)
	if !ok || parsed[1] != "" {
		panic(badArgument(1, "not a textual representation of an integer"))
	}
	return parsed[0]
}

// StringToFloat is String.to_float/1.
func StringToFloat(value any) float64 {
	if !IsBinary(value) {
		panic(badArgument(1, "not a binary"))
	}
	text := strings.ReplaceAll(value.(string), ",", ".")
	parsed, ok := FloatParse(text).(Tuple)
	if !ok || parsed[1] != "" || !strings.Contains(text, ".") {
		panic(badArgument(1, "not a textual representation of a float"))
	}
	return parsed[0].(float64)
}

// StringToAtom is String.to_atom/1.
func StringToAtom(value any) any { return ErlangBinaryToAtom(value) }

// StringToExistingAtom is String.to_existing_atom/1. Which atoms the Elixir application had loaded
// is not known, so every name is accepted.
func StringToExistingAtom(value any) any { return ErlangBinaryToAtom(value) }

// AtomToString is Atom.to_string/1.
func AtomToString(value any) string {
	name, ok := atomName(value)
	if !ok {
		panic(badArgument(1, "not an atom"))
	}
	return name
}

// StringToCharlist is String.to_charlist/1.
func StringToCharlist(value any) List {
	codes := List{}
	for _, r := range needText(value) {
		codes = append(codes, int(r))
	}
	return codes
}

// ToCharlist is to_charlist/1.
func ToCharlist(value any) List {
	if list, ok := value.(List); ok {
		return list
	}
	return StringToCharlist(Text(value))
}
