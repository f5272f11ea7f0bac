package ex

import (
	"context"
	"reflect"
	"time"
)

// Converts between Elixir values and the Go types that hold them.

// Deeper than this, a struct is taken to point to itself.
const deepest = 1000

// A Valuer is a Go type that stands for an Elixir value.
type Valuer interface{ ElixirValue() any }

// A Setter is a pointer to a Valuer.
type Setter interface{ SetElixirValue(value any) }

var (
	anyType     = reflect.TypeFor[any]()
	contextType = reflect.TypeFor[context.Context]()
	errorType   = reflect.TypeFor[error]()
)

// Term gives the Elixir value that a model, a typed slice, a time or a returned error stands for.
// An Elixir value is given back as it is.
func Term(value any) any { return termOf(value, Identity, 0) }

// termOf puts what is held as any through other.
func termOf(value any, other func(any) any, depth int) any {
	switch value := value.(type) {
	case nil, bool, int, string, Atom, Map, List, Tuple, Handle:
		return other(value)
	case model:
		return structOf(value, other, depth)
	case Valuer:
		return termOf(value.ElixirValue(), other, depth)
	case time.Time:
		return fromTime(value)
	case error:
		if pair := ReturnedIn(value); pair != nil {
			return other(pair)
		}
	}
	if items := reflect.ValueOf(value); items.Kind() == reflect.Slice && items.Type().Elem().Kind() != reflect.Uint8 {
		list := make(List, items.Len())
		for i := range list {
			list[i] = termOf(items.Index(i).Interface(), other, depth)
		}
		return list
	}
	return other(value)
}

// As gives an Elixir value as the Go type T. The job fails if it has another type.
func As[T any](value any) T {
	result, ok := value.(T)
	if !ok {
		Set(reflect.ValueOf(&result).Elem(), value)
	}
	return result
}

// AsEnum is As for the atom of an enum, which is empty for nil.
func AsEnum[T ~string](value any) T {
	if value == nil {
		return ""
	}
	return T(As[Atom](value))
}

// EnumValue is the inverse of AsEnum.
func EnumValue[T ~string](name T) any {
	if name == "" {
		return nil
	}
	return Atom(name)
}

// Set is As for a target that is found by reflection, and is still zero.
func Set(target reflect.Value, value any) {
	wanted := target.Type()
	if setter, ok := target.Addr().Interface().(Setter); ok {
		setter.SetElixirValue(value)
		return
	}
	items, isList := value.(List)
	switch {
	case value == nil && (wanted.Kind() == reflect.Interface || wanted.Kind() == reflect.Pointer):
	case value != nil && reflect.TypeOf(value).AssignableTo(wanted):
		target.Set(reflect.ValueOf(value))
	case isList && wanted.Kind() == reflect.Slice:
		target.Set(reflect.MakeSlice(wanted, len(items), len(items)))
		for i, item := range items {
			Set(target.Index(i), item)
		}
	case wanted == reflect.TypeFor[time.Time]() && isMoment(value, "DateTime"):
		target.Set(reflect.ValueOf(Moment(value)))
	case wanted.Implements(modelType) && setModel(target, value):
	case wanted.Kind() == reflect.Func && IsFunction(value):
		target.Set(typedFunction(wanted, value))
	default:
		panic(WrongValue("a value that had to be a " + wanted.String() + " is " + kindOf(value)))
	}
}

// Each of these is UTC. The one that a time is in tells how many decimals it has in Elixir.
var precisions = func() (zones [7]*time.Location) {
	for digits := range zones {
		zones[digits] = time.FixedZone("UTC", 0)
	}
	return zones
}()

// Moment gives a Date, a NaiveDateTime or a DateTime in UTC as a time that keeps its precision.
func Moment(value any) time.Time {
	moment := Native(value).(time.Time)
	if StructName(value) == "Date" {
		return moment
	}
	_, digits := fractionOf(value.(Map))
	return moment.In(precisions[digits])
}

// FromMoment is the inverse of Moment, for the struct of this name.
func FromMoment(moment time.Time, name string) any {
	date := newDate(moment.Year(), int(moment.Month()), moment.Day())
	if name == "Date" {
		return date
	}
	digits := 6
	if moment.Nanosecond() < 1000 {
		digits = 0
	}
	for precision, zone := range precisions {
		if moment.Location() == zone {
			digits = precision
		}
	}
	naive := newNaive(date, newTime(moment.Hour(), moment.Minute(), moment.Second(), moment.Nanosecond()/1000, digits))
	if name == "DateTime" {
		return inUTC(naive)
	}
	return naive
}

// isMoment reports whether Moment loses nothing of value.
func isMoment(value any, name string) (isWhole bool) {
	if StructName(value) == name {
		attempt(func() { isWhole = Same(value, FromMoment(Moment(value), name)) })
	}
	return isWhole
}
