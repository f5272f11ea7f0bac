"""Stands in for a payment service: it declines anything over 1,000.00."""

from ..ex import Error, Json, Ok, port
from ..models import Reason


@port
def charge(order_id: Json, cents: int) -> Ok[str] | Error:
    return Error(Reason.DECLINED) if cents > 100_000 else Ok(f"charge-{order_id}")
