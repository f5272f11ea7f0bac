package db

import (
	"fmt"
	"slices"

	"app/internal/ex"
)

// A type is the name of a primitive one, "uuid", or one of these lists:
//
//	["array", type]  ["map", type]  ["enum", [[name, stored], ...], embedsStored]
//	["embeds_one" or "embeds_many", schema, onReplace]  ["inexact", what]
//
// An enum that the EctoEnum library defines has its module's name as a fourth item.
//
// Inside this file, a value that is not of its type converts to ex.Missing or to a castFault.

// castFault holds the details that go into a changeset's error.
type castFault struct{ details ex.List }

type typeConverter func(typ, value any) any

func typeResult(value any) (any, bool) {
	if _, isFault := value.(castFault); isFault || value == ex.Missing {
		return nil, false
	}
	return value, true
}

// castValue gives a value from outside as one of the type.
func castValue(typ, value any) (any, bool) { return typeResult(castAny(typ, value)) }

// dumpValue gives a field's value as a statement's parameter.
func dumpValue(typ, value any) (any, bool) { return typeResult(typeDump(typ, value)) }

// loadValue gives a column's value as a field's.
func loadValue(typ, value any) (any, bool) { return typeResult(typeLoad(typ, value)) }

// typeParts opens a type that is a list, and refuses an inexact one.
func typeParts(typ any) ex.List {
	parts := typ.(ex.List)
	if parts[0] == "inexact" {
		panic(ex.NotPorted(parts[1].(string)))
	}
	return parts
}

// typeDigits gives the options for Decimal. Ecto 3.14 came with Decimal 3, which has more digits.
func typeDigits() []any {
	if ectoAtLeast(3, 14) {
		return []any{34}
	}
	return nil
}

func typeDecimal(value any) any {
	switch {
	case ex.StructName(value) == "Decimal":
		return value
	case ex.IsFloat(value):
		return ex.DecimalFromFloat(value)
	case ex.IsInteger(value):
		return ex.DecimalNew(value)
	}
	return ex.Missing
}

func typeIsFinite(decimal any) bool { return ex.IsInteger(ex.Lookup(decimal, ex.Atom("coef"))) }

func typeSame(kind string, value any) any {
	var fits bool
	switch kind {
	case "id", "integer":
		fits = ex.IsInteger(value)
	case "string", "binary", "binary_id":
		fits = ex.IsBinary(value)
	case "float":
		fits = ex.IsFloat(value)
	case "boolean":
		fits = ex.IsBoolean(value)
	case "map":
		fits = ex.IsMap(value)
	case "date":
		fits = ex.StructName(value) == "Date"
	case "any":
		fits = true
	case "decimal":
		if value, fits = typeResult(typeDecimal(value)); fits && !typeIsFinite(value) {
			panic(ex.ArgumentError(ex.Inspect(value) + " is not allowed for type :decimal"))
		}
	}
	if !fits {
		return ex.Missing
	}
	return value
}

// castFaultAt says where in a list or a map the error is, if the error has details.
func castFaultAt(place, failed any) any {
	fault, ok := failed.(castFault)
	if !ok {
		return failed
	}
	within := func(path any) any { return append(ex.List{place}, path.(ex.List)...) }
	return castFault{ex.KeywordUpdate(fault.details, ex.Atom("source"), ex.List{place}, within)}
}

// typeEach converts the items of an array or the values of a map.
func typeEach(parts ex.List, value any, convert typeConverter) any {
	if items, ok := value.(ex.List); ok && parts[0] == "array" {
		converted := make(ex.List, len(items))
		for i, item := range items {
			converted[i] = convert(parts[1], item)
			if _, ok := typeResult(converted[i]); !ok {
				return castFaultAt(i, converted[i])
			}
		}
		return converted
	}
	entries, ok := value.(ex.Map)
	if !ok || parts[0] != "map" {
		return ex.Missing
	}
	for key, item := range entries.All() {
		converted := convert(parts[1], item)
		if _, ok := typeResult(converted); !ok {
			return castFaultAt(key, converted)
		}
		entries = entries.Put(key, converted)
	}
	return entries
}

