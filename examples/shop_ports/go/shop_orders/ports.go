// Package orders stands in for the orders table, in memory.
package orders

import (
	"context"
	"maps"
	"sync"
	"time"

	"shop_jobs/internal/ex"
	"shop_jobs/internal/model"
	"shop_jobs/internal/null"
)

var (
	ada   = null.From("ada@shop.example")
	lock  sync.Mutex
	table = map[any]model.Order{
		1: row(ada, 2500, "placed", time.Now()),
		2: row(null.String{}, 900, "placed", time.Now()),
		3: row(ada, 4000, "cart", time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)),
	}
)

func row(email null.String, cents int, state string, at time.Time) model.Order {
	return model.Order{Email: email, Cents: null.From(cents), State: null.From(state), UpdatedAt: null.From(at)}
}

func Get(ctx context.Context, id any) (*model.Order, error) {
	ex.ReadOnly(ctx)
	lock.Lock()
	defer lock.Unlock()
	found, ok := table[id]
	if !ok {
		return nil, nil
	}
	return &found, nil
}

func MarkPaid(ctx context.Context, id any) error {
	ex.Effect(ctx, "Shop.Orders.mark_paid/1")
	lock.Lock()
	defer lock.Unlock()
	if found, ok := table[id]; ok {
		table[id] = row(found.Email, found.Cents.V, "paid", time.Now())
	}
	return nil
}

func PaidSince(ctx context.Context, date model.Date) ([]null.Int, error) {
	ex.ReadOnly(ctx)
	lock.Lock()
	defer lock.Unlock()
	var amounts []null.Int
	for _, found := range table {
		if found.State.V == "paid" && !found.UpdatedAt.V.Before(date.Time) {
			amounts = append(amounts, found.Cents)
		}
	}
	return amounts, nil
}

// DeleteCarts removes the carts last changed before cutoff, and says how many there were.
func DeleteCarts(cutoff time.Time) int {
	lock.Lock()
	defer lock.Unlock()
	before := len(table)
	maps.DeleteFunc(table, func(_ any, found model.Order) bool {
		return found.State.V == "cart" && found.UpdatedAt.V.Before(cutoff)
	})
	return before - len(table)
}
