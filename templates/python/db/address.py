"""DATABASE_URL, as Ecto or libpq would read it. No error here quotes any part of it."""

import json
import os
import ssl
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from ..ex.errors import NotPorted
from ..ex.values import Term

_SCHEMES = ("ecto", "postgres", "postgresql")
_OF_LIBPQ = (
    "application_name", "connect_timeout", "host", "options", "password", "port", "sslcert",
    "sslkey", "sslmode", "sslrootcert", "target_session_attrs", "user",
)  # fmt: skip
_OF_ECTO = {"hostname": "host", "socket_dir": "host", "username": "user"}
_MALFORMED = "DATABASE_URL, which must look like postgres://user:password@host:port/database"


@dataclass(frozen=True, repr=False)
class Address:
    parameters: dict[str, str]  # for libpq
    pool_size: int | None
    timeout_ms: int  # 0 for none


def problem() -> str | None:
    """What a job type that needs the database waits for, if anything."""
    try:
        configured()
    except NotPorted as missing:
        return str(missing)
    return None


@cache
def repo() -> dict[str, Term]:
    """The Repo's `timeout_ms`, and the `functions` of this package that need a connection."""
    return dict(json.loads(Path(__file__).with_name("repo.json").read_bytes()))


@cache
def configured() -> Address:
    if not (url := os.environ.get("DATABASE_URL")):
        raise NotPorted("DATABASE_URL, which is not set")
    try:
        return _parsed(url)
    except ValueError:
        pass
    raise NotPorted(_MALFORMED)


def _parsed(url: str) -> Address:
    parts = urlsplit(url)
    database, query = parts.path.removeprefix("/"), dict(parse_qsl(parts.query))
    # A password with a bare `/`, `?` or `#` would spill into the parts that errors name.
    is_spilt = "@" in parts.path + parts.fragment or "/" in database
    if parts.scheme not in _SCHEMES or not database or is_spilt:
        raise ValueError
    named = {
        "host": parts.hostname,
        "port": parts.port,
        "user": parts.username,
        "password": parts.password,
        "dbname": database,
    }
    parameters = {"client_encoding": "UTF8", "connect_timeout": "15"}
    parameters |= {name: unquote(str(value)) for name, value in named.items() if value}
    parameters |= {ours: query[name] for name, ours in _OF_ECTO.items() if name in query}
    if query.get("ssl") == "true" and "sslmode" not in query:
        # The driver's own OpenSSL may not know where this system keeps its authorities.
        authorities = ssl.get_default_verify_paths().cafile or "system"
        parameters |= {"sslmode": "verify-full", "sslrootcert": authorities}
    parameters |= {name: query[name] for name in _OF_LIBPQ if name in query}
    timeout_ms = _positive(query.get("timeout")) or repo()["timeout_ms"]
    return Address(parameters, _positive(query.get("pool_size")), timeout_ms)


def _positive(written: str | None) -> int | None:
    if written is not None and int(written) < 1:
        raise ValueError
    return None if written is None else int(written)