// typeMembers gives the atoms of an enum, and what the column holds for each.
func typeMembers(parts ex.List) (atoms, stored ex.List) {
	for _, member := range parts[1].(ex.List) {
		atoms = append(atoms, ex.Atom(member.(ex.List)[0].(string)))
		stored = append(stored, member.(ex.List)[1])
	}
	return atoms, stored
}

func typeTranslate(value any, from, to ex.List) any {
	if i := slices.IndexFunc(from, func(one any) bool { return ex.Same(one, value) }); i >= 0 {
		return to[i]
	}
	return ex.Missing
}

func castPrimitive(kind string, value any) any {
	text, isText := value.(string)
	switch {
	case kind == "id" || kind == "integer":
		value = castNumber(value)
	case kind == "float" && isText:
		return castWhole(ex.FloatParse(text))
	case kind == "float" && ex.IsInteger(value):
		return ex.Multiply(value, 1.0)
	case kind == "decimal" && isText:
		if value = castWhole(ex.DecimalParse(text, typeDigits()...)); !typeIsFinite(value) {
			return ex.Missing
		}
	case kind == "boolean" && isText:
		return typeTranslate(text, ex.List{"true", "1", "false", "0"}, ex.List{true, true, false, false})
	case kind == "uuid":
		return typeUnwrapped(ex.UUIDCast(value))
	case kind == "date":
		return castDate(value)
	case typeClocks[kind] != "":
		return castClock(kind, value)
	}
	return typeSame(kind, value)
}

// typeLibraryMember gives a member's atom and stored value. EctoEnum takes either of them, or its name.
func typeLibraryMember(parts ex.List, value any) (atom, stored any) {
	for _, member := range parts[1].(ex.List) {
		name, stored := member.(ex.List)[0].(string), member.(ex.List)[1]
		if ex.Member(value, ex.List{ex.Atom(name), name, stored}) {
			return ex.Atom(name), stored
		}
	}
	return ex.Missing, ex.Missing
}

func typeDumpEnum(parts ex.List, value any) any {
	atoms, stored := typeMembers(parts)
	if len(parts) < 4 {
		return typeTranslate(value, atoms, stored)
	}
	if _, dumped := typeLibraryMember(parts, value); dumped != ex.Missing {
		return dumped
	}
	valid := ex.EnumUniq(slices.Concat(atoms, typeNames(atoms), stored))
	panic(raised("Ecto.ChangeError", "message", fmt.Sprintf("Value `%s` is not a valid enum for `%s`. Valid enums are `%s`",
		ex.Inspect(value), parts[3], ex.Inspect(valid))))
}

func typeLoadEnum(parts ex.List, value any) any {
	atoms, stored := typeMembers(parts)
	member := typeTranslate(value, stored, atoms)
	if member == ex.Missing && len(parts) == 4 {
		panic(ex.FunctionClauseError(parts[3].(string) + ".load/1"))
	}
	return member
}

func typeNames(atoms ex.List) ex.List {
	names := make(ex.List, len(atoms))
	for i, atom := range atoms {
		names[i] = string(atom.(ex.Atom))
	}
	return names
}

func castEnum(parts ex.List, value any) any {
	if len(parts) == 4 {
		atom, _ := typeLibraryMember(parts, value)
		return atom
	}
	atoms, stored := typeMembers(parts)
	names := typeNames(atoms)
	if member := typeTranslate(value, slices.Concat(stored, atoms, names), slices.Concat(atoms, atoms, atoms)); member != ex.Missing {
		return member
	}
	slices.SortFunc(names, ex.Compare)
	return castFault{ex.Keyword("validation", ex.Atom("inclusion"), "enum", names)}
}

func castEmbedded(e embed, value any) any {
	items, isList := value.(ex.List)
	isOther := func(item any) bool { return ex.StructName(item) != e.Schema }
	switch {
	case value == nil && e.IsMany:
		return ex.List{}
	case value == nil, !e.IsMany && !isOther(value), e.IsMany && isList && !slices.ContainsFunc(items, isOther):
		return value
	}
	return ex.Missing
}

