package ex

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// This file rewrites a PCRE pattern for package regexp, refusing whatever would not match alike.
// Without the u flag Erlang matches bytes by the tables of Latin-1, so both the pattern and the
// subject are then read as Latin-1.

const (
	pcreEscape = `\\(?:[pP]\{\w+\}|[pP]\w|x\{\w+\}|x[[:xdigit:]]{1,2}|.)`
	pcrePosix  = `\[:\^?\w+:\]`
)

var (
	pcreClassItem = regexp.MustCompile(`(?s)` + pcreEscape + `|` + pcrePosix + `|.`)
	pcreToken     = regexp.MustCompile(`(?s)^(?:` + pcreEscape + `|\[\^?\]?(?:` + pcrePosix + `|\\.|[^\]])*\]|\(\?[a-zA-Z-]+[:)]|.)`)
	pcrePosixSets = map[string]string{"digit": "d", "space": "s", "word": "w", "alpha": "L", "upper": "Lu"}
	pcreCache     sync.Map
)

// pcre is a translated pattern, with what it takes to tell when a subject is beyond it.
type pcre struct {
	// atStart searches a whole subject. The others first skip the character before where the
	// search resumes, so that ^ and \b can see it. In each, group 1 is the whole match.
	atStart, resumed, longestAtStart, longestResumed *regexp.Regexp
	unicode, dotAll, multiline                       bool
	hasStart, hasEnd, hasBoundary                    bool
}

func (p *pcre) membership(name string) func(rune) bool {
	numbers := unicode.Nd
	if p.unicode {
		numbers = unicode.N
	}
	switch table := unicode.Categories[name]; {
	case name == "d":
		return unicode.IsDigit
	case name == "s":
		return func(r rune) bool { return unicode.IsSpace(r) && (p.unicode || r < 0x80) || r == 0x180E }
	case name == "alnum" || name == "w":
		return func(r rune) bool { return unicode.In(r, unicode.L, numbers) || r == '_' && name == "w" }
	case name == "xdigit":
		return func(r rune) bool { return unicode.Is(unicode.ASCII_Hex_Digit, r) }
	case table != nil && name != "C":
		return func(r rune) bool { return unicode.Is(table, r) }
	}
	panic(NotPorted("the character class " + name + " in a regex"))
}

// set returns the ranges that a token such as \w, \p{Lu} or [:alpha:] stands for, or "".
func (p *pcre) set(token string) string {
	name, negated := strings.Trim(token, "[:^]"), strings.Contains(token, "^")
	switch {
	case strings.HasPrefix(token, "[:"):
		if short, ok := pcrePosixSets[name]; ok {
			name = short
		}
	case len(token) > 1 && strings.Contains("dswpDSWP", token[1:2]) && token[0] == '\\':
		if name, negated = strings.Trim(token[2:], "{}"), token[1] < 'a'; name == "" {
			name = strings.ToLower(token[1:])
		}
	default:
		return ""
	}
	holds, last := p.membership(name), unicode.MaxLatin1
	if p.unicode {
		last = unicode.MaxRune
	}
	var ranges strings.Builder
	for r := rune(0); r <= last; r++ {
		first := r
		for r <= last && holds(r) != negated {
			r++
		}
		if r > first {
			fmt.Fprintf(&ranges, `\x{%x}-\x{%x}`, first, r-1)
		}
	}
	return ranges.String()
}

func pcreLiteral(token string) string {
	r, _ := utf8.DecodeLastRuneInString(token)
	switch control := strings.IndexRune("aefnrt", r); {
	case token[0] != '\\':
	case len(token) > 2 && token[1] == 'x':
		code, _ := strconv.ParseInt(strings.Trim(token[2:], "{}"), 16, 32)
		r = rune(code)
	case control >= 0:
		r = rune("\a\x1b\f\n\r\t"[control])
	case r < 0x80 && (unicode.IsLetter(r) || unicode.IsDigit(r)):
		panic(NotPorted(token + " in a regex"))
	}
	return fmt.Sprintf(`\x{%x}`, r)
}

func (p *pcre) class(token string) string {
	body, negated := strings.CutPrefix(token[1:len(token)-1], "^")
	items := pcreClassItem.FindAllString(body, -1)
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = p.set(item)
	}
	var out strings.Builder
	for i, item := range items {
		// A hyphen beside a set is itself.
		if item == "-" && i > 0 && i < len(items)-1 && parts[i-1]+parts[i+1] == "" {
			out.WriteString("-")
		} else if parts[i] != "" {
			out.WriteString(parts[i])
		} else {
			out.WriteString(pcreLiteral(item))
		}
	}
	if negated {
		return "[^" + out.String() + "]"
	}
	return "[" + out.String() + "]"
}

