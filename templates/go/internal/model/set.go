package model

import (
	"log/slog"

	"app/internal/ex"
)

// Set is a MapSet. Its methods never change it, and its zero value is empty.
type Set struct{ term any }

// NewSet has these members.
func NewSet(members ...any) Set { return SetOf(members) }

// SetOf has the items of a slice as its members.
func SetOf[T any](items []T) Set {
	members := make([]any, len(items))
	for i, item := range items {
		members[i] = ex.Term(item)
	}
	return Set{ex.MapSetNew(members)}
}

// Has is MapSet.member?/2.
func (s Set) Has(item any) bool { return ex.MapSetMember(s.ElixirValue(), ex.Term(item)) }

// With is MapSet.put/2.
func (s Set) With(item any) Set { return Set{ex.MapSetPut(s.ElixirValue(), ex.Term(item))} }

// Without is MapSet.delete/2.
func (s Set) Without(item any) Set { return Set{ex.MapSetDelete(s.ElixirValue(), ex.Term(item))} }

// Len is MapSet.size/1.
func (s Set) Len() int { return ex.MapSetSize(s.ElixirValue()) }

// Items is MapSet.to_list/1.
func (s Set) Items() []any { return ex.MapSetToList(s.ElixirValue()) }

// Union is MapSet.union/2.
func (s Set) Union(other Set) Set { return Set{ex.MapSetUnion(s.ElixirValue(), other.ElixirValue())} }

// Intersection is MapSet.intersection/2.
func (s Set) Intersection(other Set) Set {
	return Set{ex.MapSetIntersection(s.ElixirValue(), other.ElixirValue())}
}

// Difference is MapSet.difference/2.
func (s Set) Difference(other Set) Set {
	return Set{ex.MapSetDifference(s.ElixirValue(), other.ElixirValue())}
}

// IsDisjoint is MapSet.disjoint?/2.
func (s Set) IsDisjoint(other Set) bool { return s.Intersection(other).Len() == 0 }

// Equal is MapSet.equal?/2.
func (s Set) Equal(other Set) bool { return ex.MapSetEqual(s.ElixirValue(), other.ElixirValue()) }

func (s Set) String() string { return ex.Inspect(s.ElixirValue()) }

// LogValue is part of slog.LogValuer.
func (s Set) LogValue() slog.Value { return slog.StringValue(s.String()) }

// ElixirValue is part of ex.Valuer.
func (s Set) ElixirValue() any {
	if s.term == nil {
		return ex.MapSetNew()
	}
	return s.term
}

// SetElixirValue is part of ex.Setter.
func (s *Set) SetElixirValue(value any) { s.term = ex.Expect(value, "a set", "MapSet") }
