"""The only module that imports the OJS SDK. Each correction names the defect it is for."""

import asyncio
import itertools
import logging
import signal
import threading
import time
from collections.abc import Callable, Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar, cast

import httpx
import ojs
from ojs.errors import OJSAPIError, OJSError
from ojs.transport.http import HTTPTransport
from ojs.transport.rate_limiter import RetryConfig

from .encoding import encode, moment, now
from .server import Record, Served, ServerError

log = logging.getLogger(__name__)
T = TypeVar("T")

POLL_SECONDS = 0.5
_ANY_TYPE = "any"

_reply: ContextVar[httpx.Response] = ContextVar("reply")


class _Http:
    """The HTTP client beneath the SDK's transport."""

    def __init__(self, client: httpx.Client | httpx.AsyncClient) -> None:
        self._client = client

    async def request(self, *args: Any, json: Any = None, **options: Any) -> httpx.Response:
        # Defect: the SDK writes keys in insertion order, and servers compare args as bytes.
        sent = self._client.request(*args, content=json and encode(json), **options)
        reply = sent if isinstance(sent, httpx.Response) else await sent
        # Defect: the SDK cannot read a reply that is labelled application/openjobspec+json.
        reply.headers["content-type"] = "application/json"
        # Defect: the SDK hides the status, which tells a duplicate from a new job.
        _reply.set(reply)
        return reply


def _over(client: httpx.Client | httpx.AsyncClient) -> dict[str, Any]:
    """The arguments for an SDK transport."""
    return {
        # The SDK puts this in its error messages, and a URL can hold a password.
        "base_url": "OJS_URL",
        "client": _Http(client),
        # Defect: the SDK sends a job again after a 502 or 504, when it may have been stored.
        "retry_config": RetryConfig(enabled=False),
    }


def _failure(error: OJSError | httpx.HTTPError) -> ServerError:
    if isinstance(error, OJSAPIError):
        return ServerError(str(error), error.status_code, _retry_after(_reply.get()))
    connected = not isinstance(error.__cause__, httpx.ConnectError | httpx.ConnectTimeout)
    return ServerError(f"cannot reach the OJS server: {error}", connected=connected)


def _retry_after(reply: httpx.Response) -> float:
    text = reply.headers.get("retry-after", "0")
    try:
        if text.isdecimal():
            return int(text)
        return (moment(parsedate_to_datetime(text)) - now()).total_seconds()
    except ValueError:
        return 0


