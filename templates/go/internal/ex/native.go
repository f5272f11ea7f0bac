package ex

import (
	"encoding"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"math/big"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A Secret is text that is read from the environment variable of this name when it is needed.
type Secret string

func (s Secret) read() string {
	text, set := os.LookupEnv(string(s))
	if !set {
		panic(NotPorted("the environment variable " + s))
	}
	return text
}

// A SecretInteger is a Secret that holds an integer.
type SecretInteger string

func (s SecretInteger) read() any {
	number, ok := new(big.Int).SetString(Secret(s).read(), 10)
	if !ok {
		panic(NotPorted("the environment variable " + s))
	}
	return shrink(number)
}

// Normalize turns what a port returned into an Elixir value.
//
// A time.Time becomes a DateTime, an error {:error, exception}, and a Go struct a map with
// an atom for each exported field. A value with no counterpart passes through untouched.
func Normalize(value any) any {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Pointer && v.IsNil() {
		return nil
	}
	switch value := value.(type) {
	case nil, bool, int, string, Atom, Handle:
		return value
	case model:
		return structOf(value, Normalize, 0)
	case Valuer:
		return Normalize(value.ElixirValue())
	case *Returned:
		return Normalize(value.Pair)
	case Secret:
		return value.read()
	case SecretInteger:
		return value.read()
	case Unchecked:
		return Normalize(value.Value)
	case *big.Int:
		return shrink(value)
	case []byte:
		return string(value)
	case json.Number:
		return decodeJSON(string(value))
	case json.RawMessage:
		return decodeJSON(string(value))
	case time.Time:
		return fromTime(value)
	case *time.Time:
		return fromTime(*value)
	case iter.Seq[any]:
		return NewStream(func(yield func(any) bool) { value(func(item any) bool { return yield(Normalize(item)) }) })
	case error:
		return Error{Caught(value).Value}
	case Map:
		return normalizeMap(value)
	case encoding.TextMarshaler:
		if text, err := value.MarshalText(); err == nil {
			return string(text)
		}
	}
	if elements, ok := Elements(value); ok {
		normal := Normalize(elements).(List)
		// In {:error, err} the tuple already says that it failed.
		if len(elements) == 2 && is[error](elements[1]) && !is[model](elements[1]) && normal[1] != nil {
			normal[1] = Elem(normal[1], 1)
		}
		return NewTuple(normal...)
	}
	return normalizeByKind(reflect.ValueOf(value))
}

func normalizeMap(value Map) Map {
	if name := StructName(value); name == "Stream" || name == "File.Stream" {
		return value
	}
	var m Map
	for key, item := range value.All() {
		m = m.Put(Normalize(key), Normalize(item))
	}
	return m
}

func normalizeByKind(v reflect.Value) any {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return v.Bool()
	case kind == reflect.String:
		return v.String()
	case v.CanInt():
		return int(v.Int())
	case v.CanUint():
		return shrink(new(big.Int).SetUint64(v.Uint()))
	case v.CanFloat():
		if math.IsInf(v.Float(), 0) || math.IsNaN(v.Float()) {
			panic(ArgumentError(fmt.Sprint("Elixir has no float ", v.Float())))
		}
		return v.Float()
	case kind == reflect.Slice || kind == reflect.Array:
		list := make(List, v.Len())
		for i := range list {
			list[i] = Normalize(v.Index(i).Interface())
		}
		return list
	case kind == reflect.Map:
		var m Map
		for key, item := range v.Seq2() {
			m = m.Put(Normalize(key.Interface()), Normalize(item.Interface()))
		}
		return m
	case kind == reflect.Pointer && !isOpaque(v.Type().Elem()):
		return Normalize(v.Elem().Interface())
	case kind == reflect.Struct && !isOpaque(v.Type()):
		var m Map
		for _, field := range reflect.VisibleFields(v.Type()) {
			if item, err := v.FieldByIndexErr(field.Index); err == nil && !field.Anonymous {
				m = m.Put(fieldAtom(field), Normalize(item.Interface()))
			}
		}
		return m
	}
	return v.Interface()
}

// isOpaque reports a struct with private state, such as a connection, which is not plain data.
func isOpaque(t reflect.Type) bool {
	if t.Kind() == reflect.Struct && t != reflect.TypeFor[Map]() {
		for _, field := range reflect.VisibleFields(t) {
			if !field.IsExported() && !field.Anonymous {
				return true
			}
		}
	}
	return false
}

var wordStart = regexp.MustCompile(`([a-z\d])([A-Z])|([A-Z])([A-Z][a-z]{2})`)

func fieldAtom(field reflect.StructField) any {
	if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
		return NewAtom(name)
	}
	return NewAtom(strings.ToLower(wordStart.ReplaceAllString(field.Name, "${1}${3}_${2}${4}")))
}

func fromTime(t time.Time) Map {
	if strings.Contains(t.Location().String(), "/") {
		return withZone(FromMoment(t, "DateTime").(Map), t)
	} else if !slices.Contains(precisions[:], t.Location()) {
		t = t.UTC()
	}
	return FromMoment(t, "DateTime").(Map)
}

// Native turns an argument of a port into plain Go: atoms become strings, maps map[string]any,
// tuples slices, and dates time.Time (in UTC when they have no zone).
func Native(value any) any {
	switch name := StructName(value); name {
	case "Date":
		return midnight(value.(Map))
	case "NaiveDateTime", "DateTime":
		m, zone := value.(Map), time.UTC
		if name == "DateTime" && offsetSeconds(m) != 0 {
			zone = time.FixedZone(Text(m.at("zone_abbr")), offsetSeconds(m))
		}
		year, month, day := midnight(m).Date()
		microsecond, _ := fractionOf(m)
		return time.Date(year, month, day, m.intAt("hour"), m.intAt("minute"), m.intAt("second"), microsecond*1000, zone)
	case "Time", "Decimal", "URI":
		return Text(value)
	case "MapSet", "Range", "Date.Range", "Stream":
		return Native(ToList(value))
	}
	if elements, ok := Elements(value); ok {
		return Native(elements)
	}
	switch value := value.(type) {
	case Atom:
		return string(value)
	case List:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = Native(item)
		}
		return items
	case Map:
		fields := map[string]any{}
		for key, item := range value.Delete(atomStruct).All() {
			fields[fmt.Sprint(Native(key))] = Native(item)
		}
		return fields
	}
	return value
}
