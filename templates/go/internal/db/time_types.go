package db

import (
	"strings"

	"app/internal/ex"
)

// The functions of this file give ex.Missing for a value that the type cannot take.

const typeMicrosecond ex.Atom = "microsecond"

// typeClocks has the struct of each type that has a time of day.
var typeClocks = map[string]string{
	"time": "Time", "time_usec": "Time",
	"naive_datetime": "NaiveDateTime", "naive_datetime_usec": "NaiveDateTime",
	"utc_datetime": "DateTime", "utc_datetime_usec": "DateTime",
}

// castNumber gives an integer, or the one that a short string spells, or nil.
func castNumber(value any) any {
	if text, ok := value.(string); ok && len(text) < 32 {
		value = castWhole(ex.IntegerParse(text))
	}
	if ex.IsInteger(value) {
		return value
	}
	return nil
}

// castWhole gives what a parse function read, if it read the whole string.
func castWhole(parsed any) any {
	if parts, ok := ex.TupleOf(parsed, 2); ok && parts[1] == "" {
		return parts[0]
	}
	return ex.Missing
}

func typeUnwrapped(result any) any {
	if ok, is := result.(ex.Ok); is {
		return ok.Value
	}
	return ex.Missing
}

// castParts gives these entries of a map, if it has the first few as strings or as atoms.
func castParts(value any, required int, names ...string) []any {
	for _, asAtoms := range []bool{false, true} {
		var parts []any
		for i, name := range names {
			var key any = name
			if asAtoms {
				key = ex.Atom(name)
			}
			if part := ex.Lookup(value, key); part != ex.Missing {
				parts = append(parts, part)
			} else if i >= required {
				parts = append(parts, nil)
			}
		}
		if len(parts) == len(names) {
			return parts
		}
	}
	return nil
}

// castIsBlank reports whether it is a form that nobody filled in.
func castIsBlank(value any, names ...string) bool {
	parts := castParts(value, len(names), names...)
	for _, part := range parts {
		if part != nil && part != "" || part != parts[0] {
			return false
		}
	}
	return parts != nil
}

func typeWithPrecision(kind string, value any) any {
	moment, ok := value.(ex.Map)
	if !ok {
		return value
	}
	if strings.HasSuffix(kind, "_usec") {
		return moment.Put(typeMicrosecond, ex.Tuple{ex.Lookup(moment, typeMicrosecond).(ex.Tuple)[0], 6})
	}
	return moment.Put(typeMicrosecond, ex.Tuple{0, 0})
}

func typeInUTC(naive any) any {
	if !ex.IsMap(naive) {
		return naive
	}
	return ex.DateTimeFromNaiveOrRaise(naive, "Etc/UTC")
}

// castWallClock leaves a DateTime in its zone, as Ecto did before 3.14.
func castWallClock(value any) any {
	if ex.StructName(value) == "DateTime" && ectoAtLeast(3, 14) {
		return castUTC(value)
	}
	return value
}

func castDate(value any) any {
	if text, ok := value.(string); ok {
		if date, ok := ex.DateFromIso8601(text).(ex.Ok); ok {
			return date.Value
		}
		value = typeUnwrapped(ex.NaiveDateTimeFromIso8601(text))
	}
	if castIsBlank(value, "year", "month", "day") {
		return nil
	}
	parts := castParts(castWallClock(value), 3, "year", "month", "day")
	if parts == nil {
		return ex.Missing
	}
	year, month, day := castNumber(parts[0]), castNumber(parts[1]), castNumber(parts[2])
	if year == nil || month == nil || day == nil {
		return ex.Missing
	}
	return typeUnwrapped(ex.DateNew(year, month, day))
}

func castTime(value any) any {
	parts := castParts(value, 2, "hour", "minute", "second", "microsecond")
	if text, ok := value.(string); ok {
		if len(text) != 5 || text[2] != ':' {
			return typeUnwrapped(ex.TimeFromIso8601(text))
		}
		parts = []any{text[:2], text[3:], nil, nil}
	} else if castIsBlank(value, "hour", "minute") {
		return nil
	} else if parts == nil {
		return ex.Missing
	}
	hour, minute, second := castNumber(parts[0]), castNumber(parts[1]), castNumber(parts[2])
	fraction := ex.Tuple{0, 0}
	if given, ok := ex.TupleOf(parts[3], 2); ok && !ex.HasKey(value, "hour") && ex.HasKey(value, ex.Atom("second")) {
		fraction = ex.Tuple{castNumber(given[0]), castNumber(given[1])}
	} else if given := castNumber(parts[3]); given != nil {
		fraction = ex.Tuple{given, 6}
	}
	if hour == nil || minute == nil || fraction[0] == nil || fraction[1] == nil {
		return ex.Missing
	}
	if second == nil {
		second = 0
	}
	return typeUnwrapped(ex.TimeNew(hour, minute, second, fraction))
}