func castAny(typ, value any) any {
	if e, ok := embedOf(typ); ok {
		return castEmbedded(e, value)
	}
	if kind, ok := typ.(string); ok && value != nil {
		return castPrimitive(kind, value)
	} else if ok {
		return nil
	}
	switch parts := typeParts(typ); {
	case value == nil:
		return nil
	case parts[0] == "enum":
		return castEnum(parts, value)
	case parts[0] == "array" && slices.Contains([]string{"MapSet", "Range", "Date.Range", "Stream"}, ex.StructName(value)):
		return typeEach(parts, ex.ToList(value), castAny)
	default:
		return typeEach(parts, value, castAny)
	}
}

func typeDump(typ, value any) any {
	kind, isPrimitive := typ.(string)
	switch {
	case value == nil:
		return nil
	case kind == "uuid" || kind == "binary_id":
		return typeUnwrapped(ex.UUIDDump(value))
	case typeClocks[kind] != "":
		return typeDumpClock(kind, value)
	case isPrimitive:
		return typeSame(kind, value)
	case typeParts(typ)[0] == "map":
		return typeDumpEmbedded(typ, value)
	}
	return typeDumpCompound(typ, value, typeDump)
}

func typeDumpCompound(typ, value any, convert typeConverter) any {
	if e, ok := embedOf(typ); ok {
		return typeEachEmbedded(e, value, typeDumpStruct)
	}
	parts := typeParts(typ)
	if parts[0] == "enum" {
		return typeDumpEnum(parts, value)
	}
	return typeEach(parts, value, convert)
}

func typeLoad(typ, value any) any {
	kind, isPrimitive := typ.(string)
	switch {
	case !isPrimitive && typeParts(typ)[0] == "map":
		return typeLoadEmbedded(typ, value)
	case !isPrimitive:
		return typeLoadCompound(typ, value, typeLoad)
	case value == nil:
		return nil
	case kind == "uuid" || kind == "binary_id":
		return typeUnwrapped(ex.UUIDLoad(value))
	case kind == "float" && ex.IsInteger(value):
		return ex.Multiply(value, 1.0)
	case kind == "decimal":
		return typeDecimal(value)
	case typeClocks[kind] != "":
		return typeLoadClock(kind, value)
	}
	return typeSame(kind, value)
}

func typeLoadCompound(typ, value any, convert typeConverter) any {
	e, isEmbed := embedOf(typ)
	switch parts := typeParts(typ); {
	case value == nil && e.IsMany:
		return ex.List{}
	case value == nil:
		return nil
	case isEmbed:
		return typeEachEmbedded(e, value, typeLoadStruct)
	case parts[0] == "enum":
		return typeLoadEnum(parts, value)
	default:
		return typeEach(parts, value, convert)
	}
}

// typeEmbedsAsItself reports whether JSON is left to write it, so that it is read back by a cast.
func typeEmbedsAsItself(typ any) bool {
	parts, isCompound := typ.(ex.List)
	switch {
	case !isCompound:
		return true
	case parts[0] == "array" || parts[0] == "map":
		return typeEmbedsAsItself(parts[1])
	}
	return parts[0] == "enum" && parts[2] == false
}

func typeDumpEmbedded(typ, value any) any {
	if value == nil || typeEmbedsAsItself(typ) {
		return value
	}
	return typeDumpCompound(typ, value, typeDumpEmbedded)
}

func typeLoadEmbedded(typ, value any) any {
	if typeEmbedsAsItself(typ) {
		return castAny(typ, value)
	}
	return typeLoadCompound(typ, value, typeLoadEmbedded)
}

func typeEachEmbedded(e embed, value any, convert func(*schema, any) any) any {
	one := func(_, item any) any { return convert(schemaNamed(e.Schema), item) }
	switch {
	case e.IsMany:
		return typeEach(ex.List{"array", nil}, value, one)
	case ex.IsMap(value):
		return one(nil, value)
	}
	return ex.Missing
}

func typeDumpStruct(s *schema, record any) any {
	if ex.StructName(record) != s.Name {
		panic(ex.ArgumentError("cannot dump embed, expected a " + s.Name + " but got: " + ex.Inspect(record)))
	}
	var dumped ex.Map
	record = complete(record)
	for _, f := range s.stored() {
		dumped = dumped.Put(ex.Atom(f.Column), typeOfField(s, f, "dump", ex.MapGet(record, ex.Atom(f.Name)), typeDumpEmbedded))
	}
	return dumped
}

