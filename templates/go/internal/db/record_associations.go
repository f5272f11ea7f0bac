package db

import (
	"context"
	"slices"

	"app/internal/ex"
)

// recordRelated writes one owner's associations. Once the database refuses a record, it writes no other.
type recordRelated struct {
	ctx      context.Context
	owner    changeset
	options  recordOptions
	isHalted bool
}

// writeAssociations gives the owner's struct with the records that changes has for them.
// If any fails, it gives the owner's changes instead.
func writeAssociations(ctx context.Context, owner changeset, associations []*association, changes ex.Map, o recordOptions) (_ ex.Map, ok bool) {
	passed := ex.List{ex.Atom("timeout"), ex.Atom("prefix")}
	if ectoAtLeast(3, 12, 5) {
		passed = append(passed, ex.Atom("allow_stale"))
	}
	r := &recordRelated{ctx: ctx, owner: owner, options: ex.KeywordTake(ex.List(o), passed)}
	record, after, isValid := owner.data(), owner.changes(), true
	for _, a := range associations {
		each := slices.Clone(recordWrapped(ex.Lookup(changes, ex.Atom(a.Name))))
		if len(each) == 0 && !a.IsMany {
			r.replaceOne(a, nil)
		}
		var written ex.List
		for i, one := range each {
			switch done := r.attemptOne(a, changesetFor(one)).(type) {
			case ex.Ok:
				written = append(written, recordWrapped(done.Value)...)
			case ex.Error:
				each[i], isValid = done.Reason, false
			}
		}
		record = record.Put(ex.Atom(a.Name), recordHeld(a.IsMany, written))
		after = after.Put(ex.Atom(a.Name), recordHeld(a.IsMany, each))
	}
	if !isValid {
		return after, false
	}
	return record, true
}

// recordRefused gives the changeset of an {:error, changeset}.
func recordRefused(done any) (changeset, bool) {
	if failure, ok := done.(ex.Error); ok {
		return changesetFor(failure.Reason), true
	}
	return changeset{}, false
}

func (r *recordRelated) attemptOne(a *association, c changeset) any {
	if c.intent() == "delete" && r.owner.intent() == "insert" {
		panic(recordMisuse("got action :delete in changeset for associated %s while inserting", a.Related))
	}
	if r.isHalted {
		return ex.Error{Reason: c.Map}
	}
	if !a.IsMany {
		r.replaceOne(a, c.data())
	}
	done := r.applyOne(a, c)
	refused, isRefused := recordRefused(done)
	r.isHalted = isRefused && c.isValid() && !refused.isValid()
	return done
}

// replaceOne lets go of the one record that the owner had, if it is to have another.
func (r *recordRelated) replaceOne(a *association, current any) {
	previous := ex.Field(r.owner.data(), ex.Atom(a.Name))
	if r.isHalted || previous == nil || notLoaded(previous) || stateOf(previous) == "built" {
		return
	}
	s := schemaOf(previous)
	if key := recordKey(s, previous); current != nil && ex.Equal(key, recordKey(s, current)) {
		return
	}
	if refused, ok := recordRefused(r.applyOne(a, changesetFor(previous).with("action", ex.Atom("replace")))); ok {
		panic(refused.invalidError())
	}
}

func (r *recordRelated) applyOne(a *association, c changeset) (done any) {
	if c.intent() != "replace" {
		return r.writeByKind(a, c, ex.Field(r.owner.data(), ex.Atom(a.OwnerKey)))
	}
	switch a.OnReplace {
	case "raise", "mark_as_invalid":
		panic(ex.CaseClauseError(ex.Atom(a.OnReplace)))
	case "delete", "delete_if_exists":
		c = c.with("action", ex.Atom("delete"))
	default:
		c = c.with("action", ex.Atom("update"))
	}
	if a.Kind == "belongs_to" && a.OnReplace == "nilify" {
		return ex.Ok{}
	}
	failure := recordAttempt(func() { done = r.writeByKind(a, c, nil) })
	if failure != nil && (a.OnReplace != "delete_if_exists" || ex.StructName(failure.Value) != "Ecto.StaleEntryError") {
		panic(failure)
	}
	if _, isRefused := done.(ex.Error); isRefused {
		return done
	}
	return ex.Ok{}
}

// writeByKind is given the owner's key, or nil for a record that is to belong to none.
func (r *recordRelated) writeByKind(a *association, c changeset, ownerKey any) (done any) {
	switch a.Kind {
	case "many_to_many":
		return r.writeJoined(a, c)
	case "has":
		done = r.writeChild(ex.Atom(a.RelatedKey), c, ownerKey)
	default:
		done = r.writeOwn(c)
	}
	if _, isOk := done.(ex.Ok); isOk && c.intent() == "delete" {
		return ex.Ok{}
	}
	return done
}

func (r *recordRelated) writeOwn(c changeset) any {
	return writeRecord(r.ctx, c.intent(), r.besideOwner(c).Map, r.options)
}

