// Package null has values that may be nil, which is never the same as zero.
package null

import (
	"database/sql"
	"database/sql/driver"
	"log/slog"
	"time"

	"app/internal/ex"
)

// Value is a T, or nil. Its zero value is nil.
type Value[T any] struct {
	V     T
	Valid bool
}

// The commonest ones.
type (
	Bool   = Value[bool]
	Float  = Value[float64]
	Int    = Value[int]
	String = Value[string]
	Time   = Value[time.Time]
)

// From gives a value that is not nil.
func From[T any](value T) Value[T] { return Value[T]{value, true} }

// Or gives fallback in place of nil.
func (v Value[T]) Or(fallback T) T {
	if v.Valid {
		return v.V
	}
	return fallback
}

// String is to_string/1, which is empty for nil.
func (v Value[T]) String() string { return ex.Text(ex.Term(v)) }

// LogValue is part of slog.LogValuer.
func (v Value[T]) LogValue() slog.Value { return slog.AnyValue(ex.Term(v)) }

// Scan is part of sql.Scanner.
func (v *Value[T]) Scan(column any) error { return (*sql.Null[T])(v).Scan(column) }

// Value is part of driver.Valuer.
func (v Value[T]) Value() (driver.Value, error) { return sql.Null[T](v).Value() }

// ElixirValue is part of ex.Valuer.
func (v Value[T]) ElixirValue() any {
	if v.Valid {
		return v.V
	}
	return nil
}

// SetElixirValue is part of ex.Setter.
func (v *Value[T]) SetElixirValue(value any) {
	if value != nil {
		*v = From(ex.As[T](value))
	}
}
