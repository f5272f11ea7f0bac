"""The query of Shop.Workers.Sweep."""

from ..ex import Term, native, port
from .shop_orders import ORDERS


@port
def delete_all_order(cutoff: Term) -> tuple[int, None]:
    carts = {key: order for key, order in ORDERS.items() if order.state == "cart"}
    old = [key for key, order in carts.items() if order.updated_at < native(cutoff)]
    for key in old:
        del ORDERS[key]
    return len(old), None
