package ex

import (
	"cmp"
	"iter"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// span is where a match or group lies, in bytes. One that took no part starts at -1.
type span struct{ start, end int }

func (s span) in(text string) string { return text[max(s.start, 0):max(s.end, 0)] }

// RegexCompileOrRaise is Regex.compile!/1,2. The pattern is translated when it is first used.
func RegexCompileOrRaise(source any, flags ...any) any {
	if IsList(optional(flags, 0, "")) {
		panic(NotPorted("regex options as a list"))
	}
	return NewStruct("Regex", "source", needText(source), "opts", needText(optional(flags, 0, "")))
}

// RegexSource is Regex.source/1.
func RegexSource(pattern any) any { return needStruct(pattern, "Regex").at("source") }

var regexSpecial = regexp.MustCompile(`[.^$*+?()\[\]{}|#\-\\\t\n\v\f\r ]`)

// RegexEscape is Regex.escape/1.
func RegexEscape(value any) string { return regexSpecial.ReplaceAllString(needText(value), `\$0`) }

func compiled(pattern any) *pcre {
	return compilePCRE(Text(RegexSource(pattern)), Text(Field(pattern, "opts")))
}

// matchesOf yields each match's groups, less the unmatched ones at the end, as Erlang reports them.
func matchesOf(pattern, value any) iter.Seq[[]span] {
	subject, p := need[string](value), compiled(pattern)
	text := []rune(fromLatin1(subject))
	var offsets []int
	if p.unicode {
		text = []rune(needText(subject))
		for offset := range subject + " " {
			offsets = append(offsets, offset)
		}
	}
	return func(yield func([]span) bool) {
		p.all(text, func(groups []span) bool {
			for groups[len(groups)-1].start < 0 {
				groups = groups[:len(groups)-1]
			}
			for i, group := range groups {
				if offsets != nil && group.start >= 0 {
					groups[i] = span{offsets[group.start], offsets[group.end]}
				}
			}
			return yield(groups)
		})
	}
}

func groupText(value any, groups []span, index int) string {
	if index < 0 || index >= len(groups) {
		return ""
	}
	return groups[index].in(value.(string))
}

// RegexMatch is Regex.match?/2.
func RegexMatch(pattern, value any) bool { return RegexRun(pattern, value) != nil }

// Contains is =~.
func Contains(value, pattern any) bool {
	if part, ok := pattern.(string); ok {
		return strings.Contains(need[string](value), part)
	}
	return RegexMatch(pattern, value)
}

func groupNames(pattern any) List {
	names := List{}
	for _, name := range slices.Sorted(maps.Keys(compiled(pattern).names)) {
		names = append(names, name)
	}
	return names
}

func captures(pattern, value any, options []any) any {
	wanted := needOptions(optional(options, 0, List{}), "capture")["capture"]
	if wanted == Atom("all_names") {
		wanted = groupNames(pattern)
	}
	return NewStream(func(yield func(any) bool) {
		for groups := range matchesOf(pattern, value) {
			chosen := wanted
			switch wanted {
			case nil, Atom("all"):
				chosen = NewRange(0, len(groups)-1)
			case Atom("all_but_first"):
				chosen = NewRange(1, len(groups)-1, 1)
			case Atom("first"):
				chosen = List{0}
			default:
				if !IsList(wanted) {
					panic(NotPorted("capture: " + Inspect(wanted)))
				}
			}
			texts := EnumMap(chosen, func(group any) any {
				if !IsInteger(group) {
					group = cmp.Or(compiled(pattern).names[Text(group)], -1)
				}
				return groupText(value, groups, needInt(group))
			})
			if !yield(texts) {
				return
			}
		}
	})
}

// RegexRun is Regex.run/2,3.
func RegexRun(pattern, value any, options ...any) any {
	return EnumFind(captures(pattern, value, options), IsList)
}

// RegexScan is Regex.scan/2,3.
func RegexScan(pattern, value any, options ...any) List {
	found := ToList(captures(pattern, value, options))
	// Erlang lists no matches at all when no group is asked for.
	if Get(optional(options, 0, nil), Atom("capture")) == Atom("all_names") && len(groupNames(pattern)) == 0 {
		return List{}
	}
	return found
}

// RegexNamedCaptures is Regex.named_captures/2.
func RegexNamedCaptures(pattern, value any) any {
	found := RegexRun(pattern, value, Keyword("capture", Atom("all_names")))
	if found == nil {
		return nil
	}
	return fromPairs(EnumZip(groupNames(pattern), found))
}

// splice puts replacement(i) in the place of each span, or of the first under global: false.
func splice(text string, spans []span, options []any, replacement func(i int) any) string {
	if needOptions(optional(options, 0, List{}), "global")["global"] == false {
		spans = spans[:min(len(spans), 1)]
	}
	parts, position := List{}, 0
	for i, replaced := range spans {
		parts, position = append(parts, text[position:replaced.start], replacement(i)), replaced.end
	}
	return IOIodataToBinary(append(parts, text[position:]))
}

func wholeMatches(matches [][]span) (spans []span) {
	for _, groups := range matches {
		spans = append(spans, groups[0])
	}
	return spans
}

var groupReference = regexp.MustCompile(`\\(?:g\{\d+\}|\d+|\\)`)

// RegexReplace is Regex.replace/3,4.
func RegexReplace(pattern, value, replacement any, options ...any) string {
	matches := slices.Collect(matchesOf(pattern, value))
	return splice(value.(string), wholeMatches(matches), options, func(i int) any {
		if IsFunction(replacement) {
			arguments := make(List, reflect.TypeOf(replacement).NumIn())
			for group := range arguments {
				arguments[group] = groupText(value, matches[i], group)
			}
			return Call(replacement, arguments...)
		}
		return groupReference.ReplaceAllStringFunc(need[string](replacement), func(reference string) string {
			if reference == `\\` {
				return `\`
			}
			group, _ := strconv.Atoi(strings.Trim(reference, `\g{}`))
			return groupText(value, matches[i], group)
		})
	})
}

// cutAt returns the pieces between separators, under the options that String.split and Regex.split share.
func cutAt(text string, separators []span, options map[Atom]any) List {
	limit, trim := len(separators)+1, Truthy(options["trim"])
	if parts, ok := options["parts"]; ok && parts != Atom("infinity") {
		limit = needCount(parts, 1)
	}
	pieces, position := List{}, 0
	for _, separator := range separators {
		if limit == 1 {
			break
		}
		before := len(pieces)
		if separator.start > position || !trim {
			pieces = append(pieces, text[position:separator.start])
		}
		if Truthy(options["include_captures"]) {
			pieces = append(pieces, separator.in(text))
		}
		position, limit = separator.end, limit-min(len(pieces)-before, 1)
	}
	if position < len(text) || !trim {
		pieces = append(pieces, text[position:])
	}
	return pieces
}

// RegexSplit is Regex.split/2,3.
func RegexSplit(pattern, value any, options ...any) List {
	separators := wholeMatches(slices.Collect(matchesOf(pattern, value)))
	if value == "" {
		separators = nil
	}
	return cutAt(value.(string), separators, needOptions(optional(options, 0, List{}), "parts", "trim", "include_captures"))
}
