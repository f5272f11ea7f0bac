"""The query of Shop.Workers.Sweep."""

from datetime import datetime

from ..ex import port
from .shop_orders import ORDERS


@port
def delete_all_order(cutoff: datetime) -> tuple[int, None]:
    carts = {key: order for key, order in ORDERS.items() if order.state == "cart"}
    old = [key for key, order in carts.items() if order.updated_at and order.updated_at < cutoff]
    for key in old:
        del ORDERS[key]
    return len(old), None
