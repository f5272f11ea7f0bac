"""Ids for jobs. Servers take only UUIDv7, and may run a queue in the order of its ids."""

import hashlib
import secrets
import threading
import time
import uuid
from datetime import datetime

from .encoding import encode

_lock = threading.Lock()
_last = 0


def new_id() -> str:
    """Later than every other that this process has made."""
    global _last
    with _lock:
        _last = max(_last + 1, time.time_ns() * 4096 // 1_000_000)
        milliseconds, fraction = divmod(_last, 4096)
    return _uuid(milliseconds, fraction.to_bytes(2) + secrets.token_bytes(8))


def derived_id(*parts: object, at: datetime | None = None) -> str:
    """The same in every process, so that one can look for what another may have sent."""
    digest = hashlib.sha256(encode(list(parts))).digest()
    return _uuid(int(at.timestamp()) * 1000 if at else 0, digest[6:16])


def _uuid(milliseconds: int, rest: bytes) -> str:
    bits = bytearray(milliseconds.to_bytes(6) + rest)
    bits[6], bits[8] = bits[6] & 0x0F | 0x70, bits[8] & 0x3F | 0x80
    return str(uuid.UUID(bytes=bytes(bits)))
