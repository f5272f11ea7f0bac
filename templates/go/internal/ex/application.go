package ex

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

var loadSettings = func() any { return Map{} }

// UseSettings hands over the contents of settings.json, which Application.get_env reads.
func UseSettings(data []byte) {
	reader := &jsonReader{data: strings.TrimPrefix(string(data), "\uFEFF"), ordered: "$keyword"}
	loadSettings = sync.OnceValue(reader.document)
}

func settingName(value any) string {
	require(IsAtom(value))
	return strings.TrimPrefix(Text(value), "Elixir.")
}

func settingsOf(application any) Map {
	var all any
	if err := attempt(func() { all = loadSettings() }); err != nil {
		panic(NotPorted("settings.json cannot be read: " + err.Error()))
	}
	settings, _ := Lookup(all, settingName(application)).(Map)
	return settings
}

func fromEnvironment(reference Map, place string) any {
	name := Text(Lookup(reference, "$env"))
	value, set := os.LookupEnv(name)
	if fallback, ok := reference.Get("default"); ok && !set {
		return readSetting(fallback, place)
	}
	if !set {
		panic(NotPorted("the setting " + place + " needs the environment variable " + name))
	}
	if Lookup(reference, "as") != "integer" {
		return value
	}
	number, err := strconv.Atoi(strings.TrimSpace(value))
	if err != nil {
		panic(NotPorted("the setting " + place + " needs an integer in " + name))
	}
	return number
}

func readSetting(value any, place string) any {
	decode := func(item any) any { return readSetting(item, place) }
	entries := func(items any, key func(any) any) List {
		return EnumMap(items, func(entry any) any {
			// An entry is a pair from an object, or a list of two.
			if list, ok := entry.(List); ok {
				entry = NewTuple(list...)
			}
			name, item := needPair(entry)
			return Pair(key(name), decode(item))
		})
	}
	if IsList(value) {
		return EnumMap(value, decode)
	}
	object, ok := value.(Map)
	if !ok {
		return value
	}
	for tag, content := range object.All() {
		switch tag {
		case "$atom":
			return NewAtom(Text(content))
		case "$module":
			return Module(Text(content))
		case "$tuple":
			return NewTuple(EnumMap(content, decode)...)
		case "$keyword":
			return entries(content, func(name any) any { return NewAtom(Text(name)) })
		case "$map":
			return fromPairs(entries(content, decode))
		case "$env":
			return fromEnvironment(object, place)
		case "$unknown":
			panic(NotPorted("the setting " + place + ", which was " + Text(content)))
		}
	}
	return fromPairs(entries(object, Identity))
}

// ApplicationGetEnv is Application.get_env/2,3.
func ApplicationGetEnv(application, key any, fallback ...any) any {
	if found, ok := settingsOf(application).Get(settingName(key)); ok {
		return readSetting(found, settingName(application)+"."+settingName(key))
	}
	return optional(fallback, 0, nil)
}

// ApplicationFetchEnv is Application.fetch_env/2.
func ApplicationFetchEnv(application, key any) any {
	return okOrError(ApplicationGetEnv(application, key, Missing))
}

// ApplicationFetchEnvOrRaise is Application.fetch_env!/2.
func ApplicationFetchEnvOrRaise(application, key any) any {
	return ApplicationCompileEnvOrRaise(application, List{key})
}

// ApplicationGetAllEnv is Application.get_all_env/1.
func ApplicationGetAllEnv(application any) List {
	return EnumMap(settingsOf(application).keys(), func(name any) any {
		key := NewAtom(Text(name))
		if strings.IndexFunc(Text(name), unicode.IsUpper) == 0 {
			key = Module(Text(name))
		}
		return Pair(key, ApplicationGetEnv(application, key))
	})
}

// ApplicationCompileEnv is Application.compile_env/2,3.
func ApplicationCompileEnv(application, path any, fallback ...any) any {
	found := ApplicationGetEnv(application, Hd(ListWrap(path)), Missing)
	for _, key := range Tl(ListWrap(path)) {
		if IsList(found) {
			found = Get(found, key, Missing)
		} else {
			found = Lookup(found, key)
		}
	}
	if found == Missing {
		return optional(fallback, 0, nil)
	}
	return found
}

// ApplicationCompileEnvOrRaise is Application.compile_env!/2.
func ApplicationCompileEnvOrRaise(application, path any) any {
	found := ApplicationCompileEnv(application, path, Missing)
	if name := Inspect(Hd(ListWrap(path))); found == Missing {
		panic(ArgumentError("could not fetch application environment " + name + " for application " +
			Inspect(application) + " because configuration at " + name + " was not set"))
	}
	return found
}
