"""`Oban.Notifier.notify`, for an Oban that listens on PostgreSQL."""

import base64
import gzip

from ..ex import jason
from ..ex.errors import require
from ..ex.values import Atom, Struct, Term
from .plain_sql import query

_NOTIFY = "SELECT pg_notify($1, payload) FROM json_array_elements_text($2::json) AS payload"


def publish(prefix: str, channel: Term, payload: Term) -> Term:
    require(isinstance(channel, Atom))
    payloads = payload if isinstance(payload, list) else [] if payload is None else [payload]
    texts = (jason.encode_or_raise(_without_tuples(one)).encode() for one in payloads)
    packed = [base64.b64encode(gzip.compress(text)).decode() for text in texts]
    # Oban, too, takes no notice of a failure.
    query(_NOTIFY, [f"{prefix}.oban_{channel}", packed])
    return Atom.ok


def _without_tuples(value: Term) -> Term:
    if isinstance(value, dict) and not isinstance(value, Struct):
        return {name: _without_tuples(one) for name, one in value.items()}
    return list(map(_without_tuples, value)) if isinstance(value, list | tuple) else value
