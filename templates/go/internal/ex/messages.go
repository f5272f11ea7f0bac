package ex

import (
	"fmt"
	"strings"
)

var (
	termMessages = map[string]string{
		"MatchError":       "no match of right hand side value: ",
		"CaseClauseError":  "no case clause matching: ",
		"WithClauseError":  "no with clause matching: ",
		"TryClauseError":   "no try clause matching: ",
		"BadMapError":      "expected a map, got: ",
		"BadFunctionError": "expected a function, got: ",
	}
	exceptionDefaults = map[string][]any{
		"RuntimeError":          {"message", "runtime error"},
		"ArgumentError":         {"message", "argument error"},
		"ArithmeticError":       {"message", "bad argument in arithmetic expression"},
		"KeyError":              {"key", nil, "term", nil, "message", nil},
		"Enum.EmptyError":       {"message", "empty error"},
		"Enum.OutOfBoundsError": {"message", "out of bounds error"},
	}
	posixReasons = map[string]string{
		"eacces":  "permission denied",
		"eexist":  "file already exists",
		"eisdir":  "illegal operation on a directory",
		"enoent":  "no such file or directory",
		"enospc":  "no space left on device",
		"enotdir": "not a directory",
		"eperm":   "not owner",
	}
)

// Wordings is for the exceptions of other packages that word their own messages, by module.
var Wordings = map[string]func(Map) string{}

// Raise returns the error for raise/1,2.
func Raise(reason any, attributes ...any) *Raised {
	switch {
	case len(attributes) == 0 && IsException(reason):
		return &Raised{atomError, reason}
	case len(attributes) == 0 && IsBinary(reason):
		return failure("RuntimeError", "message", reason)
	case !is[Atom](reason):
		return ArgumentError("raise/1 and reraise/2 expect a module name, string or exception as the first argument, got: " + Inspect(reason))
	}
	given := optional(attributes, 0, List{})
	if IsBinary(given) {
		given = Keyword("message", given)
	}
	require(IsKeyword(given))
	name := strings.TrimPrefix(Text(reason), "Elixir.")
	exception := NewMap(atomStruct, reason, atomException, true).with(exceptionDefaults[name]...)
	if termMessages[name] != "" {
		exception = exception.with("term", nil)
	}
	for _, entry := range given.(List) {
		exception = exception.Put(needPair(entry))
	}
	return &Raised{atomError, exception}
}

// Message is Exception.message/1.
func Message(exception any) string {
	require(IsException(exception))
	e, name := exception.(Map), StructName(exception)
	if wording := Wordings[name]; wording != nil {
		return wording(e)
	}
	if worded, ok := askApplication("message", e); ok {
		return worded
	}
	if written, ok := e.at("message").(string); ok {
		return written
	}
	if prefix, ok := termMessages[name]; ok {
		return prefix + Inspect(e.at("term"))
	}
	switch name {
	case "KeyError":
		if e.at("term") == nil {
			return "key " + Inspect(e.at("key")) + " not found"
		}
		return "key " + Inspect(e.at("key")) + " not found in: " + Inspect(e.at("term"))
	case "CondClauseError":
		return "no cond clause evaluated to a truthy value"
	case "BadBooleanError":
		return fmt.Sprintf("expected a boolean on left-side of %q, got: %s", e.at("operator"), Inspect(e.at("term")))
	case "FunctionClauseError":
		if e.at("function") == nil {
			return "no function clause matches"
		}
		return fmt.Sprintf("no function clause matching in %s.%s/%d", Inspect(e.at("module")), e.at("function"), e.at("arity"))
	case "Protocol.UndefinedError":
		value := e.at("value")
		text := fmt.Sprintf("protocol %s not implemented for %s of type %s", Inspect(e.at("protocol")), Inspect(value), typeName(value))
		return strings.TrimSuffix(text+", "+Text(e.at("description")), ", ")
	case "File.Error":
		reason := Text(e.at("reason"))
		if explained, ok := posixReasons[reason]; ok {
			reason = explained
		}
		return fmt.Sprintf("could not %s %s: %s", e.at("action"), Inspect(e.at("path")), reason)
	case "Decimal.Error":
		return strings.TrimSuffix(Text(e.at("signal"))+": "+Text(e.at("reason")), ": ")
	case "Jason.DecodeError":
		return jsonProblem(Text(e.at("data")), e.intAt("position"), e.at("token"))
	}
	return Inspect(exception)
}

func typeName(value any) string {
	switch {
	case IsStruct(value):
		return StructName(value) + " (a struct)"
	case IsFloat(value):
		return "Float"
	}
	return []string{"Integer", "Atom", "Function", "Tuple", "Map", "List", "BitString", "Reference"}[rank(value)]
}

func jsonProblem(data string, position int, token any) string {
	switch {
	case token != nil:
		return fmt.Sprintf("unexpected sequence at position %d: %s", position, Inspect(token))
	case position == len(data):
		return fmt.Sprintf("unexpected end of input at position %d", position)
	}
	text := fmt.Sprintf("unexpected byte at position %d: 0x%X", position, data[position])
	if shown := Inspect(data[position : position+1]); shown[0] == '"' {
		text += " (" + shown + ")"
	}
	return text
}
