// Package orders stands in for the orders table, in memory.
package orders

import (
	"context"
	"maps"
	"sync"
	"time"

	"shop_jobs/internal/atom"
	"shop_jobs/internal/ex"
)

type order struct {
	email     any
	cents     int
	state     string
	updatedAt time.Time
}

var (
	lock  sync.Mutex
	table = map[any]order{
		1: {"ada@shop.example", 2500, "placed", time.Now()},
		2: {nil, 900, "placed", time.Now()},
		3: {"ada@shop.example", 4000, "cart", time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)},
	}
)

func Get(ctx context.Context, id any) any {
	ex.ReadOnly(ctx)
	lock.Lock()
	defer lock.Unlock()
	found, ok := table[id]
	if !ok {
		return nil
	}
	return ex.NewMap(atom.Email, found.email, atom.State, found.state)
}

func MarkPaid(ctx context.Context, id any) any {
	ex.Effect(ctx, "Shop.Orders.mark_paid/1")
	lock.Lock()
	defer lock.Unlock()
	if found, ok := table[id]; ok {
		table[id] = order{found.email, found.cents, "paid", time.Now()}
	}
	return atom.Ok
}

func PaidSince(ctx context.Context, date any) any {
	ex.ReadOnly(ctx)
	lock.Lock()
	defer lock.Unlock()
	var amounts []any
	for _, found := range table {
		if found.state == "paid" && !found.updatedAt.Before(ex.Native(date).(time.Time)) {
			amounts = append(amounts, found.cents)
		}
	}
	return amounts
}

// DeleteCarts removes the carts last changed before cutoff, and says how many there were.
func DeleteCarts(cutoff time.Time) int {
	lock.Lock()
	defer lock.Unlock()
	before := len(table)
	maps.DeleteFunc(table, func(_ any, found order) bool {
		return found.state == "cart" && found.updatedAt.Before(cutoff)
	})
	return before - len(table)
}
