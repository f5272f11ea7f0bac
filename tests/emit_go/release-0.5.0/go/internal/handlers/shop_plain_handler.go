package handlers

import (
	"context"

	"jobs/internal/atom"
	"jobs/internal/ex"
	orders "jobs/internal/ports/shop_orders"
	"jobs/internal/runtime"
)

// ShopPlain runs shop.plain jobs, as Shop.Plain did.
type ShopPlain struct{}

func (ShopPlain) Perform(job *runtime.Job) any {
	ctx := job.Context()
	id := job.Arg("id")
	result := ex.Port(ctx, orders.Get, id)
	if ex.Lookup(result, atom.State) == atom.Paid && ex.HasKeys(result, atom.Email) {
		email := ex.Lookup(result, atom.Email)
		return ex.Port(ctx, orders.Locked, func() any { return ShopEdited{}.label(ctx, email) })
	}
	if result == nil {
		return ex.Cancel{Reason: atom.Gone}
	}
	panic(ex.CaseClauseError(result))
}

func (ShopPlain) total(ctx context.Context, id any) any {
	if !ex.IsInteger(id) {
		panic(ex.FunctionClauseError("Shop.Plain.total/1"))
	}
	return ex.Pair(ex.Port(ctx, orders.ChargeOrRaise, id), ex.Port(ctx, orders.Count))
}
