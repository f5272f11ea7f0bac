package db

import (
	"slices"

	"app/internal/ex"
)

const changesetLargestLock = 2_147_483_647

// changeset is an %Ecto.Changeset{}. Each method that changes it gives a copy.
type changeset struct{ ex.Map }

var changesetBlank = changeset{ex.NewStruct("Ecto.Changeset",
	"valid?", true, "action", nil, "params", nil, "repo", nil, "changes", ex.Map{}, "filters", ex.Map{},
	"constraints", ex.List{}, "errors", ex.List{}, "prepare", ex.List{}, "repo_opts", ex.List{},
	"required", ex.List{}, "validations", ex.List{}, "empty_values", ex.List{""})}

func isChangeset(value any) bool { return ex.StructName(value) == "Ecto.Changeset" }

// changesetRequire stands for a guard in one of Ecto's functions.
func changesetRequire(holds bool) {
	if !holds {
		panic(ex.FunctionClauseError("Ecto.Changeset"))
	}
}

// valueAt gives nil where there is no such key, or no map.
func valueAt(entries, key any) any {
	value, _ := ex.Fetch(entries, key)
	return value
}

func changesetFault(message string) *ex.Raised { return raised("RuntimeError", "message", message) }

func changesetOf(value any) changeset {
	changesetRequire(isChangeset(value))
	if !ex.HasKey(value, ex.Atom("types")) {
		panic(ex.NotPorted("Ecto.Changeset's functions on the changeset of an Oban.Job"))
	}
	return changeset{value.(ex.Map)}
}

// changesetFor takes a schema's struct or {data, types}. A changeset stays as it is.
func changesetFor(data any) changeset {
	if isChangeset(data) {
		return changesetOf(data)
	}
	if parts, ok := ex.TupleOf(data, 2); ok && ex.IsMap(parts[0]) {
		return changesetBlank.with("data", parts[0]).with("types", ex.MapNew(parts[1]))
	}
	changesetRequire(ex.IsStruct(data))
	return changesetBlank.with("data", complete(data)).with("types", changesetTypes(schemaOf(data)))
}

func (c changeset) get(name ex.Atom) any      { return ex.Field(c.Map, name) }
func (c changeset) list(name ex.Atom) ex.List { return c.get(name).(ex.List) }
func (c changeset) data() ex.Map              { return c.get("data").(ex.Map) }
func (c changeset) changes() ex.Map           { return c.get("changes").(ex.Map) }
func (c changeset) isValid() bool             { return ex.Truthy(c.get("valid?")) }

func (c changeset) with(name ex.Atom, value any) changeset { return changeset{c.Put(name, value)} }

func (c changeset) prepending(name ex.Atom, items ...any) changeset {
	return c.with(name, ex.Append(items, c.get(name)))
}

func (c changeset) withChange(name, value any) changeset {
	return c.with("changes", c.changes().Put(name, value))
}

func (c changeset) withoutChange(name any) changeset {
	return c.with("changes", c.changes().Delete(name))
}

func (c changeset) withErrors(errors ...any) changeset {
	if len(errors) == 0 {
		return c
	}
	return c.prepending("errors", errors...).with("valid?", false)
}

// needField gives the field's type, as Elixir writes it.
func (c changeset) needField(name any) any {
	written := valueAt(c.get("types"), name)
	if written == nil {
		panic(ex.ArgumentError("unknown field `" + ex.Inspect(name) + "` in " + ex.Inspect(c.data())))
	}
	return written
}

func (c changeset) changeOf(name any) (any, bool) {
	changesetRequire(ex.IsAtom(name))
	return c.changes().Get(name)
}

// ChangesetChange is Ecto.Changeset.change/1,2.
func ChangesetChange(data any, changes ...any) any {
	given := ex.ListFirst(changes, ex.List{})
	changesetRequire(ex.IsMap(given) || ex.IsList(given))
	c := changesetFor(data)
	for entry := range ex.Iterate(given) {
		parts, ok := ex.TupleOf(entry, 2)
		if !ok {
			panic(ex.ArgumentError("changes must be a keyword list or a map, got: " + ex.Inspect(given)))
		}
		c = c.putChange(parts[0], parts[1])
	}
	return c.Map
}