class Transport:
    """Implements `server.Server`."""

    def __init__(self, url: str, token: str) -> None:
        if not (token.isascii() and token.isprintable()):
            # httpx would quote the token in its own error.
            raise ServerError("OJS_TOKEN holds a character that a header cannot", 400)
        media_type = "application/openjobspec+json"
        headers = {"Content-Type": media_type, "Accept": media_type, "OJS-Version": "1.0"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        self._settings: dict[str, Any] = {"base_url": url, "headers": headers, "timeout": 20}
        self._queues: dict[str, _Queue] = {}
        try:
            self._sdk = HTTPTransport(**_over(httpx.Client(**self._settings)))
        except httpx.InvalidURL:
            raise ServerError("OJS_URL is not a URL", 400) from None

    def _call(self, request: Coroutine[Any, Any, T]) -> T:
        """Defect: the SDK's blocking client takes no transport, so it cannot be corrected.

        Over a blocking HTTP client, the async one's calls finish without ever being suspended.
        """
        try:
            request.send(None)
        except StopIteration as finished:
            return cast(T, finished.value)
        # Defect: the SDK lets httpx's own error through when a server hangs up.
        except (OJSError, httpx.HTTPError) as error:
            raise _failure(error) from None
        except (KeyError, TypeError):
            raise ServerError("the reply from OJS_URL is not an OJS server's", 400) from None
        raise RuntimeError("this version of the SDK needs an event loop")

    def _send(self, request: Coroutine[Any, Any, object]) -> httpx.Response:
        """Defect: the SDK's Job leaves out fields that the server sent, so read the reply."""
        self._call(request)
        return _reply.get()

    def manifest(self) -> Record:
        return dict(self._call(self._sdk.manifest()))

    def health(self) -> None:
        self._call(self._sdk.health())

    def push(self, body: Record) -> tuple[Record, bool]:
        # Defect: Client.enqueue misspells `unique` and drops priority 0; push takes a whole body.
        reply = self._send(self._sdk.push(body))
        return reply.json()["job"], reply.status_code == 201

    def push_batch(self, bodies: list[Record]) -> list[Record]:
        return list(self._send(self._sdk.push_batch(bodies)).json()["jobs"])

    def job(self, job_id: str) -> Record:
        return dict(self._send(self._sdk.info(job_id)).json()["job"])

    def cancel(self, job_id: str) -> None:
        self._call(self._sdk.cancel(job_id))

    def ack(self, job_id: str, result: object) -> None:
        self._call(self._sdk.ack(job_id, result))

    def nack(self, job_id: str, error: Record, requeue: bool = False) -> None:
        # Defect: the SDK's nack cannot requeue.
        body = {"job_id": job_id, "error": error} | ({"requeue": True} if requeue else {})
        self._call(self._sdk.request("POST", "/workers/nack", body=body))

    def hold(self, queue: str, job_ids: Sequence[str], seconds: float) -> Record:
        return self._queues[queue].hold(job_ids, seconds)

    def extend(self, worker_id: str, job_ids: Sequence[str], seconds: float) -> Record:
        return dict(self._call(self._sdk.heartbeat(worker_id, [*job_ids], int(seconds * 1000))))

    def crons(self, query: str) -> Record:
        # Defect: list_cron_jobs takes no cursor.
        return dict(self._call(self._sdk.request("GET", f"/cron?{query}")))

    def register_cron(self, body: Record) -> None:
        # Defect: Client.register_cron_job sends a body that servers refuse.
        self._call(self._sdk.register_cron_job(body))

    def unregister_cron(self, name: str) -> None:
        self._call(self._sdk.unregister_cron_job(name))

    def create_workflow(self, body: Record) -> None:
        # Defect: create_workflow sends steps with `depends_on`, which servers refuse.
        self._call(self._sdk.request("POST", "/workflows", body=body))

    def serve(
        self,
        queues: Mapping[str, Served],
        process: Callable[[Record], None],
        stopping: threading.Event,
    ) -> None:
        connection = _over(httpx.AsyncClient(**self._settings))
        # Defect: one SDK worker has one limit for all its queues.
        self._queues = {
            name: _Queue(name, served, process, self, connection) for name, served in queues.items()
        }
        asyncio.run(self._serve(list(self._queues.values()), stopping))

    async def _serve(self, queues: list["_Queue"], stopping: threading.Event) -> None:
        workers = [asyncio.create_task(queue.worker.start()) for queue in queues]
        await asyncio.sleep(0)

        # Defect: on SIGTERM the SDK stops its heartbeats and gives up on jobs after 25 seconds,
        # and only the last worker started hears the signal. These handlers replace the SDK's.
        loop, signalled = asyncio.get_running_loop(), asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, signalled.set)
        await signalled.wait()
        stopping.set()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, signal.SIG_DFL)
        log.info("stopping once running jobs have finished; a second signal stops at once")
        await asyncio.gather(*(queue.drain() for queue in queues))
        await asyncio.gather(*workers, return_exceptions=True)


