package db

import (
	"slices"

	"app/internal/ex"
)

var relationActions = map[string]ex.Atom{"built": "insert", "loaded": "update", "deleted": "delete"}

// relationMatch is what comes of a new value for an embed or an association.
type relationMatch struct {
	value                any // a changeset, a list of them, or nil
	isValid              bool
	isIgnored, isRefused bool
}

// relationMatcher pairs new values with current ones by their primary keys.
type relationMatcher struct {
	relation
	keysOf       func(value any) ex.List
	changesetFor func(value, current any, actions []ex.Atom, position any) changeset
}

// currentIn gives what the struct holds. One that was never stored has nothing to preload.
func (r relation) currentIn(data ex.Map) any {
	switch value := valueAt(data, r.name()); {
	case !notLoaded(value):
		return value
	case !ex.HasKey(data, schemaMeta) || stateOf(data) != "built":
		panic(changesetFault("the association `" + ex.Text(r.name()) + "` of `" + ex.StructName(data) + "` must be preloaded to be changed"))
	case r.isMany():
		return ex.List{}
	}
	return nil
}

// relationKept leaves out the changesets that delete or replace.
func relationKept(items ex.List) ex.List {
	return slices.DeleteFunc(append(ex.List{}, items...), func(one any) bool {
		action := valueAt(one, ex.Atom("action"))
		return isChangeset(one) && (action == ex.Atom("delete") || action == ex.Atom("replace"))
	})
}

func (r relation) applied(change any) any {
	items := relationKept(ex.ListWrap(change))
	for i, one := range items {
		items[i] = ChangesetApplyChanges(one)
	}
	if r.isMany() {
		return items
	}
	return ex.ListFirst(items)
}

func (r relation) storedKeys(value any) ex.List {
	if isChangeset(value) {
		value = changesetOf(value).data()
	}
	keys := ex.List{}
	for _, f := range r.schema().primaryKey() {
		if ex.IsList(value) {
			keys = append(keys, ex.KeywordGet(value, ex.Atom(f.Name)))
		} else {
			keys = append(keys, valueAt(value, ex.Atom(f.Name)))
		}
	}
	return keys
}

// build gives a new struct for the relation.
func (r relation) build() any {
	defaults := ex.Or(r.option("defaults"), ex.List{})
	if !ex.IsList(defaults) {
		panic(ex.NotPorted("the computed defaults of the association `" + ex.Text(r.name()) + "`"))
	}
	built := ex.Struct(r.schema().built(), defaults)
	if parts, ok := ex.TupleOf(r.option("queryable"), 2); ok {
		return withMeta(built, "source", parts[0])
	}
	return built
}

// expectedType is what the error "is invalid" says of the relation.
func (r relation) expectedType() any {
	if r.isMany() {
		return ex.Pair(ex.Atom("array"), ex.Atom("map"))
	}
	return ex.Atom("map")
}

// refusesReplacing is asked about a current value that the new ones leave out.
func (r relation) refusesReplacing() bool {
	if r.option("on_replace") == ex.Atom("raise") {
		panic(changesetFault("cannot replace " + ex.Inspect(r.name()) + " of " + ex.Inspect(r.option("owner")) + ", whose `:on_replace` is `:raise`"))
	}
	return r.option("on_replace") == ex.Atom("mark_as_invalid")
}

func (c changeset) withAction(action ex.Atom) changeset {
	return c.with("action", ex.Or(c.get("action"), action))
}

func (c changeset) isIgnored() bool { return c.get("action") == ex.Atom("ignore") }

func (c changeset) isIdle() bool {
	return c.isValid() && c.changes().Len() == 0 && c.get("action") == ex.Atom("update")
}

func (c changeset) allowed(actions []ex.Atom) changeset {
	if action, _ := c.get("action").(ex.Atom); !c.isIgnored() && !slices.Contains(actions, action) {
		panic(changesetFault("cannot " + string(action) + " related " + ex.Inspect(c.data()) + " here"))
	}
	return c
}

func relationAllows(keys ex.List, current any) []ex.Atom {
	switch {
	case current == nil:
		return []ex.Atom{"insert"}
	case slices.ContainsFunc(keys, func(key any) bool { return key != nil }):
		return []ex.Atom{"update", "delete"}
	}
	return []ex.Atom{"insert", "update", "delete"}
}

func (m relationMatcher) match(value, current any) relationMatch {
	switch {
	case m.isMany() && ex.IsList(value):
		return m.many(value.(ex.List), ex.ListWrap(current))
	case m.isMany():
	case value == nil:
		return relationMatch{isValid: true, isRefused: current != nil && m.refusesReplacing()}
	case ex.IsMap(value) || ex.IsList(value):
		return m.one(value, current)
	}
	return relationMatch{isRefused: true}
}

func (m relationMatcher) isSame(value, current any) bool {
	if keys := m.keysOf(value); len(keys) > 0 && ex.Equal(keys, m.storedKeys(current)) {
		return true
	}
	isUpdated := m.option("on_replace") == ex.Atom("update")
	if isUpdated && ex.IsStruct(value) {
		panic(changesetFault(ex.Inspect(m.name()) + " has `on_replace: :update`, so it takes no struct"))
	}
	return isUpdated
}

func (m relationMatcher) one(value, current any) relationMatch {
	var keys ex.List
	switch {
	case current == nil:
	case m.isSame(value, current):
		keys = m.keysOf(value)
	case m.refusesReplacing():
		return relationMatch{isRefused: true}
	default:
		current = nil
	}
	c := m.changesetFor(value, current, relationAllows(keys, current), nil)
	return relationMatch{value: c.Map, isValid: c.isValid(), isIgnored: c.isIgnored() || current != nil && c.isIdle()}
}

