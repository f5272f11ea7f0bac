package db

import (
	"slices"

	"app/internal/ex"
)

// validationBounds holds each bound's words, and the results of comparing a value with it that keep to it.
var validationBounds = map[any]struct {
	words   string
	keeping []int
}{
	ex.Atom("less_than"):                {"less than", []int{-1}},
	ex.Atom("greater_than"):             {"greater than", []int{1}},
	ex.Atom("less_than_or_equal_to"):    {"less than or equal to", []int{-1, 0}},
	ex.Atom("greater_than_or_equal_to"): {"greater than or equal to", []int{0, 1}},
	ex.Atom("equal_to"):                 {"equal to", []int{0}},
	ex.Atom("not_equal_to"):             {"not equal to", []int{-1, 1}},
}

var validationLengths = []struct {
	kind  ex.Atom
	words string
	holds func(length, count any) bool
}{{"is", "", ex.Same}, {"min", "at least ", ex.GreaterEqual}, {"max", "at most ", ex.LessEqual}}

var validationUnits = map[ex.Atom][2]string{
	"string": {"be", "character"}, "binary": {"be", "byte"}, "list": {"have", "item"}, "map": {"have", "item"},
}

func (c changeset) recording(name, validation any) changeset {
	return c.prepending("validations", ex.Pair(name, validation))
}

func validationError(entry any) any {
	parts, ok := ex.TupleOf(entry, 2)
	changesetRequire(ok && ex.IsAtom(parts[0]))
	if ex.IsBinary(parts[1]) {
		return ex.Pair(parts[0], ex.Pair(parts[1], ex.List{}))
	}
	parts, ok = ex.TupleOf(parts[1], 2)
	changesetRequire(ok && ex.IsBinary(parts[0]) && ex.IsList(parts[1]))
	return entry
}

// ChangesetValidateChange is Ecto.Changeset.validate_change/3,4.
func ChangesetValidateChange(given, name, first any, rest ...any) any {
	c, function := changesetOf(given), first
	if len(rest) > 0 {
		c, function = c.recording(name, first), rest[0]
	}
	value, _ := c.changeOf(name)
	if c.needField(name); value == nil {
		return c.Map
	}
	var errors ex.List
	for entry := range ex.Iterate(ex.Call(function, name, value)) {
		errors = append(errors, validationError(entry))
	}
	return c.withErrors(errors...).Map
}

// validationOf asks errorFor about the field's change, unless that is nil.
func validationOf(given, name any, kind ex.Atom, argument any, errorFor func(value any) any) any {
	return ChangesetValidateChange(given, name, ex.Pair(kind, argument), func(_, value any) any {
		if failed := errorFor(value); failed != nil {
			return ex.List{ex.Pair(name, failed)}
		}
		return ex.List{}
	})
}

// ChangesetFieldMissing is Ecto.Changeset.field_missing?/2.
func ChangesetFieldMissing(given, name any) bool {
	c := changesetOf(given)
	changesetRequire(name != nil)
	if !ex.IsAtom(name) {
		panic(ex.ArgumentError("expected a field's name to be an atom, got: `" + ex.Inspect(name) + "`"))
	}
	var emptyValues any = ex.List{""}
	if ectoAtLeast(3, 14) {
		emptyValues = c.get("empty_values")
	}
	_, value := c.field(name)
	isMissing := value == nil || ex.Member(value, emptyValues)
	if isMissing {
		c.needField(name)
	}
	return isMissing
}

// ChangesetValidateRequired is Ecto.Changeset.validate_required/2,3.
func ChangesetValidateRequired(given, fields any, options ...any) any {
	changesetRequire(fields != nil)
	c, o := changesetOf(given), changesetOptionsIn(options)
	var errors ex.List
	for _, name := range ex.ListWrap(fields) {
		if ChangesetFieldMissing(given, name) && !ex.ListKeymember(c.get("errors"), name, 0) {
			errors = append(errors, ex.Pair(name, o.worded("message", "can't be blank", "validation", ex.Atom("required"))))
			c = c.withoutChange(name)
		}
	}
	return c.prepending("required", ex.ListWrap(fields)...).withErrors(errors...).Map
}

// ChangesetValidateFormat is Ecto.Changeset.validate_format/3,4.
func ChangesetValidateFormat(given, name, pattern any, options ...any) any {
	return validationOf(given, name, "format", pattern, func(value any) any {
		if !ex.IsBinary(value) {
			panic(ex.ArgumentError("validate_format/4 expects `" + ex.Text(name) + "` to be a string, got: " + ex.Inspect(value)))
		}
		if ex.Contains(value, pattern) {
			return nil
		}
		return changesetOptionsIn(options).worded("message", "has invalid format", "validation", ex.Atom("format"))
	})
}

func validationIncludes(typ, value, values any) bool {
	if !typeIsComparedByValue(typ) {
		return ex.Member(value, values)
	}
	return value != nil && slices.ContainsFunc(ex.ToList(values), func(one any) bool { return equalValues(typ, value, one) })
}

func validationAmong(given, name, values any, options []any, kind ex.Atom, message string, holds func(typ, value, values any) bool) any {
	return validationOf(given, name, kind, values, func(value any) any {
		if holds(plainType(changesetOf(given).needField(name)), value, values) {
			return nil
		}
		return changesetOptionsIn(options).worded("message", message, "validation", kind, "enum", values)
	})
}

// ChangesetValidateInclusion is Ecto.Changeset.validate_inclusion/3,4.
func ChangesetValidateInclusion(given, name, values any, options ...any) any {
	return validationAmong(given, name, values, options, "inclusion", "is invalid", validationIncludes)
}

