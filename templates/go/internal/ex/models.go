package ex

import (
	"reflect"
	"slices"
	"strings"
)

const notLoaded = "Ecto.Association.NotLoaded"

// Origin is the first field of each model, and its tag has the name of the struct, or the type of
// the plain map, that the model stands for. It holds the value that
// the model was made from, so that the keys with no field, such as __meta__, are not lost.
type Origin struct {
	term        Map
	isNotLoaded bool
}

type model interface{ origin() *Origin }

var modelType = reflect.TypeFor[model]()

func (o *Origin) origin() *Origin { return o }

// IsNotLoaded reports whether this stands for an association that was not preloaded.
func (o *Origin) IsNotLoaded() bool { return o.isNotLoaded }

// NotLoaded gives what an association holds until it is preloaded.
func NotLoaded() any { return NewStruct(notLoaded) }

// Loaded gives a model whose field is about to be read, and raises as Elixir does if there is none.
func Loaded[T interface {
	comparable
	model
}](value T, field Atom) T {
	var none T
	if value == none || value.origin().isNotLoaded {
		Field(Term(value), field)
	}
	return value
}

// Match gives value as a model, if it is that struct.
func Match[T model](value any) (result T, ok bool) {
	if StructName(value) != structNamed(reflect.TypeFor[T]().Elem()) {
		return result, false
	}
	return As[T](value), true
}

// Is is Match, without the model.
func Is[T model](value any) bool {
	_, ok := Match[T](value)
	return ok
}

func structNamed(model reflect.Type) string { return model.Field(0).Tag.Get("ex") }

func described(name string) string {
	if strings.HasPrefix(name, "%") {
		return "a " + name
	}
	return "a %" + name + "{}"
}

func setModel(target reflect.Value, value any) bool {
	made := reflect.New(target.Type().Elem())
	name, given := structNamed(made.Type().Elem()), StructName(value)
	isRecord := strings.HasPrefix(name, "%")
	if isRecord && IsNonStructMap(value) {
		given = name
	}
	if given != name && given != notLoaded {
		return false
	}
	*made.Interface().(model).origin() = Origin{value.(Map), given != name}
	target.Set(made)
	for i := 1; given == name && i < made.Elem().NumField(); i++ {
		field := made.Type().Elem().Field(i).Tag.Get("ex")
		held, isThere := value.(Map).Get(Atom(field))
		expected := modelDefinitions()[name]
		if !isThere && (isRecord || slices.Contains(expected.Read, field)) {
			panic(WrongValue(described(name) + " lacks the field :" + field + ", which a handler reads"))
		} else if isThere {
			if wanted := expected.Fields[field]; !fits(held, wanted) {
				check(held, wanted, "the field :"+field+" of "+described(name))
			}
			Set(made.Elem().Field(i), held)
		}
	}
	return true
}

func structOf(value model, other func(any) any, depth int) any {
	fields := reflect.ValueOf(value).Elem()
	if !fields.IsValid() {
		return nil
	}
	origin, name := value.origin(), structNamed(fields.Type())
	if origin.isNotLoaded {
		return origin.term
	} else if depth > deepest {
		panic(WrongValue(described(name) + " holds itself"))
	}
	term, isNew := origin.term, origin.term.Len() == 0
	if isNew && !strings.HasPrefix(name, "%") {
		term = NewStruct(name)
	}
	if isNew && modelDefinitions()[name].Exception {
		term = term.Put(atomException, true)
	}
	for i := 1; i < fields.NumField(); i++ {
		key := Atom(fields.Type().Field(i).Tag.Get("ex"))
		if isNew || !fields.Field(i).IsZero() || HasKey(term, key) {
			term = term.Put(key, termOf(fields.Field(i).Interface(), other, depth+1))
		}
	}
	return term
}
