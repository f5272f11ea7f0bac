// Package mailer stands in for a mail service: it logs what it would send.
package mailer

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"

	"shop_jobs/internal/ex"
)

func Deliver(ctx context.Context, email, subject any) any {
	ex.Effect(ctx, "Shop.Mailer.deliver/2")
	slog.Info(fmt.Sprintf("mail to %s: %s", email, subject))
	return ex.Ok{Value: rand.Text()}
}

func Receipt(ctx context.Context, email, orderID any) any {
	ex.Effect(ctx, "Shop.Mailer.receipt/2")
	return Deliver(ctx, email, fmt.Sprintf("Receipt for order %d", orderID))
}