func (c changeset) putChange(name, value any) changeset {
	written := c.needField(name)
	if r, ok := c.relation(name); ok {
		return c.putRelation(r, value)
	}
	if equalValues(plainType(written), valueAt(c.data(), name), value) {
		return c.withoutChange(name)
	}
	return c.withChange(name, value)
}

// ChangesetPutChange is Ecto.Changeset.put_change/3.
func ChangesetPutChange(given, name, value any) any {
	return changesetOf(given).putChange(name, value).Map
}

// ChangesetForceChange is Ecto.Changeset.force_change/3.
func ChangesetForceChange(given, name, value any) any {
	c := changesetOf(given)
	c.needField(name)
	if r, ok := c.relation(name); ok {
		panic(changesetFault("force_change/3 cannot change " + ex.Inspect(name) + ", use put_" + string(r.tag) + "/4 instead"))
	}
	return c.withChange(name, value).Map
}

// ChangesetDeleteChange is Ecto.Changeset.delete_change/2.
func ChangesetDeleteChange(given, name any) any {
	changesetRequire(ex.IsAtom(name))
	return changesetOf(given).withoutChange(name).Map
}

// ChangesetUpdateChange is Ecto.Changeset.update_change/3.
func ChangesetUpdateChange(given, name, function any) any {
	if value, ok := changesetOf(given).changeOf(name); ok {
		return ChangesetPutChange(given, name, ex.Call(function, value))
	}
	return given
}

// ChangesetGetChange is Ecto.Changeset.get_change/2,3.
func ChangesetGetChange(given, name any, fallback ...any) any {
	if value, ok := changesetOf(given).changeOf(name); ok {
		return value
	}
	return ex.ListFirst(fallback)
}

// ChangesetFetchChange is Ecto.Changeset.fetch_change/2.
func ChangesetFetchChange(given, name any) any {
	changesetRequire(ex.IsAtom(name))
	return ex.MapFetch(changesetOf(given).changes(), name)
}

// ChangesetFetchChangeOrRaise is Ecto.Changeset.fetch_change!/2.
func ChangesetFetchChangeOrRaise(given, name any) any {
	changesetRequire(ex.IsAtom(name))
	return ex.MapFetchOrRaise(changesetOf(given).changes(), name)
}

func (c changeset) field(name any) (source ex.Atom, value any) {
	r, isRelation := c.relation(name)
	if value, ok := c.changes().Get(name); ok && isRelation {
		return "changes", r.applied(value)
	} else if ok {
		return "changes", value
	}
	if value, ok := c.data().Get(name); ok && isRelation {
		return "data", r.currentIn(c.data())
	} else if ok {
		return "data", value
	}
	return "", nil
}

// ChangesetFetchField is Ecto.Changeset.fetch_field/2.
func ChangesetFetchField(given, name any) any {
	changesetRequire(ex.IsAtom(name))
	if source, value := changesetOf(given).field(name); source != "" {
		return ex.Pair(source, value)
	}
	return ex.Atom("error")
}

// ChangesetFetchFieldOrRaise is Ecto.Changeset.fetch_field!/2.
func ChangesetFetchFieldOrRaise(given, name any) any {
	if found, ok := ex.TupleOf(ChangesetFetchField(given, name), 2); ok {
		return found[1]
	}
	return ex.MapFetchOrRaise(changesetOf(given).data(), name)
}

// ChangesetGetField is Ecto.Changeset.get_field/2,3.
func ChangesetGetField(given, name any, fallback ...any) any {
	if source, value := changesetOf(given).field(name); source != "" {
		return value
	}
	return ex.ListFirst(fallback)
}

