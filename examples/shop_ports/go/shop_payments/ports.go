// Package payments stands in for a payment service: it declines anything over 1,000.00.
package payments

import (
	"context"
	"fmt"

	"shop_jobs/internal/atom"
	"shop_jobs/internal/ex"
	"shop_jobs/internal/runtime"
)

func Charge(ctx context.Context, orderID any, cents int) (string, error) {
	ex.Effect(ctx, "Shop.Payments.charge/2")
	if cents > 100_000 {
		return "", runtime.Fail(atom.Declined)
	}
	return fmt.Sprintf("charge-%v", orderID), nil
}
