package db

import (
	"context"
	"slices"

	"app/internal/ex"
)

// intent gives its action, or "" if it has none.
func (c changeset) intent() ex.Atom {
	action, _ := c.get("action").(ex.Atom)
	return action
}

func (c changeset) invalidError() *ex.Raised {
	return raised("Ecto.InvalidChangesetError", "action", c.intent(), "changeset", c.Map)
}

func init() {
	ex.Wordings["Ecto.InvalidChangesetError"] = func(failure ex.Map) string {
		errors := ChangesetTraverseErrors(ex.Field(failure, "changeset"), func(one any) any { return one })
		problem := "could not perform " + ex.Text(ex.Field(failure, "action")) + " because changeset is invalid."
		return problem + "\n\nErrors\n\n    " + ex.Inspect(errors) + "\n"
	}
}

// surfaced adds what the struct holds to the changes, as an insert does, unless that is nil.
func (c changeset) surfaced(s *schema, names []any) changeset {
	var errors ex.List
	changes := c.changes()
	for _, name := range names {
		value := ex.MapGet(c.data(), name)
		if ex.HasKey(changes, name) || notLoaded(value) {
			continue
		}
		isMany, isRelation := recordRelation(s, ex.Text(name))
		if !isRelation && value != nil {
			changes = changes.Put(name, value)
		} else if isRelation && !ex.Same(value, recordHeld(isMany, nil)) {
			if a := s.association(ex.Text(name)); a != nil && a.Inexact != "" {
				panic(ex.NotPorted(a.Inexact))
			}
			added := changesetFor(ChangesetPutChange(ChangesetChange(s.built().Put(name, recordHeld(isMany, nil))), name, value))
			changes = recordMerged(changes, added.changes())
			if own := added.get("errors").(ex.List); len(own) > 0 {
				errors = own
			}
		}
	}
	if len(errors) > 0 {
		c = c.withErrors(errors...)
	}
	return c.with("changes", changes)
}

func recordRelation(s *schema, name string) (isMany, ok bool) {
	if a := s.association(name); a != nil {
		return a.IsMany, true
	}
	e, ok := embedOf(s.field(name).Type)
	return e.IsMany, ok
}

func recordMerged(left, right ex.Map) ex.Map { return ex.MapMerge(left, right).(ex.Map) }

// afterPrepare runs the functions of prepare_changes.
func (c changeset) afterPrepare(ctx context.Context) changeset {
	for _, function := range slices.Backward(c.get("prepare").(ex.List)) {
		next := ex.Call(ex.TermIn(ctx, function), c.Map)
		if ex.StructName(next) != "Ecto.Changeset" {
			panic(recordFault("RuntimeError",
				"expected the function given to prepare_changes/2 to return an Ecto.Changeset, got: `%s`", ex.Inspect(next)))
		}
		c.Map = next.(ex.Map)
	}
	return c
}

// recordGenerated gives timestamps and the like, for the fields that have no change.
func recordGenerated(groups []generated, changes ex.Map) (values ex.Map) {
	for _, group := range groups {
		value := generateValue(group.Type)
		for _, name := range group.Fields {
			if !ex.HasKey(changes, ex.Atom(name)) {
				values = values.Put(ex.Atom(name), value)
			}
		}
	}
	return values
}

func recordKey(s *schema, record any) ex.Map {
	if len(s.primaryKey()) == 0 {
		panic(raised("Ecto.NoPrimaryKeyFieldError", "message", "schema `"+s.Name+"` has no primary key", "schema", s.module()))
	}
	return ex.MapTake(record, recordNames(s.primaryKey())).(ex.Map)
}

func recordNeededKey(s *schema, record any) ex.Map {
	key := recordKey(s, record)
	if slices.Contains(ex.MapValues(key), nil) {
		message := "struct `" + ex.Inspect(record) + "` is missing primary key value"
		panic(raised("Ecto.NoPrimaryKeyValueError", "message", message, "struct", record))
	}
	return key
}

// newEmbeds gives the new value of each embed that has a change.
func (c changeset) newEmbeds(ctx context.Context, s *schema, action ex.Atom) (values ex.Map) {
	for _, f := range s.embeds() {
		given, ok := c.changes().Get(ex.Atom(f.Name))
		if !ok {
			continue
		}
		var made ex.List
		e, _ := embedOf(f.Type)
		for _, one := range recordWrapped(given) {
			made = append(made, recordWrapped(changesetFor(one).asEmbed(ctx, schemaNamed(e.Schema), action))...)
		}
		values = values.Put(ex.Atom(f.Name), recordHeld(e.IsMany, made))
	}
	return values
}

func (c changeset) asEmbed(ctx context.Context, s *schema, ownerAction ex.Atom) any {
	action := c.intent()
	if action == "update" && ownerAction == "insert" {
		action = "insert"
	}
	c = c.afterPrepare(ctx)
	groups := s.Autoupdate
	switch {
	case !c.isValid():
		panic(recordMisuse("changeset for embedded %s is invalid, but the parent changeset was not marked as invalid", s.Name))
	case action == "replace" || action == "delete":
		return nil
	case action == "update" && c.changes().Len() == 0:
		return c.data()
	case action == "insert":
		c, groups = c.surfaced(s, recordNames(s.stored())), s.Autogenerate
	case len(s.primaryKey()) > 0:
		recordNeededKey(s, c.data())
	}
	changes := recordMerged(c.changes(), c.newEmbeds(ctx, s, action))
	if key := s.field(s.AutogenerateID); key != nil && action == "insert" {
		if key.Type == "id" {
			panic(recordMisuse("embedded schema `%s` cannot autogenerate `:id` primary keys", s.Name))
		}
		changes = recordMerged(ex.NewMap(ex.Atom(key.Name), ex.UUIDGenerate()), changes)
	}
	return ex.Struct(c.data(), recordMerged(changes, recordGenerated(groups, changes)))
}