// ChangesetChanged is Ecto.Changeset.changed?/2,3.
func ChangesetChanged(given, name any, options ...any) bool {
	c, o := changesetOf(given), changesetOptionsIn(options)
	value, isChanged := c.changeOf(name)
	written := c.needField(name)
	if !isChanged {
		return false
	}
	if r, ok := c.relation(name); ok {
		switch {
		case len(o) > 0:
			panic(ex.ArgumentError("invalid options for " + string(r.tag) + " field"))
		case value == nil && !ectoAtLeast(3, 14):
			ex.Field(value, "action") // raises, as it does in Ecto
		}
		return value == nil || slices.ContainsFunc(ex.ListWrap(value), func(one any) bool {
			return changesetOf(one).get("action") != ex.Atom("update") || changesetOf(one).changes().Len() > 0
		})
	}
	sides := map[any]any{ex.Atom("from"): valueAt(c.data(), name), ex.Atom("to"): value}
	return !slices.ContainsFunc(o, func(option any) bool {
		return !equalValues(plainType(written), sides[ex.Elem(option, 0)], ex.Elem(option, 1))
	})
}

// ChangesetApplyChanges is Ecto.Changeset.apply_changes/1.
func ChangesetApplyChanges(given any) any {
	c := changesetOf(given)
	data := c.data()
	for name, value := range c.changes().All() {
		r, isRelation := c.relation(name)
		if isRelation {
			value = r.applied(value)
		}
		if ex.HasKey(c.get("types"), name) {
			data = data.Put(name, value)
		}
		if isRelation && r.is("BelongsTo") && (value != nil || ectoAtLeast(3, 14)) {
			data = data.Put(r.option("owner_key"), valueAt(value, r.option("related_key")))
		}
	}
	return data
}

// ChangesetApplyAction is Ecto.Changeset.apply_action/2.
func ChangesetApplyAction(given, action any) any {
	c := changesetOf(given)
	if !ex.IsAtom(action) {
		panic(ex.ArgumentError("expected action to be an atom, got: " + ex.Inspect(action)))
	}
	if c.isValid() {
		return ex.Ok{Value: ChangesetApplyChanges(given)}
	}
	return ex.Error{Reason: c.with("action", action).Map}
}

// ChangesetApplyActionOrRaise is Ecto.Changeset.apply_action!/2.
func ChangesetApplyActionOrRaise(given, action any) any {
	done := ChangesetApplyAction(given, action)
	if failed, ok := done.(ex.Error); ok {
		panic(raised("Ecto.InvalidChangesetError", "action", action, "changeset", failed.Reason))
	}
	return done.(ex.Ok).Value
}

// ChangesetAddError is Ecto.Changeset.add_error/3,4.
func ChangesetAddError(given, name, message any, details ...any) any {
	changesetRequire(ex.IsBinary(message))
	return changesetOf(given).withErrors(ex.Pair(name, ex.Pair(message, ex.ListFirst(details, ex.List{})))).Map
}

// ChangesetTraverseErrors is Ecto.Changeset.traverse_errors/2.
func ChangesetTraverseErrors(given, function any) any {
	takesAll := ex.IsFunction(function, 3)
	changesetRequire(isChangeset(given) && (takesAll || ex.IsFunction(function, 1)))
	c := changesetOf(ex.MapPutNew(given, ex.Atom("types"), ex.Map{})) // A job's has none.
	var found ex.Map
	for _, entry := range slices.Backward(c.list("errors")) {
		name, arguments := ex.Elem(entry, 0), ex.List{ex.Elem(entry, 1)}
		if takesAll {
			arguments = ex.List{given, name, arguments[0]}
		}
		found = found.Put(name, ex.Cons(ex.Call(function, arguments...), ex.MapGet(found, name, ex.List{})))
	}
	for name, value := range c.changes().All() {
		r, ok := c.relation(name)
		if !ok {
			continue
		}
		var inner ex.List
		for _, one := range ex.ListWrap(value) {
			inner = append(inner, ChangesetTraverseErrors(one, function))
		}
		if !slices.ContainsFunc(inner, func(errors any) bool { return ex.MapSize(errors) > 0 }) {
			continue
		}
		if found = found.Put(name, inner); !r.isMany() {
			found = found.Put(name, inner[0])
		}
	}
	return found
}

