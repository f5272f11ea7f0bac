package ex

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Schema is a struct that stands for one of Oban Pro's args_schema. The tags of its fields are:
//
//	json     the name of the arg
//	cast     Ecto's type, such as "id" or "array:string", then ",required" if it may not be blank
//	enum     the names that an enum allows
//	default  the value of an arg that is left out: text for a string or an enum, otherwise JSON
//	todo     marks a default that is still to be written; leaving the arg out stops the job
//
// A default that has no JSON form comes from a method, ElixirDefaults() map[string]any.
type Schema interface{ ElixirStruct() string }

// CastArgs returns a job's args as Pro hands them to process/1: a struct with atom keys, cast as
// Ecto casts. It raises if they do not fit.
func CastArgs[T Schema](args any) any { return castStruct(reflect.TypeFor[T](), args) }

func castStruct(schema reflect.Type, args any) any {
	zero := reflect.Zero(schema).Interface()
	cast := NewStruct(zero.(Schema).ElixirStruct())
	var defaults map[string]any
	if source, ok := zero.(interface{ ElixirDefaults() map[string]any }); ok {
		defaults = source.ElixirDefaults()
	}
	for _, field := range reflect.VisibleFields(schema) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		cast = cast.Put(NewAtom(name), castField(field, name, Lookup(args, name), defaults))
	}
	return cast
}

func castField(field reflect.StructField, name string, given any, defaults map[string]any) (value any) {
	kind, required := strings.CutSuffix(field.Tag.Get("cast"), ",required")
	if given == Missing || isBlankArg(given) {
		value = defaultArg(field, name, kind, defaults)
	} else if value = castValue(field, kind, given); value == Missing {
		panic(ArgumentError("the arg " + name + " is not a valid " + kind))
	}
	if required && (value == nil || kind == "embeds_many" && IsEmptyList(value)) {
		panic(ArgumentError("the arg " + name + " can't be blank"))
	}
	return value
}

func defaultArg(field reflect.StructField, name, kind string, defaults map[string]any) any {
	if value, ok := defaults[name]; ok {
		return value
	}
	if _, computed := field.Tag.Lookup("todo"); computed {
		panic(NotPorted("the default of the arg " + name))
	}
	text, ok := field.Tag.Lookup("default")
	switch {
	case kind == "embeds_many":
		return List{}
	case !ok:
		return nil
	case kind == "string" || kind == "enum":
		return castValue(field, kind, text)
	case strings.HasSuffix(kind, "enum"):
		return castValue(field, kind, decodeJSON(text))
	}
	return decodeJSON(text)
}

func isBlankArg(value any) bool {
	text, ok := value.(string)
	return ok && strings.TrimSpace(text) == ""
}

// castValue returns Missing for a value that does not fit.
func castValue(field reflect.StructField, kind string, value any) any {
	inner, isArray := strings.CutPrefix(kind, "array:")
	switch {
	case value == nil:
		return nil
	case kind == "embeds_many":
		return castList(field, "embeds_one", value)
	case isArray:
		return castList(field, inner, value)
	case kind == "embeds_one" && IsMap(value):
		return castStruct(field.Type.Elem(), value)
	case kind == "enum" && IsBinary(value) && slices.Contains(strings.Split(field.Tag.Get("enum"), ","), Text(value)):
		return NewAtom(Text(value))
	case kind == "embeds_one" || kind == "enum":
		return Missing
	}
	return castScalar(kind, value)
}

func castList(field reflect.StructField, kind string, value any) any {
	items, ok := value.(List)
	if !ok {
		return Missing
	}
	cast := List{}
	for _, item := range items {
		if isBlankArg(item) {
			continue
		}
		if item = castValue(field, kind, item); item == Missing {
			return Missing
		}
		cast = append(cast, item)
	}
	return cast
}

var (
	integerArg = regexp.MustCompile(`^[+-]?\d+$`)
	floatArg   = regexp.MustCompile(`^[+-]?\d+(\.\d+)?([eE][+-]?\d+)?$`)
	uuidArg    = regexp.MustCompile(`^(?i)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$`)
	momentArg  = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)?[T ]?(?:(\d\d:\d\d)(:\d\d(?:[.,]\d+)?)?(Z|[+-]\d\d)?:?(\d\d)?)?$`)
)

func castScalar(kind string, value any) any {
	text, isText := value.(string)
	switch kind {
	case "id", "integer":
		if integerArg.MatchString(text) {
			return BigInt(text)
		}
		return keepIf(IsInteger(value), value)
	case "float":
		if number, err := strconv.ParseFloat(text, 64); err == nil && floatArg.MatchString(text) {
			return number
		}
		if IsNumber(value) {
			return Divide(value, 1)
		}
		return Missing
	case "boolean":
		if slices.Contains([]string{"true", "1", "false", "0"}, text) {
			return text == "true" || text == "1"
		}
		return keepIf(IsBoolean(value), value)
	case "string", "binary":
		return keepIf(isText, value)
	case "uuid", "binary_id":
		return keepIf(uuidArg.MatchString(text), strings.ToLower(text))
	case "map":
		return keepIf(IsMap(value), value)
	}
	return castMoment(kind, text)
}

func keepIf(fits bool, value any) any {
	if !fits {
		return Missing
	}
	return value
}

func castMoment(kind, text string) any {
	plain, precise := strings.CutSuffix(kind, "_usec")
	if !slices.Contains([]string{"date", "time", "naive_datetime", "utc_datetime"}, plain) {
		panic(NotPorted("an arg of type :" + kind))
	}
	parts := momentArg.FindStringSubmatch(text)
	if parts == nil || (parts[1] == "") != (plain == "time") || parts[2] == "" && plain != "date" {
		return Missing
	}
	zone := "Z"
	if plain == "utc_datetime" && len(parts[4]) > 1 {
		zone = parts[4] + ":" + cmp.Or(parts[5], "00")
	}
	written := cmp.Or(parts[1], "2000-01-01") + "T" + cmp.Or(parts[2], "00:00") + cmp.Or(parts[3], ":00") + zone
	moment, err := time.Parse(time.RFC3339, written)
	if err != nil {
		return Missing
	}
	moment = moment.UTC()
	date := newDate(moment.Year(), int(moment.Month()), moment.Day())
	clock := newTime(moment.Hour(), moment.Minute(), moment.Second(), 0, 0)
	if precise {
		clock = newTime(moment.Hour(), moment.Minute(), moment.Second(), moment.Nanosecond()/1000, 6)
	}
	return map[string]any{
		"date":           date,
		"time":           clock,
		"naive_datetime": newNaive(date, clock),
		"utc_datetime":   inUTC(newNaive(date, clock)),
	}[plain]
}
