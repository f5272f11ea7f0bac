package db

import (
	"slices"

	"app/internal/ex"
)

func castError(params any, wanted string) *ex.Raised {
	return raised("Ecto.CastError", "type", ex.Atom("map"), "value", params,
		"message", "expected params to be "+wanted+", got: `"+ex.Inspect(params)+"`")
}

func castByStrings(params any) any {
	if !ex.IsNonStructMap(params) {
		panic(castError(params, "a :map"))
	}
	if names := ex.MapKeys(params); len(names) == 0 || !ex.IsAtom(names[0]) {
		return params
	}
	var converted ex.Map
	for name, value := range params.(ex.Map).All() {
		if !ex.IsAtom(name) {
			panic(castError(params, "a map with atoms or string keys, and not both"))
		}
		converted = converted.Put(ex.AtomToString(name), value)
	}
	return converted
}

// castUnlessEmpty is given nil as emptyValues for the default of the versions before 3.14.
func castUnlessEmpty(typ, value, emptyValues any) (any, bool) {
	parts, _ := typ.(ex.List)
	if items, ok := value.(ex.List); ok && parts != nil && parts[0] == "array" {
		kept := ex.List{}
		for _, item := range items {
			if item, ok := castUnlessEmpty(parts[1], item, emptyValues); ok {
				kept = append(kept, item)
			}
		}
		value = kept
	}
	compared, isText := value, typ != "binary" || !ectoAtLeast(3, 13, 3)
	if ex.IsBinary(value) && isText && (emptyValues == nil || ectoAtLeast(3, 14)) {
		compared = ex.StringTrimLeading(value)
	}
	return value, !ex.Member(compared, ex.Or(emptyValues, ex.List{""}))
}

func castFieldError(name, written, failed any, o changesetOptions) any {
	details := ex.Keyword("validation", ex.Atom("cast"))
	if fault, ok := failed.(castFault); ok {
		details = fault.details
	}
	details = ex.KeywordPut(details, ex.Atom("type"), written)
	var message any
	if function := o.get("message"); function != nil {
		message = ex.Call(function, name, details)
	}
	if message == nil {
		message = "is invalid"
	}
	return ex.Pair(name, ex.Pair(message, details))
}

// castField is given a changeset that holds only the params and errors of this cast.
func (c changeset) castField(name, emptyValues any, o changesetOptions) changeset {
	written := c.needField(name)
	if r, ok := c.relation(name); ok {
		panic(changesetFault("cast/4 cannot cast " + ex.Inspect(name) + ", use cast_" + string(r.tag) + "/3 instead"))
	}
	given, ok := ex.Fetch(c.get("params"), ex.AtomToString(name))
	if !ok {
		return c
	}
	typ := plainType(written)
	if given, ok = castUnlessEmpty(typ, given, emptyValues); !ok {
		if given = nil; ex.IsStruct(c.data()) {
			given = valueAt(schemaOf(c.data()).built(), name)
		}
	}
	value := castAny(typ, given)
	if _, ok := typeResult(value); !ok {
		return c.with("errors", ex.Append(c.get("errors"), ex.List{castFieldError(name, written, value, o)})).with("valid?", false)
	}
	if o.isSet("force_changes") || !equalValues(typ, ex.MapGet(c.changes(), name, valueAt(c.data(), name)), value) {
		return c.withChange(name, value)
	}
	return c
}

// ChangesetCast is Ecto.Changeset.cast/3,4.
func ChangesetCast(data, given, permitted any, options ...any) any {
	var params any
	if given != ex.Atom("invalid") {
		params = castByStrings(given)
	}
	earlier, o := changesetFor(data), changesetOptionsIn(options)
	names, isList := permitted.(ex.List)
	changesetRequire(isList)
	if slices.ContainsFunc(names, func(name any) bool { return !ex.IsAtom(name) }) {
		panic(ex.ArgumentError("cast/3 expects a list of atom keys, got: " + ex.Inspect(permitted)))
	}
	made := earlier.with("params", params).with("errors", ex.List{}).with("valid?", params != nil)
	if emptyValues := o.get("empty_values"); params != nil {
		if ectoAtLeast(3, 14) {
			emptyValues = ex.Or(emptyValues, earlier.get("empty_values"))
			made = made.with("empty_values", emptyValues)
		}
		for _, name := range names {
			made = made.castField(name, emptyValues, o)
		}
	}
	if isChangeset(data) {
		return earlier.merged(made).Map
	}
	return made.Map
}

