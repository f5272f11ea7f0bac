// Package orders is written as release 0.5.0 asked.
package orders

import (
	"context"
	"errors"

	"jobs/internal/ex"
)

func ChargeOrRaise(ctx context.Context, id int64) any {
	ex.Effect(ctx, "Shop.Orders.charge!/1")
	if id == 3 {
		return errors.New("declined")
	}
	return id * 100
}

func Count(ctx context.Context) any {
	ex.ReadOnly(ctx)
	return "many"
}

func Get(ctx context.Context, id any) any {
	ex.ReadOnly(ctx)
	if id == 2 {
		return nil
	}
	return struct {
		Email string
		State any
	}{"ada@shop.example", ex.Atom("paid")}
}

func Locked(ctx context.Context, work any) any {
	ex.Effect(ctx, "Shop.Orders.locked/1")
	return ex.Ok{Value: work.(func() any)()}
}
