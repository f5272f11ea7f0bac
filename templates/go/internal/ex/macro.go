package ex

import (
	"regexp"
	"strings"
)

var (
	camelStart = regexp.MustCompile(`^_*[a-z]?|_+[a-z0-9]|_+$`)
	underscore = regexp.MustCompile(`_+`)
)

// MacroCamelize is Macro.camelize/1.
func MacroCamelize(name any) string {
	parts := strings.Split(needText(name), "/")
	for i, part := range parts {
		joined := camelStart.ReplaceAllStringFunc(part, func(start string) string {
			return strings.ToUpper(strings.TrimLeft(start, "_"))
		})
		parts[i] = underscore.ReplaceAllString(joined, "_")
	}
	return strings.Join(parts, ".")
}

// MacroUnderscore is Macro.underscore/1.
func MacroUnderscore(name any) string {
	if is[Atom](name) {
		name = EnumJoin(ModuleSplit(name), ".")
	}
	text := needText(name)
	upper := func(i int) bool { return text[i] >= 'A' && text[i] <= 'Z' }
	var out []byte
	for i := range len(text) {
		if i > 0 && upper(i) && text[i-1] != '.' {
			startsWord := i+1 < len(text) && !upper(i+1) && !strings.Contains("0123456789._", text[i+1:i+2])
			if startsWord || !upper(i-1) && text[i-1] != '_' {
				out = append(out, '_')
			}
		}
		out = append(out, text[i])
	}
	return strings.ReplaceAll(StringDowncase(string(out), Atom("ascii")), ".", "/")
}

func nameOrText(value any) string {
	if name, ok := atomName(value); ok {
		return name
	}
	return needText(value)
}

// ModuleConcat is Module.concat/1,2.
func ModuleConcat(first any, second ...any) any {
	if len(second) > 0 {
		first = List{first, second[0]}
	}
	whole := "Elixir"
	for i, part := range EnumReject(need[List](first), IsNil) {
		if name := nameOrText(part); i > 0 || name != "Elixir" {
			whole += "." + strings.TrimPrefix(strings.TrimPrefix(name, "Elixir."), ".")
		}
	}
	return Atom(whole)
}

// ModuleSplit is Module.split/1.
func ModuleSplit(module any) List {
	name, ok := strings.CutPrefix(nameOrText(module), "Elixir.")
	if !ok {
		panic(ArgumentError("expected an Elixir module, got: " + Inspect(module)))
	}
	return StringSplit(name, ".")
}