// ChangesetValidateExclusion is Ecto.Changeset.validate_exclusion/3,4.
func ChangesetValidateExclusion(given, name, values any, options ...any) any {
	return validationAmong(given, name, values, options, "exclusion", "is reserved", func(typ, value, values any) bool {
		return !validationIncludes(typ, value, values)
	})
}

// ChangesetValidateSubset is Ecto.Changeset.validate_subset/3,4.
func ChangesetValidateSubset(given, name, values any, options ...any) any {
	return validationAmong(given, name, values, options, "subset", "has an invalid entry", func(typ, value, values any) bool {
		parts, isCompound := typ.(ex.List)
		if !isCompound || parts[0] != "array" {
			panic(ex.MatchError(changesetOf(given).needField(name)))
		}
		return !slices.ContainsFunc(ex.ToList(value), func(one any) bool { return !validationIncludes(parts[1], one, values) })
	})
}

func validationMeasured(value, unit any, isRelation bool) (shape ex.Atom, length int) {
	switch {
	case ex.IsList(value) && isRelation:
		return "list", len(relationKept(value.(ex.List)))
	case ex.IsList(value):
		return "list", ex.Length(value)
	case ex.IsMap(value):
		return "map", ex.MapSize(value)
	case !ex.IsBinary(value):
	case unit == ex.Atom("graphemes"):
		return "string", ex.StringLength(value)
	case unit == ex.Atom("codepoints"):
		return "string", len(ex.StringCodepoints(value))
	case unit == ex.Atom("bytes"):
		return "binary", ex.ByteSize(value)
	}
	panic(ex.CaseClauseError(ex.Pair(value, unit)))
}

// ChangesetValidateLength is Ecto.Changeset.validate_length/3.
func ChangesetValidateLength(given, name, options any) any {
	o := changesetOptions(ex.ToList(options))
	_, isRelation := changesetOf(given).relation(name)
	return validationOf(given, name, "length", options, func(value any) any {
		shape, length := validationMeasured(value, ex.Or(o.get("count"), ex.Atom("graphemes")), isRelation)
		for _, limit := range validationLengths {
			if count := o.get(limit.kind); ex.Truthy(count) && !limit.holds(length, count) {
				unit := validationUnits[shape]
				return o.worded("message", "should "+unit[0]+" "+limit.words+"%{count} "+unit[1]+"(s)",
					"count", count, "validation", ex.Atom("length"), "kind", limit.kind, "type", shape)
			}
		}
		return nil
	})
}

func validationNeedNumber(value any, what string, name any) {
	if !ex.IsNumber(value) && ex.StructName(value) != "Decimal" {
		panic(ex.ArgumentError("expected " + what + " `" + ex.Text(name) + "` to be a decimal, integer, or float, got: " + ex.Inspect(value)))
	}
}

func validationCompare(value, bound any) int {
	if ex.IsNumber(value) && ex.IsNumber(bound) {
		return ex.Compare(value, bound)
	}
	signs := map[any]int{ex.Atom("lt"): -1, ex.Atom("eq"): 0, ex.Atom("gt"): 1}
	return signs[ex.DecimalCompare(typeDecimal(value), typeDecimal(bound), typeDigits()...)]
}

// ChangesetValidateNumber is Ecto.Changeset.validate_number/3.
func ChangesetValidateNumber(given, name, options any) any {
	return validationOf(given, name, "number", options, func(value any) any {
		validationNeedNumber(value, "field", name)
		for _, option := range ex.KeywordDelete(options, ex.Atom("message")) {
			kind, number := ex.Elem(option, 0), ex.Elem(option, 1)
			validationNeedNumber(number, "option", kind)
			if bound := validationBounds[kind]; !slices.Contains(bound.keeping, validationCompare(value, number)) {
				if !ex.IsNumber(value) {
					number = typeDecimal(number)
				}
				return changesetOptions(ex.ToList(options)).worded("message", "must be "+bound.words+" %{number}",
					"validation", ex.Atom("number"), "kind", kind, "number", number)
			}
		}
		return nil
	})
}

// ChangesetValidateConfirmation is Ecto.Changeset.validate_confirmation/2,3.
func ChangesetValidateConfirmation(given, name any, options ...any) any {
	c, o := changesetOf(given), changesetOptionsIn(options)
	params := c.get("params")
	if params == nil {
		return given
	}
	other := ex.AtomToString(name) + "_confirmation"
	switch repeated, ok := ex.Fetch(params, other); {
	case !ok && o.isSet("required"):
		c = c.withErrors(ex.Pair(ex.Atom(other), o.worded("message", "can't be blank", "validation", ex.Atom("required"))))
	case ok && !ex.Same(repeated, valueAt(params, ex.AtomToString(name))):
		c = c.withErrors(ex.Pair(ex.Atom(other), o.worded("message", "does not match confirmation", "validation", ex.Atom("confirmation"))))
	}
	return c.recording(name, ex.Pair(ex.Atom("confirmation"), ex.List(o))).Map
}

// ChangesetValidateAcceptance is Ecto.Changeset.validate_acceptance/2,3.
func ChangesetValidateAcceptance(given, name any, options ...any) any {
	o := changesetOptionsIn(options)
	c := changesetOf(given).recording(name, ex.Pair(ex.Atom("acceptance"), ex.List(o)))
	if params := c.get("params"); params != nil && castAny("boolean", valueAt(params, ex.AtomToString(name))) != true {
		c = c.withErrors(ex.Pair(name, o.worded("message", "must be accepted", "validation", ex.Atom("acceptance"))))
	}
	return c.Map
}
