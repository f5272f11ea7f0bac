"""What the runtime needs of an OJS server, and the connection to it."""

import functools
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

# A JSON object: a request body, or a job as the server returns it.
Record = dict[str, Any]

SHORTEST_LEASE = 15
# Long enough for a server to restart or fail over. A dead worker's jobs wait as long.
_DEFAULT_LEASE = 300


class ServerError(Exception):
    """A request failed. `status` is 0 if no answer came."""

    def __init__(
        self, message: str, status: int = 0, retry_after: float = 0, connected: bool = True
    ) -> None:
        super().__init__(message)
        self.status, self.retry_after, self.connected = status, retry_after, connected

    @property
    def is_outage(self) -> bool:
        return self.status in (0, 408, 429) or self.status > 501

    @property
    def is_doubtful(self) -> bool:
        """Servers also give these answers while their database is away."""
        return self.status in (404, 500)

    @property
    def may_have_landed(self) -> bool:
        return self.connected and self.status != 429 and (self.is_outage or self.is_doubtful)


@dataclass(frozen=True)
class Served:
    """How a worker process serves one queue."""

    limit: int
    lease_seconds: int


class Server(Protocol):
    """Every method blocks, may be called from any thread, and raises only ServerError."""

    def manifest(self) -> Record: ...

    def health(self) -> None: ...

    def push(self, body: Record) -> tuple[Record, bool]:
        """Returns the new job and True, or the holder of its unique key and False."""

    def push_batch(self, bodies: list[Record]) -> list[Record]: ...

    def job(self, job_id: str) -> Record: ...

    def cancel(self, job_id: str) -> None: ...

    def ack(self, job_id: str, result: object) -> None: ...

    def nack(self, job_id: str, error: Record, requeue: bool = False) -> None: ...

    def hold(self, queue: str, job_ids: Sequence[str], seconds: float) -> Record:
        """Sets the lease of jobs of a served queue, and sends no more heartbeats for them."""

    def crons(self, query: str) -> Record:
        """One page of the cron entries."""

    def register_cron(self, body: Record) -> None: ...

    def unregister_cron(self, name: str) -> None: ...

    def create_workflow(self, body: Record) -> None: ...

    def serve(
        self,
        queues: Mapping[str, Served],
        process: Callable[[Record], None],
        stopping: threading.Event,
    ) -> None:
        """Calls `process` for each fetched job, each in a thread. SIGTERM sets `stopping`."""


def lease_seconds() -> int:
    lease = os.environ.get("OJS_LEASE_SECONDS") or str(_DEFAULT_LEASE)
    if not lease.isdecimal() or int(lease) < SHORTEST_LEASE:
        raise ServerError("OJS_LEASE_SECONDS must be a whole number, 15 or more", 400)
    return int(lease)


@functools.cache
def server() -> Server:
    url = os.environ.get("OJS_URL", "")
    if not url.startswith(("http://", "https://")):
        raise ServerError("set OJS_URL to the server's address, like http://localhost:8080", 400)
    try:
        # Imported late so that handlers, their tests and `run` work without the SDK.
        from .transport import Transport
    except ImportError as error:
        raise ServerError(f"{error}; run `pip install .` in this project", 400) from error
    return Transport(url.rstrip("/"), os.environ.get("OJS_TOKEN", "").strip())