// merged adds what the other was cast from and came to.
func (c changeset) merged(other changeset) changeset {
	if first, second := c.get("params"), other.get("params"); first != nil || second != nil {
		c = c.with("params", ex.MapMerge(ex.Or(first, ex.Map{}), ex.Or(second, ex.Map{})))
	}
	for _, name := range []ex.Atom{"types", "changes"} {
		c = c.with(name, ex.MapMerge(c.get(name), other.get(name)))
	}
	for _, name := range []ex.Atom{"errors", "required"} {
		c = c.with(name, ex.EnumUniq(ex.Append(c.get(name), other.get(name))))
	}
	return c.with("valid?", c.isValid() && other.isValid())
}

// ChangesetMerge is Ecto.Changeset.merge/2.
func ChangesetMerge(first, second any) any {
	c, other := changesetOf(first), changesetOf(second)
	agreeing := []ex.Atom{"data", "repo", "action"}
	if ectoAtLeast(3, 14) {
		c, agreeing = c.prepending("prepare", other.list("prepare")...), append(agreeing, "empty_values")
	}
	for _, name := range agreeing {
		if own, given := c.get(name), other.get(name); own == nil {
			c = c.with(name, given)
		} else if given != nil && !ex.Same(own, given) {
			panic(ex.ArgumentError("different :" + string(name) + " when merging changesets"))
		}
	}
	for _, name := range []ex.Atom{"validations", "constraints"} {
		c = c.with(name, ex.Append(c.get(name), other.get(name)))
	}
	c = c.with("repo_opts", ex.KeywordMerge(c.get("repo_opts"), other.get("repo_opts")))
	return c.with("filters", ex.MapMerge(c.get("filters"), other.get("filters"))).merged(other).Map
}

// ChangesetPrepareChanges is Ecto.Changeset.prepare_changes/2.
func ChangesetPrepareChanges(given, function any) any {
	changesetRequire(ex.IsFunction(function, 1))
	return changesetOf(given).prepending("prepare", function).Map
}

func changesetNextLock(current any) any {
	if ex.GreaterEqual(current, changesetLargestLock) {
		return 1
	}
	changesetRequire(ex.IsInteger(current))
	return ex.Add(current, 1)
}

// ChangesetOptimisticLock is Ecto.Changeset.optimistic_lock/2,3.
func ChangesetOptimisticLock(data, name any, advance ...any) any {
	c := changesetFor(data)
	_, current := c.field(name)
	if current != nil {
		c = c.with("filters", ex.MapPut(c.get("filters"), name, current))
	}
	return c.prepending("prepare", func(written any) any {
		return changesetOf(written).withChange(name, ex.Call(ex.ListFirst(advance, changesetNextLock), current)).Map
	}).Map
}

// changesetOptions is the keyword list that most functions take last.
type changesetOptions ex.List

func changesetOptionsIn(optional []any) changesetOptions {
	return ex.ToList(ex.ListFirst(optional, ex.List{}))
}

func (o changesetOptions) get(name ex.Atom, fallback ...any) any {
	return ex.KeywordGet(ex.List(o), name, fallback...)
}

func (o changesetOptions) isSet(name ex.Atom) bool { return ex.Truthy(o.get(name)) }

// worded gives an error, with the message of the named option if there is one.
func (o changesetOptions) worded(option ex.Atom, usual string, details ...any) any {
	message := o.get(option, usual)
	if parts, ok := ex.TupleOf(message, 2); ok && ex.IsBinary(parts[0]) {
		return ex.Pair(parts[0], ex.KeywordMerge(ex.Keyword(details...), parts[1]))
	}
	if !ex.IsBinary(message) {
		panic(ex.CaseClauseError(message))
	}
	return ex.Pair(message, ex.Keyword(details...))
}