func typeLoadStruct(s *schema, stored any) any {
	if !ex.IsMap(stored) {
		panic(ex.ArgumentError("cannot load embed, expected a map but got: " + ex.Inspect(stored)))
	}
	values := map[string]any{}
	for _, f := range s.stored() {
		if found := castParts(stored, 1, f.Column); found != nil {
			values[f.Name] = typeOfField(s, f, "load", found[0], typeLoadEmbedded)
		}
	}
	return s.loaded(values)
}

func typeOfField(s *schema, f *field, verb string, value any, convert typeConverter) any {
	converted, ok := typeResult(convert(f.Type, value))
	if !ok {
		panic(ex.ArgumentError(fmt.Sprintf("cannot %s `%s` as type %s for field `%s` in schema %s",
			verb, ex.Inspect(value), describeType(f.Type), f.Name, s.Name)))
	}
	return converted
}

func typeIsComparedByValue(typ any) bool {
	if kind, ok := typ.(string); ok {
		return kind == "decimal" || typeClocks[kind] != ""
	}
	parts := typeParts(typ)
	return (parts[0] == "array" || parts[0] == "map") && typeIsComparedByValue(parts[1])
}

// equalValues takes decimals and times to be equal whatever their precision.
func equalValues(typ, left, right any) bool {
	if left == nil && right == nil || !typeIsComparedByValue(typ) {
		return ex.Equal(left, right)
	}
	if kind, ok := typ.(string); ok {
		return typeEqualStructs(kind, left, right)
	}
	parts := typeParts(typ)
	equal := func(a, b any) bool { return equalValues(parts[1], a, b) }
	if parts[0] == "map" {
		return ex.IsMap(left) && ex.IsMap(right) && ex.Same(ex.MapKeys(left), ex.MapKeys(right)) &&
			slices.EqualFunc(ex.MapValues(left), ex.MapValues(right), equal)
	}
	return ex.IsList(left) && ex.IsList(right) && slices.EqualFunc(ex.ToList(left), ex.ToList(right), equal)
}

func typeEqualStructs(kind string, left, right any) bool {
	switch name := ex.StructName(left); {
	case name != ex.StructName(right):
		return false
	case kind == "decimal":
		return name == "Decimal" && ex.DecimalEq(left, right, typeDigits()...)
	case name != typeClocks[kind]:
		return false
	case name == "Time":
		return ex.TimeCompare(left, right) == ex.Atom("eq")
	case name == "NaiveDateTime":
		return ex.NaiveDateTimeCompare(left, right) == ex.Atom("eq")
	}
	return ex.DateTimeCompare(left, right) == ex.Atom("eq")
}

// describeType gives the type as Ecto's messages name it.
func describeType(typ any) string {
	if typ == "uuid" {
		return "Ecto.UUID"
	} else if kind, ok := typ.(string); ok {
		return ":" + kind
	}
	switch parts := typeParts(typ); parts[0] {
	case "array", "map":
		return fmt.Sprintf("{:%s, %s}", parts[0], describeType(parts[1]))
	case "enum":
		if len(parts) == 4 {
			return parts[3].(string)
		}
		atoms, _ := typeMembers(parts)
		return "#Ecto.Enum<values: " + ex.Inspect(atoms) + ">"
	default:
		return fmt.Sprintf("#Ecto.Embedded<%s>", parts[1])
	}
}

// generateValue gives a new value for a timestamp or a key.
func generateValue(typ any) any {
	kind, isPrimitive := typ.(string)
	switch {
	case !isPrimitive:
		panic(ex.NotPorted(typ.(ex.List)[1].(string)))
	case kind == "uuid":
		return ex.UUIDGenerate()
	case typeClocks[kind] == "DateTime":
		return typeWithPrecision(kind, ex.DateTimeUtcNow())
	}
	return typeWithPrecision(kind, ex.NaiveDateTimeUtcNow())
}
