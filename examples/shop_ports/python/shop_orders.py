"""Stands in for the orders table, in memory."""

from datetime import UTC, date, datetime

from ..ex import Json, port
from ..models import Order

NOW, LONG_AGO = datetime.now(UTC), datetime(2020, 1, 1, tzinfo=UTC)
ORDERS: dict[Json, Order] = {
    1: Order(id=1, email="ada@shop.example", cents=2500, state="placed", updated_at=NOW),
    2: Order(id=2, email=None, cents=900, state="placed", updated_at=NOW),
    3: Order(id=3, email="ada@shop.example", cents=4000, state="cart", updated_at=LONG_AGO),
}


@port(read_only=True)
def get(id: Json) -> Order | None:
    return ORDERS.get(id)


@port
def mark_paid(id: Json) -> None:
    if old := ORDERS.get(id):
        now = datetime.now(UTC)
        ORDERS[id] = Order(
            id=old.id, email=old.email, cents=old.cents, state="paid", updated_at=now
        )


@port(read_only=True)
def paid_since(since: date) -> list[int | None]:
    paid = [order for order in ORDERS.values() if order.state == "paid"]
    return [order.cents for order in paid if order.updated_at and order.updated_at.date() >= since]
