package db

import "app/internal/ex"

// What execute takes and gives.

type options struct {
	writes    bool
	mayWrite  bool // only the server can tell
	savepoint bool
	timeout   any // nil, milliseconds or :infinity; a transaction's overrides it
}

type result struct {
	columns []string // nil if the statement gives no rows
	rows    [][]any
	count   int
	tag     string // as in "INSERT 0 1"
	notices ex.List
	backend int
}
