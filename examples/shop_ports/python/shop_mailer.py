"""Stands in for a mail service: it logs what it would send."""

import logging
import uuid

from ..ex import Error, Json, Ok, port

log = logging.getLogger(__name__)


@port
def deliver(email: str, subject: str) -> Ok[str]:
    log.info("mail to %s: %s", email, subject)
    return Ok(str(uuid.uuid4()))


@port
def receipt(email: str, order_id: Json) -> Ok[str] | Error:
    return deliver(email, f"Receipt for order {order_id}")
