// Package mailer stands in for a mail service: it logs what it would send.
package mailer

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"

	"shop_jobs/internal/ex"
)

func Deliver(ctx context.Context, email, subject string) (string, error) {
	ex.Effect(ctx, "Shop.Mailer.deliver/2")
	slog.Info(fmt.Sprintf("mail to %s: %s", email, subject))
	return rand.Text(), nil
}

func Receipt(ctx context.Context, email string, orderID any) (string, error) {
	ex.Effect(ctx, "Shop.Mailer.receipt/2")
	return Deliver(ctx, email, fmt.Sprintf("Receipt for order %v", orderID))
}
