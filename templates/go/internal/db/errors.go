package db

import "app/internal/ex"

// raised returns an exception to panic with, from alternating field names and values.
func raised(module string, fields ...any) *ex.Raised {
	return &ex.Raised{Kind: "error", Value: ex.NewStruct(module, fields...).Put(ex.Atom("__exception__"), true)}
}
