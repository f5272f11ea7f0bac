// Package ports has a package below it for each Elixir module that the handlers call.
package ports