func (r relation) givenKeys(params any) ex.List {
	keys := ex.List{}
	for _, f := range r.schema().primaryKey() {
		given := ex.Or(ex.MapGet(params, f.Name), ex.MapGet(params, ex.Atom(f.Name)))
		if value, ok := castValue(f.Type, given); ok {
			given = value
		}
		keys = append(keys, given)
	}
	return keys
}

func (r relation) casting(function any) relationMatcher {
	return relationMatcher{r, r.givenKeys, func(params, current any, actions []ex.Atom, position any) changeset {
		arguments, action := ex.List{current, params}, ex.Atom("update")
		if current == nil {
			arguments[0], action = r.build(), "insert"
		}
		if ex.IsFunction(function, 3) && !r.isMany() {
			panic(ex.ArgumentError("the :with of " + ex.Inspect(r.name()) + " must have arity 2"))
		} else if ex.IsFunction(function, 3) {
			arguments = append(arguments, position)
		}
		return changesetOf(ex.Call(function, arguments...)).withAction(action).allowed(actions)
	}}
}

// shaped undoes two liberties: a form gives a list as a map from positions, and code may give a map as a keyword list.
func (r relation) shaped(value any) any {
	switch entries, isMap := value.(ex.Map); {
	case r.isMany() && isMap:
		var placed, items ex.List
		for position, item := range entries.All() {
			if number := castNumber(position); ex.IsInteger(number) {
				position = number
			}
			placed = append(placed, ex.Pair(position, item))
		}
		for _, entry := range ex.EnumSort(placed) {
			items = append(items, ex.Elem(entry, 1))
		}
		return items
	case r.isMany() || !ex.IsList(value):
		return value
	case ex.IsKeyword(value):
		return ex.MapNew(value)
	}
	return false
}

func relationIsBlank(value any) bool {
	if items, ok := value.(ex.List); ok {
		return len(relationKept(items)) == 0
	}
	return value == nil || notLoaded(value)
}

func (c changeset) castRelation(tag ex.Atom, name any, o changesetOptions) changeset {
	r := c.needRelation(tag, name)
	if guessed := o.get("default_of"); guessed != nil && guessed != r.option("related") {
		panic(ex.NotPorted("a call of " + ex.Inspect(r.option("related")) + ".changeset/2"))
	}
	if o.isSet("required") {
		c = c.prepending("required", name)
	}
	if given, ok := ex.Fetch(c.get("params"), ex.AtomToString(name)); ok {
		current := r.currentIn(c.data())
		switch matched := r.casting(o.get("with")).match(r.shaped(given), current); {
		case matched.isRefused:
			return c.withErrors(ex.Pair(name, o.worded("invalid_message", "is invalid", "validation", tag, "type", r.expectedType())))
		case c.differs(r, matched):
			if c = c.withRelation(r, matched); ex.Truthy(o.get("force_update_on_change", true)) {
				c = c.with("repo_opts", ex.KeywordPut(c.get("repo_opts"), ex.Atom("force"), true))
			}
		}
	}
	if o.isSet("required") && relationIsBlank(ex.MapGet(c.changes(), name, valueAt(c.data(), name))) {
		return c.withErrors(ex.Pair(name, o.worded("required_message", "can't be blank", "validation", ex.Atom("required"))))
	}
	return c
}

// ChangesetCastAssoc is Ecto.Changeset.cast_assoc/3.
func ChangesetCastAssoc(given, name, options any) any {
	return changesetOf(given).castRelation("assoc", name, ex.ToList(options)).Map
}

// ChangesetCastEmbed is Ecto.Changeset.cast_embed/3.
func ChangesetCastEmbed(given, name, options any) any {
	return changesetOf(given).castRelation("embed", name, ex.ToList(options)).Map
}