func castBeforeCommonEra(value any) any {
	moment, ok := value.(ex.Map)
	if !ok {
		return value
	}
	return moment.Put(ex.Atom("year"), -ex.Lookup(moment, ex.Atom("year")).(int))
}

func castNaive(value any) any {
	text, isText := value.(string)
	switch {
	case castIsBlank(value, "year", "month", "day", "hour", "minute"):
		return nil
	case !isText:
		date, clock := castDate(value), castTime(castWallClock(value))
		if !ex.IsMap(date) || !ex.IsMap(clock) {
			return ex.Missing
		}
		return typeUnwrapped(ex.NaiveDateTimeNew(date, clock))
	case strings.HasPrefix(text, "-"):
		return castBeforeCommonEra(castNaive(text[1:]))
	case len(text) == 16 && text[4] == '-' && text[7] == '-' && (text[10] == ' ' || text[10] == 'T') && text[13] == ':':
		date, ok := ex.DateNew(castNumber(text[:4]), castNumber(text[5:7]), castNumber(text[8:10])).(ex.Ok)
		if !ok {
			return ex.Missing
		}
		clock, ok := ex.TimeNew(castNumber(text[11:13]), castNumber(text[14:]), 0).(ex.Ok)
		if !ok {
			return ex.Missing
		}
		return typeUnwrapped(ex.NaiveDateTimeNew(date.Value, clock.Value))
	}
	return typeUnwrapped(ex.NaiveDateTimeFromIso8601(text))
}

func castUTC(value any) any {
	if ex.StructName(value) == "DateTime" {
		if ex.Lookup(value, ex.Atom("time_zone")) == "Etc/UTC" {
			return value
		}
		return typeUnwrapped(ex.DateTimeFromUnix(ex.DateTimeToUnix(value, typeMicrosecond), typeMicrosecond))
	}
	if text, ok := value.(string); ok {
		if strings.HasPrefix(text, "-") {
			return castBeforeCommonEra(castUTC(text[1:]))
		}
		if parsed, ok := ex.TupleOf(ex.DateTimeFromIso8601(text), 3); ok {
			return parsed[1]
		}
	}
	return typeInUTC(castNaive(value))
}

func castClock(kind string, value any) any {
	switch typeClocks[kind] {
	case "Time":
		return typeWithPrecision(kind, castTime(value))
	case "NaiveDateTime":
		return typeWithPrecision(kind, castNaive(value))
	}
	return typeWithPrecision(kind, castUTC(value))
}

func typeNeedUTC(kind string, value any) {
	if ex.StructName(value) == "DateTime" && ex.Lookup(value, ex.Atom("time_zone")) != "Etc/UTC" {
		panic(ex.ArgumentError(":" + kind + ` expects the time zone to be "Etc/UTC", got ` + "`" + ex.Inspect(value) + "`"))
	}
}

func typeDumpClock(kind string, value any) any {
	if ex.StructName(value) != typeClocks[kind] {
		return ex.Missing
	}
	typeNeedUTC(kind, value)
	microsecond, isPrecise := ex.Lookup(value, typeMicrosecond).(ex.Tuple), strings.HasSuffix(kind, "_usec")
	if isPrecise && microsecond[1] != 6 {
		panic(ex.ArgumentError(":" + kind + " expects microsecond precision, got: " + ex.Inspect(value)))
	}
	if !isPrecise && (microsecond[0] != 0 || microsecond[1] != 0) {
		panic(ex.ArgumentError(":" + kind + " expects microseconds to be empty, got: " + ex.Inspect(value)))
	}
	return value
}

func typeLoadClock(kind string, value any) any {
	switch given, wanted := ex.StructName(value), typeClocks[kind]; {
	case given == wanted:
		typeNeedUTC(kind, value)
	case given == "DateTime" && wanted == "NaiveDateTime":
		typeNeedUTC(kind, value)
		value = ex.DateTimeToNaive(value)
	case given == "NaiveDateTime" && wanted == "DateTime":
		value = typeInUTC(value)
	default:
		return ex.Missing
	}
	return typeWithPrecision(kind, value)
}