// distinct gives the changeset errors if an earlier one of the list has its keys.
func (m relationMatcher) distinct(c changeset, keys ex.List, earlier ex.Map) changeset {
	if ex.Truthy(m.option("unique")) && !slices.Contains(keys, nil) && ex.HasKey(earlier, keys) {
		for _, f := range m.schema().primaryKey() {
			c = changesetOf(ChangesetAddError(c.Map, ex.Atom(f.Name), "has already been taken"))
		}
	}
	return c
}

func (m relationMatcher) many(values, current ex.List) relationMatch {
	var left, seen ex.Map
	var unmet ex.List // the keys of an ordered relation that have not come in their order
	for i, one := range current {
		keys := m.storedKeys(one)
		if len(keys) == 0 {
			left = left.Put(i, one)
		} else {
			left = left.Put(keys, one)
		}
		if ex.Truthy(m.option("ordered")) {
			unmet = append(unmet, keys)
		}
	}
	made, isValid, isIdle := ex.List{}, true, len(values)+len(current) > 0
	for position, value := range values {
		if !ex.IsMap(value) && !ex.IsList(value) {
			return relationMatch{isRefused: true}
		}
		keys := m.keysOf(value)
		one := valueAt(left, keys)
		left = left.Delete(keys)
		if c := m.changesetFor(value, one, relationAllows(keys, one), position); !c.isIgnored() {
			keys = m.storedKeys(ex.MapMerge(c.data(), c.changes()))
			c, seen = m.distinct(c, keys, seen), seen.Put(keys, true)
			made, isValid, isIdle = append(made, c.Map), isValid && c.isValid(), isIdle && one != nil && c.isIdle()
		}
		if len(unmet) > 0 && ex.Same(unmet[0], keys) {
			unmet = unmet[1:]
		}
	}
	if left.Len() > 0 && m.refusesReplacing() {
		return relationMatch{isRefused: true}
	}
	for _, one := range left.All() {
		made = ex.Cons(changesetFor(one).withAction("replace").Map, made)
	}
	return relationMatch{value: made, isValid: isValid, isIgnored: isIdle && len(unmet) == 0 && left.Len() == 0}
}

func (r relation) changing(value, current any, actions []ex.Atom, _ any) changeset {
	var c changeset
	switch {
	case ex.IsStruct(value):
		c = changesetFor(value)
	case current == nil:
		c = changesetOf(ChangesetChange(r.build(), value))
	default:
		c = changesetOf(ChangesetChange(current, value))
	}
	if (current == nil || isChangeset(value)) && valueAt(c.data(), ex.Atom("__struct__")) != r.option("related") {
		panic(ex.ArgumentError("expected changeset data to be a " + ex.Text(r.option("related")) + " struct, got: " + ex.Inspect(c.data())))
	}
	if ex.HasKey(c.data(), schemaMeta) && (current == nil || !ex.IsStruct(value)) {
		c = c.withAction(relationActions[stateOf(c.data())])
	}
	if current == nil {
		return c.withAction("insert")
	}
	return c.withAction("update").allowed(actions)
}

func (c changeset) differs(r relation, matched relationMatch) bool {
	return !matched.isIgnored && !ex.Equal(matched.value, valueAt(c.data(), r.name()))
}

func (c changeset) withRelation(r relation, matched relationMatch) changeset {
	return c.withChange(r.name(), matched.value).with("valid?", c.isValid() && matched.isValid)
}

func (c changeset) putRelation(r relation, value any) changeset {
	switch matched := (relationMatcher{r, r.storedKeys, r.changing}).match(value, r.currentIn(c.data())); {
	case matched.isRefused:
		return c.withErrors(ex.Pair(r.name(), ex.Pair("is invalid", ex.Keyword("type", r.expectedType()))))
	case c.differs(r, matched):
		return c.withRelation(r, matched)
	}
	return c.withoutChange(r.name())
}

func (c changeset) needRelation(tag ex.Atom, name any) relation {
	if why, isInexact := c.needField(name).(string); isInexact {
		panic(ex.NotPorted(why))
	}
	r, _ := c.relation(name)
	if r.tag != tag {
		panic(ex.ArgumentError("expected `" + ex.Text(name) + "` to be an " + string(tag)))
	}
	return r
}

// ChangesetPutAssoc is Ecto.Changeset.put_assoc/3,4.
func ChangesetPutAssoc(given, name, value any, _ ...any) any {
	c := changesetOf(given)
	return c.putRelation(c.needRelation("assoc", name), value).Map
}

// ChangesetPutEmbed is Ecto.Changeset.put_embed/3,4.
func ChangesetPutEmbed(given, name, value any, _ ...any) any {
	c := changesetOf(given)
	return c.putRelation(c.needRelation("embed", name), value).Map
}

func (c changeset) related(tag ex.Atom, name, form any) any {
	if form == ex.Atom("struct") {
		return ChangesetGetField(c.Map, name)
	}
	r := c.needRelation(tag, name)
	value, ok := c.changeOf(name)
	if !ok {
		value = r.currentIn(c.data())
	}
	changesets := ex.List{}
	for _, one := range ex.ListWrap(value) {
		changesets = append(changesets, changesetFor(one).Map)
	}
	if ex.IsList(value) {
		return changesets
	}
	return ex.ListFirst(changesets)
}

// ChangesetGetAssoc is Ecto.Changeset.get_assoc/2,3.
func ChangesetGetAssoc(given, name any, form ...any) any {
	return changesetOf(given).related("assoc", name, ex.ListFirst(form))
}

// ChangesetGetEmbed is Ecto.Changeset.get_embed/2,3.
func ChangesetGetEmbed(given, name any, form ...any) any {
	return changesetOf(given).related("embed", name, ex.ListFirst(form))
}
