"""Stands in for the orders table, in memory."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from ..ex import Atom, Term, native, port


@dataclass
class Order:
    email: str | None
    cents: int
    state: str
    updated_at: datetime = field(default_factory=lambda: datetime.now(UTC))


ORDERS = {
    1: Order("ada@shop.example", 2500, "placed"),
    2: Order(None, 900, "placed"),
    3: Order("ada@shop.example", 4000, "cart", datetime(2020, 1, 1, tzinfo=UTC)),
}


@port(read_only=True)
def get(order_id: int) -> object:
    order = ORDERS.get(order_id)
    return order and {Atom.email: order.email, Atom.state: order.state}


@port
def mark_paid(order_id: int) -> Atom:
    if order := ORDERS.get(order_id):
        ORDERS[order_id] = Order(order.email, order.cents, "paid")
    return Atom.ok


@port(read_only=True)
def paid_since(date: Term) -> list[int]:
    paid = [order for order in ORDERS.values() if order.state == "paid"]
    return [order.cents for order in paid if order.updated_at.date() >= native(date)]
