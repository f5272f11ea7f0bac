// Package payments stands in for a payment service: it declines anything over 1,000.00.
package payments

import (
	"context"
	"fmt"

	"shop_jobs/internal/atom"
	"shop_jobs/internal/ex"
)

func Charge(ctx context.Context, orderID, cents any) any {
	ex.Effect(ctx, "Shop.Payments.charge/2")
	if cents.(int) > 100_000 {
		return ex.Error{Reason: atom.Declined}
	}
	return ex.Ok{Value: fmt.Sprintf("charge-%d", orderID)}
}
