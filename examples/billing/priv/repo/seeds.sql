insert into customers (name, tax_rate) values ('Ada', 0.055), ('Grace', 0.2);

insert into subscriptions (customer_id, state, seats, seat_price, renews_on, inserted_at, updated_at)
values
  (1, 'active', 3, 9.99, current_date, '2024-01-01', '2024-01-01'),
  (1, 'active', 1, 25, current_date + 10, '2024-01-01', '2024-01-01'),
  (2, 'active', 0, 9.99, current_date - 1, '2024-01-01', '2024-01-01'),
  (2, 'cancelled', 2, 9.99, current_date - 40, '2024-01-01', '2024-01-01'),
  (2, 'active', 1, 50, current_date - 2, '2024-01-01', '2024-01-01');

insert into invoices (subscription_id, state, period, total, inserted_at, updated_at)
values
  (2, 'open', current_date - 20, 26.38, '2024-01-01', '2024-01-01'),
  (4, 'paid', current_date - 70, 23.98, '2024-01-01', '2024-01-01'),
  (5, 'overdue', current_date - 2, 60, '2024-01-01', '2024-01-01');

insert into payments (id, invoice_id, reference, amount, inserted_at)
values ('5d1f0c52-3b7e-4c1a-9f64-0a8e2b7c9d13', 1, 'pay_1', 10, '2024-01-01');
