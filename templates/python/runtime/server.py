"""What the runtime needs of an OJS server, and the connection to it."""

import functools
import os
from collections.abc import Callable, Mapping
from typing import Any, Protocol

# A JSON object: a request body, or a job as the server returns it.
Record = dict[str, Any]


class ServerError(Exception):
    """A request failed. `status` is 0 if no answer came."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_outage(self) -> bool:
        return self.status in (0, 429, 500) or self.status > 501


class Server(Protocol):
    """Every method blocks, may be called from any thread, and raises only ServerError."""

    def manifest(self) -> Record: ...

    def push(self, body: Record) -> tuple[Record, bool]:
        """Returns the new job and True, or the holder of its unique key and False."""

    def push_batch(self, bodies: list[Record]) -> list[Record]: ...

    def job(self, job_id: str) -> Record: ...

    def cancel(self, job_id: str) -> None: ...

    def ack(self, job_id: str, result: object) -> None: ...

    def nack(self, job_id: str, error: Record) -> None: ...

    def hold(self, job_id: str, seconds: float) -> None:
        """Sets the lease of a fetched job, which comes back unchanged when that runs out."""

    def crons(self) -> list[Record]: ...

    def register_cron(self, body: Record) -> None: ...

    def unregister_cron(self, name: str) -> None: ...

    def create_workflow(self, body: Record) -> None: ...

    def serve(self, limits: Mapping[str, int], process: Callable[[Record], None]) -> None:
        """Calls `process` for each job of these queues, each in a thread, until SIGTERM."""


@functools.cache
def server() -> Server:
    url = os.environ.get("OJS_URL", "")
    if not url.startswith(("http://", "https://")):
        raise ServerError("set OJS_URL to the server's address, like http://localhost:8080", 400)
    lease = os.environ.get("OJS_LEASE_SECONDS") or "30"
    if not lease.isdecimal() or int(lease) < 15:
        raise ServerError("OJS_LEASE_SECONDS must be a whole number, 15 or more", 400)
    try:
        # Imported late so that handlers, their tests and `run` work without the SDK.
        from .transport import Transport
    except ImportError as error:
        raise ServerError(f"{error}; run `pip install .` in this project", 400) from error
    return Transport(url.rstrip("/"), os.environ.get("OJS_TOKEN", "").strip(), int(lease))


@functools.cache
def is_redis() -> bool:
    """Only the Redis server is known to obey `period` and to count parallel acks rightly."""
    try:
        implementation = server().manifest().get("implementation")
    except ServerError as error:
        if error.is_outage or error.status in (400, 401, 403):
            raise
        return False
    return isinstance(implementation, dict) and implementation.get("backend") == "redis"
