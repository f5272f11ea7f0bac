package handlers

import (
	"context"

	"jobs/internal/ex"
	bank "jobs/internal/ports/shop_bank"
	orders "jobs/internal/ports/shop_orders"
	"jobs/internal/runtime"
)

// ShopEdited runs shop.edited jobs, as Shop.Edited did.
type ShopEdited struct{}

func (ShopEdited) Perform(job *runtime.Job) any {
	ctx := job.Context()
	if ex.Lookup(job.Args, "id") == 0 {
		return ex.Port(ctx, bank.Refund, 0)
	}
	if id, ok := ex.Fetch(job.Args, "id"); ok {
		result, failure := ex.TryValue(func() any {
			charged, count := ex.MustPair(ShopPlain{}.total(ctx, id))
			return ex.Ok{Value: []any{
				charged,
				count,
				ex.Field(ex.Checked("Shop.Orders.get/1", orders.Get(ctx, job.Arg("id"))), "email"),
			}}
		})
		if failure == nil {
			return result
		}
		if failure.IsException() {
			err := failure.Value
			return ex.Ok{Value: ex.Message(err)}
		}
		panic(failure)
	}
	panic(ex.FunctionClauseError("Shop.Edited.perform/1"))
}

func (ShopEdited) label(ctx context.Context, email any) any {
	if !ex.IsBinary(email) {
		panic(ex.FunctionClauseError("Shop.Edited.label/1"))
	}
	return ex.Concat("to ", email)
}
