"""The only module that imports the OJS SDK. Each correction names the defect it is for."""

import asyncio
import logging
import signal
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any, TypeVar, cast

import httpx
import ojs
from ojs.errors import OJSAPIError, OJSError
from ojs.transport.http import HTTPTransport
from ojs.transport.rate_limiter import RetryConfig

from .encoding import encode
from .server import Record, ServerError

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


class Transport:
    """Implements `server.Server`."""

    def __init__(self, url: str, token: str, lease_seconds: int) -> None:
        if not (token.isascii() and token.isprintable()):
            # httpx would quote the token in its own error.
            raise ServerError("OJS_TOKEN holds a character that a header cannot", 400)
        media_type = "application/openjobspec+json"
        headers = {"Content-Type": media_type, "Accept": media_type, "OJS-Version": "1.0"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        self._settings: dict[str, Any] = {"base_url": url, "headers": headers, "timeout": 20}
        self._lease_seconds = lease_seconds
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
        except OJSAPIError as error:
            raise ServerError(str(error), error.status_code) from None
        # Defect: the SDK lets httpx's own error through when a server hangs up.
        except (OJSError, httpx.HTTPError) as error:
            raise ServerError(f"cannot reach the OJS server: {error}") from None
        except (KeyError, TypeError):
            raise ServerError("the reply from OJS_URL is not an OJS server's", 400) from None
        raise RuntimeError("this version of the SDK needs an event loop")

    def _send(self, request: Coroutine[Any, Any, object]) -> httpx.Response:
        """Defect: the SDK's Job leaves out fields that the server sent, so read the reply."""
        self._call(request)
        return _reply.get()

    def manifest(self) -> Record:
        return dict(self._call(self._sdk.manifest()))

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

    def nack(self, job_id: str, error: Record) -> None:
        self._call(self._sdk.nack(job_id, error))

    def hold(self, job_id: str, seconds: float) -> None:
        self._call(self._sdk.heartbeat("holder", [job_id], int(seconds * 1000)))

    def crons(self) -> list[Record]:
        return list(self._call(self._sdk.list_cron_jobs(limit=10_000)).get("crons") or [])

    def register_cron(self, body: Record) -> None:
        # Defect: Client.register_cron_job sends a body that servers refuse.
        self._call(self._sdk.register_cron_job(body))

    def unregister_cron(self, name: str) -> None:
        self._call(self._sdk.unregister_cron_job(name))

    def create_workflow(self, body: Record) -> None:
        # Defect: create_workflow sends steps with `depends_on`, which servers refuse.
        self._call(self._sdk.request("POST", "/workflows", body=body))

    def serve(self, limits: Mapping[str, int], process: Callable[[Record], None]) -> None:
        asyncio.run(self._serve(limits, process))

    async def _serve(self, limits: Mapping[str, int], process: Callable[[Record], None]) -> None:
        connection = _over(httpx.AsyncClient(**self._settings))
        # Defect: one SDK worker has one limit for all its queues.
        queues = [
            _Queue(name, limit, self._lease_seconds, process, connection)
            for name, limit in limits.items()
        ]
        workers = [asyncio.create_task(queue.worker.start()) for queue in queues]
        await asyncio.sleep(0)

        # Defect: on SIGTERM the SDK stops its heartbeats and gives up on jobs after 25 seconds,
        # and only the last worker started hears the signal. These handlers replace the SDK's.
        loop, stopping = asyncio.get_running_loop(), asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, stopping.set)
        await stopping.wait()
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
        limit: int,
        lease_seconds: int,
        process: Callable[[Record], None],
        connection: dict[str, Any],
    ) -> None:
        super().__init__(**connection)
        self._limit = limit
        self._process = process
        self._threads = ThreadPoolExecutor(limit, f"queue-{name}")
        self._claimed: dict[str, Record] = {}
        self._unstarted: list[str] = []
        self._fetching = asyncio.Lock()
        self._draining = False
        self._unreachable = False
        self.worker = ojs.Worker(
            "OJS_URL",
            queues=[name],
            concurrency=limit,
            poll_interval=POLL_SECONDS,
            visibility_timeout_ms=lease_seconds * 1000,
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
        if not self._unstarted and not self._draining:
            # The SDK asks for one job at a time; one request can fill every free slot.
            body = {
                "queues": queues,
                "count": self._limit - len(self._claimed),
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
            return
        self._unreachable = False
        for record in reply.get("jobs") or []:
            # A job whose lease ran out in an outage may still be running here.
            if record["id"] not in self._claimed:
                self._claimed[record["id"]] = record
                self._unstarted.append(record["id"])

    async def _handle(self, context: ojs.JobContext) -> None:
        try:
            record = self._claimed[context.job.id]
            await asyncio.get_running_loop().run_in_executor(self._threads, self._process, record)
        finally:
            del self._claimed[context.job.id]

    async def heartbeat(self, *args: Any, **options: Any) -> Record:
        try:
            return dict(await super().heartbeat(*args, **options))
        except (OJSError, httpx.HTTPError):
            # Defect: after a failed heartbeat the SDK backs off for longer than a lease lasts.
            return {}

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
