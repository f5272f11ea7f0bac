create table customers (
  id bigserial primary key,
  name text not null,
  tax_rate numeric(4, 3) not null
);

create table subscriptions (
  id bigserial primary key,
  customer_id bigint not null references customers,
  state text not null,
  seats integer not null,
  seat_price numeric(10, 2) not null,
  renews_on date not null,
  inserted_at timestamp(0) not null,
  updated_at timestamp(0) not null
);

create table invoices (
  id bigserial primary key,
  subscription_id bigint not null references subscriptions,
  state text not null,
  period date not null,
  total numeric(10, 2) not null,
  inserted_at timestamp(0) not null,
  updated_at timestamp(0) not null
);

create unique index invoices_subscription_id_period_index on invoices (subscription_id, period);

create table payments (
  id uuid primary key,
  invoice_id bigint not null references invoices,
  reference text not null,
  amount numeric(10, 2) not null,
  inserted_at timestamp(0) not null
);

create unique index payments_reference_index on payments (reference);