func (p *pcre) token(token string) string {
	switch {
	case token == "$", token == `\Z` && !p.multiline:
		p.hasEnd = true
		return "\x00"
	case token == "^":
		p.hasStart = true
	case token == `\b` || token == `\B`:
		p.hasBoundary = true
	case token == `\A` || token == `\z` || token == "(?i)" || token == "(?i:":
	case strings.HasPrefix(token, "(?"):
		panic(NotPorted(token + " in a regex"))
	case token[0] == '[' && len(token) > 1:
		return p.class(token)
	case token[0] == '\\' || token == "\x00":
		if ranges := p.set(token); ranges != "" {
			return "[" + ranges + "]"
		}
		return pcreLiteral(token)
	}
	return token
}

// translatePCRE compiles source. Go has no $ that also matches before a final newline, so a subject
// that ends in one needs endsLine, with which $ matches before every newline.
func translatePCRE(source, flags string, endsLine bool) *pcre {
	key := [3]any{source, flags, endsLine}
	if cached, ok := pcreCache.Load(key); ok {
		return cached.(*pcre)
	}
	if strings.Trim(flags, "imsux") != "" {
		panic(NotPorted("the regex flags " + flags))
	}
	has := func(flag string) bool { return strings.Contains(flags, flag) }
	p := &pcre{unicode: has("u"), dotAll: has("s"), multiline: has("m")}
	rest, body, end := source, "", "$"
	if !p.unicode {
		rest = fromLatin1(source)
	}
	for rest != "" {
		token := pcreToken.FindString(rest)
		if rest = rest[len(token):]; has("x") && token == "#" {
			_, rest, _ = strings.Cut(rest, "\n")
		} else if !has("x") || !strings.Contains(" \t\n\r\f\v", token) {
			body += p.token(token)
		}
	}
	if endsLine {
		end = "(?m:$)"
	}
	body = "((?" + strings.NewReplacer("u", "", "x", "").Replace(flags) + ":" + strings.ReplaceAll(body, "\x00", end) + "))"
	compile := func(prefix string) *regexp.Regexp {
		compiled, err := regexp.Compile(prefix + body)
		if err != nil {
			panic(NotPorted("the regex " + Inspect(source) + ", which Go's regexp cannot match"))
		}
		return compiled
	}
	p.atStart, p.resumed = compile(""), compile(`\A(?s:..*?)`)
	p.longestAtStart, p.longestResumed = compile(`\A`), compile(`\A(?s:.)`)
	p.longestAtStart.Longest()
	p.longestResumed.Longest()
	pcreCache.Store(key, p)
	return p
}

// check refuses a subject on which Go would match differently from PCRE.
func (p *pcre) check(subject string) {
	isWord := p.membership("w")
	lastLine, endsLine := strings.CutSuffix(subject, "\n")
	switch {
	case p.hasBoundary && strings.ContainsFunc(subject, func(r rune) bool { return r >= 0x80 && isWord(r) }):
		panic(NotPorted(`a regex with \b, on text with letters beyond ASCII`))
	case p.hasEnd && !p.multiline && endsLine && strings.Contains(lastLine, "\n"):
		panic(NotPorted("a regex with $, on several lines that end in a newline"))
	case p.dotAll && (p.hasEnd || p.hasStart && p.multiline) && strings.Contains(subject, "\r"):
		panic(NotPorted("a regex with the s flag and a line anchor, on text with carriage returns"))
	}
}

// search returns the groups of the first match at or after start, or nil.
func search(atStart, resumed *regexp.Regexp, subject string, start int) (groups []span) {
	pattern := atStart
	if start > 0 {
		_, size := utf8.DecodeLastRuneInString(subject[:start])
		pattern, start = resumed, start-size
	}
	found := pattern.FindStringSubmatchIndex(subject[start:])
	for i := 2; i < len(found); i += 2 {
		if groups = append(groups, span{-1, -1}); found[i] >= 0 {
			groups[len(groups)-1] = span{start + found[i], start + found[i+1]}
		}
	}
	return groups
}

// all yields each match. Unlike Go, PCRE allows an empty match right after another match.
func (p *pcre) all(subject string, yield func([]span) bool) {
	p.check(subject)
	for start := 0; start <= len(subject); {
		groups := search(p.atStart, p.resumed, subject, start)
		if groups == nil {
			return
		}
		if p.multiline && p.hasStart && groups[0].end == len(subject) && strings.HasSuffix(subject, "\n") {
			panic(NotPorted("a regex with ^ and the m flag, at the end of text that ends in a newline"))
		}
		if !yield(groups) {
			return
		}
		if start = groups[0].end; start == groups[0].start {
			if search(p.longestAtStart, p.longestResumed, subject, start)[0].end > start {
				panic(NotPorted("a regex that prefers an empty match to a longer one"))
			}
			_, size := utf8.DecodeRuneInString(subject[start:])
			start += max(size, 1)
		}
	}
}