class _Queue(HTTPTransport):  # type: ignore[misc, unused-ignore]
    """One SDK worker, and the transport through which it fetches."""

    def __init__(
        self,
        name: str,
        served: Served,
        process: Callable[[Record], None],
        blocking: Transport,
        connection: dict[str, Any],
    ) -> None:
        super().__init__(**connection)
        self._served, self._process, self._blocking = served, process, blocking
        self._threads = ThreadPoolExecutor(served.limit, f"queue-{name}")
        # The SDK is given a number for each fetch, since one job can be fetched again meanwhile.
        self._numbers = map(str, itertools.count())
        self._claimed: dict[str, Record] = {}
        self._held: set[str] = set()
        self._unstarted: list[str] = []
        self._worker_id = ""
        self._fetching = asyncio.Lock()
        # A heartbeat that overtook a hold would shorten its lease.
        self._extending = threading.Lock()
        self._draining = False
        self._unreachable = False
        self._resume_at = 0.0
        self.worker = ojs.Worker(
            "OJS_URL",
            queues=[name],
            concurrency=served.limit,
            poll_interval=POLL_SECONDS,
            visibility_timeout_ms=served.lease_seconds * 1000,
            transport=self,
        )
        # Defect: the SDK discards a job whose type has no handler, so all get the same type.
        self.worker.handler(_ANY_TYPE, self._handle)

    async def fetch(
        self,
        queues: list[str],
        count: int = 1,
        worker_id: str | None = None,
        visibility_timeout_ms: int = 30000,
    ) -> list[ojs.Job]:
        self._worker_id = worker_id or ""
        if not (self._unstarted or self._draining) and time.monotonic() >= self._resume_at:
            # The SDK asks for one job at a time; one request can fill every free slot.
            body = {
                "queues": queues,
                "count": self._served.limit - len(self._claimed),
                "worker_id": worker_id,
                "visibility_timeout_ms": visibility_timeout_ms,
            }
            async with self._fetching:
                await self._claim(body)
        if not self._unstarted:
            return []
        return [ojs.Job(id=self._unstarted.pop(0), type=_ANY_TYPE, state=ojs.JobState.ACTIVE)]

    async def _claim(self, body: Record) -> None:
        try:
            reply = await self.request("POST", "/workers/fetch", body=body)
        except (OJSError, httpx.HTTPError) as error:
            # Defect: after an outage the SDK's back-off leaves a queue idle for up to 30 seconds.
            if not self._unreachable:
                log.warning(
                    "cannot fetch from %s, and will go on trying: %s", body["queues"], error
                )
            self._unreachable = True
            self._resume_at = time.monotonic() + _failure(error).retry_after
            return
        self._unreachable = False
        for record in reply.get("jobs") or []:
            self._unstarted.append(next(self._numbers))
            self._claimed[self._unstarted[-1]] = record

    async def _handle(self, context: ojs.JobContext) -> None:
        try:
            record = self._claimed[context.job.id]
            await asyncio.get_running_loop().run_in_executor(self._threads, self._process, record)
        finally:
            del self._claimed[context.job.id]

    async def heartbeat(self, *_: Any, **__: Any) -> Record:
        try:
            return await asyncio.to_thread(self._beat)
        except ServerError:
            # Defect: after a failed heartbeat the SDK backs off for longer than a lease may last.
            return {}

    def _beat(self) -> Record:
        with self._extending:
            claimed = self._claimed.copy()
            self._held.intersection_update(claimed)
            ids = {record["id"] for number, record in claimed.items() if number not in self._held}
            return self._blocking.extend(self._worker_id, [*ids], self._served.lease_seconds)

    def hold(self, job_ids: Sequence[str], seconds: float) -> Record:
        with self._extending:
            claimed = self._claimed.copy()
            self._held |= {number for number, record in claimed.items() if record["id"] in job_ids}
            return self._blocking.extend(self._worker_id, job_ids, seconds)

    # Defect: the SDK can neither cancel, discard nor snooze, and gives up on an ack after two
    # seconds. `process` has reported the outcome by the time the SDK calls these.
    async def ack(self, job_id: str, result: Any = None) -> Record:
        return {}

    async def nack(self, job_id: str, error: Record) -> Record:
        return {}

    async def drain(self) -> None:
        self._draining = True
        while self._claimed or self._fetching.locked():
            await asyncio.sleep(0.05)
        await self.worker.stop()
