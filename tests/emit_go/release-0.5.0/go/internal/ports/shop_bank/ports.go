// Package bank stands for Shop.Bank.
//
// To write a function, replace its panic. ex.Effect ends a shadow run before it changes anything;
// in a function that only reads, put ex.ReadOnly(ctx) in its place.
package bank

import (
	"context"

	"jobs/internal/ex"
)

// Refund stands for Shop.Bank.refund/1.
//
// From lib/shop.ex:
//
//	def refund(id) when is_integer(id), do: {:ok, id}
//
// Its value decides whether the job retries: return an error, or an ex.Error, to retry. Anything
// that is not an ex.Error, ex.Cancel, ex.Discard or ex.Snooze completes the job.
func Refund(ctx context.Context, id any) any {
	ex.Effect(ctx, "Shop.Bank.refund/1")
	panic(ex.NotPorted("Shop.Bank.refund/1"))
}
