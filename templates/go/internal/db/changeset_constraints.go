package db

import (
	"slices"
	"strings"

	"app/internal/ex"
)

// constraintKind is a kind of violation, and the error that a write turns it into.
type constraintKind struct {
	violation, error ex.Atom
	message          string
}

func (c changeset) source() string {
	source, ok := valueAt(valueAt(c.data(), schemaMeta), ex.Atom("source")).(string)
	if !ok {
		panic(ex.ArgumentError("cannot add a constraint without a source, got: " + ex.Inspect(c.data())))
	}
	return source
}

// constraintName gives the name in the options, or else the one that a migration gives.
func (c changeset) constraintName(o changesetOptions, ending string, fields ...any) any {
	if o.isSet("name") {
		return o.get("name")
	}
	parts := []string{c.source()}
	for _, name := range fields {
		column := ex.Text(name)
		if f := schemaOf(c.data()).field(column); f != nil && f.Column != "" {
			column = f.Column
		}
		parts = append(parts, column)
	}
	return strings.Join(append(parts, ending), "_")
}

func (c changeset) withConstraint(kind constraintKind, field, name any, o changesetOptions) any {
	message, match := o.get("message", kind.message), o.get("match", ex.Atom("exact"))
	matches := ex.List{ex.Atom("exact"), ex.Atom("prefix"), ex.Atom("suffix")}
	isPattern := ex.StructName(name) == "Regex"
	if isPattern {
		matches = matches[:1]
	} else if ex.IsAtom(name) {
		name = ex.AtomToString(name)
	}
	changesetRequire(ex.IsAtom(field) && ex.IsBinary(message) && (isPattern || ex.IsBinary(name)))
	if !slices.Contains(matches, match) {
		panic(ex.ArgumentError("invalid match type: " + ex.Inspect(match)))
	}
	return c.prepending("constraints", ex.MapNew(ex.Keyword("constraint", name, "error_message", message,
		"error_type", kind.error, "field", field, "match", match, "type", kind.violation))).Map
}

// ChangesetUniqueConstraint is Ecto.Changeset.unique_constraint/2,3.
func ChangesetUniqueConstraint(given, fields any, options ...any) any {
	c, o, names := changesetOf(given), changesetOptionsIn(options), ex.ListWrap(fields)
	changesetRequire(len(names) > 0 && (ex.IsAtom(fields) || ex.IsList(fields)))
	kind := constraintKind{"unique", "unique", "has already been taken"}
	return c.withConstraint(kind, o.get("error_key", names[0]), c.constraintName(o, "index", names...), o)
}

// ChangesetCheckConstraint is Ecto.Changeset.check_constraint/2,3.
func ChangesetCheckConstraint(given, field any, options ...any) any {
	o := changesetOptionsIn(options)
	if !o.isSet("name") {
		panic(ex.ArgumentError("must supply the name of the constraint"))
	}
	return changesetOf(given).withConstraint(constraintKind{"check", "check", "is invalid"}, field, o.get("name"), o)
}

// ChangesetExclusionConstraint is Ecto.Changeset.exclusion_constraint/2,3.
func ChangesetExclusionConstraint(given, field any, options ...any) any {
	c, o := changesetOf(given), changesetOptionsIn(options)
	kind := constraintKind{"exclusion", "exclusion", "violates an exclusion constraint"}
	return c.withConstraint(kind, field, c.constraintName(o, "exclusion", field), o)
}

// ChangesetForeignKeyConstraint is Ecto.Changeset.foreign_key_constraint/2,3.
func ChangesetForeignKeyConstraint(given, field any, options ...any) any {
	c, o := changesetOf(given), changesetOptionsIn(options)
	kind := constraintKind{"foreign_key", "foreign", "does not exist"}
	return c.withConstraint(kind, field, c.constraintName(o, "fkey", field), o)
}

func (c changeset) needAssociation(field any, kind string) relation {
	r := c.needRelation("assoc", field)
	if !r.is(kind) {
		panic(ex.ArgumentError("this constraint needs " + ex.Inspect(field) + " to be a " + kind + " association"))
	}
	return r
}

// ChangesetAssocConstraint is Ecto.Changeset.assoc_constraint/2,3.
func ChangesetAssocConstraint(given, field any, options ...any) any {
	c, o := changesetOf(given), changesetOptionsIn(options)
	name := o.get("name")
	if !ex.Truthy(name) {
		ownerKey := c.needAssociation(field, "BelongsTo").option("owner_key")
		name = c.source() + "_" + ex.Text(ownerKey) + "_fkey"
	}
	return c.withConstraint(constraintKind{"foreign_key", "assoc", "does not exist"}, field, name, o)
}

// ChangesetNoAssocConstraint is Ecto.Changeset.no_assoc_constraint/2,3.
func ChangesetNoAssocConstraint(given, field any, options ...any) any {
	c, o := changesetOf(given), changesetOptionsIn(options)
	r, name, verb := c.needAssociation(field, "Has"), o.get("name"), "is"
	if !ex.Truthy(name) {
		name = r.schema().Source + "_" + ex.Text(r.option("related_key")) + "_fkey"
	}
	if r.isMany() {
		verb = "are"
	}
	return c.withConstraint(constraintKind{"foreign_key", "no_assoc", verb + " still associated with this entry"}, field, name, o)
}
