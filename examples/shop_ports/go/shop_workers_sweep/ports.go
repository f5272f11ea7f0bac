// Package sweep holds the query of Shop.Workers.Sweep.
package sweep

import (
	"context"
	"time"

	"shop_jobs/internal/ex"
	orders "shop_jobs/internal/ports/shop_orders"
)

func DeleteAllOrder(ctx context.Context, cutoff time.Time) (int, error) {
	ex.Effect(ctx, "the query of Shop.Workers.Sweep")
	return orders.DeleteCarts(cutoff), nil
}
