// Package handlers holds what each job type does.
package handlers
