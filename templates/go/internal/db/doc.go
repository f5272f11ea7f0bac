// Package db is Ecto on PostgreSQL, as far as this project uses it. Values are those of ex, and
// where Elixir raises, its functions panic with *ex.Raised.
package db