// besideOwner gives a record with no prefix of its own that of its owner.
func (r *recordRelated) besideOwner(c changeset) changeset {
	prefix := recordFirst(recordMeta(c.data(), "prefix"), recordMeta(r.owner.data(), "prefix"))
	return c.with("data", withMeta(c.data(), "prefix", prefix))
}

func (r *recordRelated) writeChild(foreignKey ex.Atom, c changeset, ownerKey any) any {
	original := ex.MapGet(c.changes(), foreignKey)
	if c.intent() != "delete" {
		c = changesetFor(ChangesetPutChange(c.Map, foreignKey, ownerKey))
	}
	done := r.writeOwn(c)
	if refused, ok := recordRefused(done); ok {
		return ex.Error{Reason: refused.with("changes", refused.changes().Put(foreignKey, original)).Map}
	}
	return done
}

func (r *recordRelated) writeJoined(a *association, c changeset) any {
	if c.intent() == "delete" {
		r.unlinkOne(a, c.data())
		return ex.Ok{}
	}
	done := r.writeOwn(c)
	written, ok := done.(ex.Ok)
	if !ok || r.isLinked(a, c) {
		return done
	}
	keys := r.linkKeys("insert", a, written.Value)
	row := ex.NewMap(ex.Atom(a.JoinKeys[0]), keys[0], ex.Atom(a.JoinKeys[1]), keys[1])
	if a.JoinSchema == "" {
		o := slices.Concat(ex.List(r.options), ex.Keyword("prefix", recordMeta(r.owner.data(), "prefix")))
		InsertAll(r.ctx, a.JoinTable, ex.List{row}, o)
		return done
	}
	joining := changesetFor(recordMerged(recordWithDefaults(a.JoinSchema, a.JoinDefaults), row))
	joining = joining.with("action", ex.Atom("insert")).with("constraints", r.owner.get("constraints"))
	if refused, ok := recordRefused(r.writeOwn(joining)); ok {
		return ex.Error{Reason: r.besideOwner(c).withErrors(refused.get("errors").(ex.List)...).Map}
	}
	return done
}

func (r *recordRelated) isLinked(a *association, c changeset) bool {
	if r.owner.intent() == "insert" || c.intent() == "insert" {
		return false
	}
	key := ex.Atom(a.RelatedKey)
	for other := range ex.Iterate(ex.Field(r.owner.data(), ex.Atom(a.Name))) {
		if ex.Equal(ex.Field(other, key), ex.Field(c.data(), key)) {
			return true
		}
	}
	return false
}

// linkKeys gives what a row of the join table holds for the owner, and for the related record.
func (r *recordRelated) linkKeys(action ex.Atom, a *association, related any) (keys [2]any) {
	for i, end := range []pair{{a.OwnerKey, r.owner.data()}, {a.RelatedKey, related}} {
		if keys[i] = ex.Field(end.Value, ex.Atom(end.Name)); keys[i] == nil {
			panic(recordFault("RuntimeError", "could not %s join entry because `%s` is nil in %s",
				string(action), end.Name, ex.Inspect(end.Value)))
		}
		if s := schemaOf(end.Value); a.JoinSchema == "" {
			keys[i] = recordDumped(action, s, s.field(end.Name), keys[i])
		}
	}
	return keys
}

func (r *recordRelated) unlinkOne(a *association, related any) {
	s, table := recordJoinTable(a, recordFirst(recordMeta(r.owner.data(), "prefix"), r.options.lookup("prefix", nil)))
	var params recordParams
	var tests [2]string
	for i, value := range r.linkKeys("delete", a, related) {
		column, typ := recordColumn(s, a.JoinKeys[i])
		tests[i] = "j1." + column + " = " + params.bind(recordPinned(typ, value))
	}
	last := recordNarrowed(tests[1], a.JoinWhere, s, "j1", &params)
	recordWrite(r.ctx, "DELETE FROM "+table+" AS j1 WHERE "+tests[0]+" AND ("+last+")", params, r.options)
}

// recordRelease does what on_delete says to the rows that point at a record.
func recordRelease(ctx context.Context, a *association, owner *schema, record any, o recordOptions) {
	value := ex.Field(record, ex.Atom(a.OwnerKey))
	if value == nil {
		return
	}
	var s *schema
	var table, column string
	typ := owner.field(a.OwnerKey).Type
	if a.Kind == "many_to_many" {
		s, table = recordJoinTable(a, o.lookup("prefix", nil))
		column, _ = recordColumn(s, a.JoinKeys[0])
	} else {
		s = schemaNamed(a.Related)
		prefix := recordFirst(s.Prefix, recordMeta(record, "prefix"), o.lookup("prefix", nil))
		table = recordTable(prefix, recordFirst(a.RelatedSource, s.Source))
		column, typ = recordColumn(s, a.RelatedKey)
	}
	statement := "DELETE FROM " + table
	if a.OnDelete == "nilify_all" {
		statement = "UPDATE " + table + " SET " + column + " = NULL"
	}
	recordWrite(ctx, statement+" WHERE "+column+" = $1", recordParams{recordPinned(typ, value)}, o)
}
