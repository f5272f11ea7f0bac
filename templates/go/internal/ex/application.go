package ex

import (
	"strings"
	"sync"
	"unicode"
)

var loadSettings = func() any { return Map{} }

// UseSettings hands over the contents of settings.json, which Application.get_env reads.
func UseSettings(data []byte) {
	reader := &jsonReader{data: strings.TrimPrefix(string(data), "\uFEFF"), ordered: "$keyword"}
	loadSettings = sync.OnceValue(reader.document)
	UnmetSettings = unmetSettings
}

func settingName(value any) string {
	require(IsAtom(value))
	return strings.TrimPrefix(Text(value), "Elixir.")
}

func allSettings() (all Map, problem string) {
	var found any
	if err := attempt(func() { found = loadSettings() }); err != nil {
		return all, "settings.json cannot be read: " + err.Error()
	}
	all, valid := found.(Map)
	for _, settings := range all.All() {
		valid = valid && IsMap(settings)
	}
	if !valid {
		return Map{}, "settings.json must hold an object for each application"
	}
	return all, ""
}

func settingsOf(application string) Map {
	all, problem := allSettings()
	if problem != "" {
		panic(NotPorted(problem))
	}
	settings, _ := Lookup(all, application).(Map)
	return settings
}

func readSetting(application, name string) (value any, problem string) {
	written := Lookup(settingsOf(application), name)
	defer func() {
		if recovered := recover(); is[unusable](recovered) {
			problem = "the setting " + application + "." + name + ", which " + string(recovered.(unusable))
		} else if recovered != nil {
			panic(recovered)
		}
	}()
	return decodeSetting(written), ""
}

func unmetSettings(isRead func(application, name string) bool) map[string]string {
	all, problem := allSettings()
	if problem != "" {
		return map[string]string{"settings.json": problem}
	}
	problems := map[string]string{}
	for application, settings := range all.All() {
		for name := range settings.(Map).All() {
			if _, problem := readSetting(Text(application), Text(name)); problem != "" && isRead(Text(application), Text(name)) {
				problems["setting "+Text(application)+"."+Text(name)] = problem
			}
		}
	}
	return problems
}

// ApplicationGetEnv is Application.get_env/2,3.
func ApplicationGetEnv(application, key any, fallback ...any) any {
	found, problem := readSetting(settingName(application), settingName(key))
	if problem != "" && Application == nil {
		panic(NotPorted(problem))
	} else if problem != "" {
		found = Application.Setting(settingName(application), settingName(key))
	}
	if found == Missing {
		return optional(fallback, 0, nil)
	}
	return found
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
	pairs := List{}
	for name := range settingsOf(settingName(application)).All() {
		key := NewAtom(Text(name))
		if strings.IndexFunc(Text(name), unicode.IsUpper) == 0 {
			key = Module(Text(name))
		}
		if value := ApplicationGetEnv(application, key, Missing); value != Missing {
			pairs = append(pairs, Pair(key, value))
		}
	}
	return pairs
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
