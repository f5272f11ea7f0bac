"""Stands in for a payment service: it declines anything over 1,000.00."""

from ..ex import Atom, Error, Ok, port


@port
def charge(order_id: int, cents: int) -> Ok | Error:
    return Error(Atom.declined) if cents > 100_000 else Ok(f"charge-{order_id}")
