package db

import (
	"context"
	"fmt"
	"strings"

	"app/internal/ex"
)

var recordConstraints = map[any]ex.Atom{
	ex.Atom("unique_violation"):      "unique",
	ex.Atom("foreign_key_violation"): "foreign_key",
	ex.Atom("restrict_violation"):    "foreign_key",
	ex.Atom("exclusion_violation"):   "exclusion",
	ex.Atom("check_violation"):       "check",
}

// recordStatement writes one record.
type recordStatement struct {
	sql     string
	params  recordParams
	source  any
	filters ex.List
}

func recordAttempt(body func()) (failure *ex.Raised) {
	defer func() { failure = ex.Caught(recover()) }()
	body()
	return nil
}

// outcomeFor gives {:ok, the values that it returned} or {:error, changeset}, or raises as Ecto does.
func (s recordStatement) outcomeFor(ctx context.Context, c changeset, o recordOptions) any {
	var done result
	if failure := recordAttempt(func() { done = recordWrite(ctx, s.sql, s.params, o) }); failure != nil {
		report := ex.Lookup(failure.Value, ex.Atom("postgres"))
		kind, isViolation := recordConstraints[ex.Lookup(report, ex.Atom("code"))]
		name, isNamed := ex.Lookup(report, ex.Atom("constraint")).(string)
		if !isViolation || !isNamed {
			panic(failure)
		}
		return ex.Error{Reason: recordViolated(c, kind, name).Map}
	}
	isSkipped := c.intent() == "insert" && o.lookup("on_conflict", nil) == ex.Atom("nothing")
	switch {
	case done.count > 1:
		panic(recordFault("Ecto.MultiplePrimaryKeyError", "expected %s on %s to return at most one entry but got %d entries, for %s",
			string(c.intent()), s.source, done.count, ex.Inspect(s.filters)))
	case len(done.rows) == 1:
		return ex.Ok{Value: done.rows[0]}
	case done.count == 1 || isSkipped || o.isOn("allow_stale"):
		return ex.Ok{Value: ex.List{}}
	}
	if name, ok := o.lookup("stale_error_field", nil).(ex.Atom); ok {
		problem := ex.Tuple{o.lookup("stale_error_message", "is stale"), ex.Keyword("stale", true)}
		return ex.Error{Reason: c.withErrors(ex.Pair(name, problem)).Map}
	}
	message := fmt.Sprintf("attempted to %s a stale struct:\n\n%s\n", string(c.intent()), ex.Inspect(c.data()))
	panic(raised("Ecto.StaleEntryError", "message", message, "changeset", c.Map))
}

func recordViolated(c changeset, kind ex.Atom, name string) changeset {
	for _, declared := range c.get("constraints").(ex.List) {
		if ex.Field(declared, "type") == kind && recordIsNamed(declared, name) {
			details := ex.Keyword("constraint", ex.Field(declared, "error_type"), "constraint_name", name)
			return c.withErrors(ex.Pair(ex.Field(declared, "field"), ex.Tuple{ex.Field(declared, "error_message"), details}))
		}
	}
	message := fmt.Sprintf("constraint error when attempting to %s struct:\n\n    * %s (%s_constraint)\n",
		string(c.intent()), ex.Inspect(name), string(kind))
	panic(raised("Ecto.ConstraintError", "message", message, "type", kind, "constraint", name))
}

func recordIsNamed(declared any, name string) bool {
	wanted, isText := ex.Field(declared, "constraint").(string)
	switch {
	case !isText:
		return ex.RegexMatch(ex.Field(declared, "constraint"), name)
	case ex.Field(declared, "match") == ex.Atom("suffix"):
		return strings.HasSuffix(name, wanted)
	case ex.Field(declared, "match") == ex.Atom("prefix"):
		return strings.HasPrefix(name, wanted)
	}
	return name == wanted
}
