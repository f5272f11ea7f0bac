"""The messages of one connection, which several threads may share."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import ClassVar
from weakref import WeakSet

from ...ex import Atom, Interrupted, Term
from . import codec
from .endpoint import CallFailed, Channel, Unreachable, configured

_PINGS_BEFORE_IDLE = 4
_REPLY = Atom.reply


class Exchange:
    def __init__(
        self, parties: codec.Parties, role: str, names: Sequence[str] = (), ids: Term = None
    ) -> None:
        """Connects, or raises Unreachable. `ids` are a job's own and its row's."""
        self._parties, self._endpoint = parties, configured()
        self.failure: BaseException | None = None
        self.heard_at = 0.0
        # By the number of each call that is under way: its reply, and its callbacks.
        self._inboxes: dict[int, deque[Term]] = {}
        self.sending = threading.RLock()
        self._reading = threading.Lock()
        self._arrived = threading.Condition()
        self._waiters = 0
        try:
            self._channel = Channel(self._endpoint)
            self._channel.write(codec.encode([Atom.hello, Atom(role), list(names), ids], parties))
            welcome = codec.decode(self._channel.read(), parties)
        except (OSError, ValueError) as fault:
            raise Unreachable(f"{self._endpoint}, which cannot be reached: {fault}") from None
        match welcome:
            case [Atom.welcome, int(most_bytes), int(idle_ms), dict(obstacles)]:
                # For each name that it cannot call: None, or why only its worker can.
                self.obstacles: dict[str, str | None] = obstacles
                self._ping_seconds = idle_ms / 1000 / _PINGS_BEFORE_IDLE
                self._channel.limit(most_bytes, idle_ms / 1000)
            case [Atom.failed, why] | why:
                raise Unreachable(f"{self._endpoint}, which refuses: {why}")
        self.heard_at = self._pinged_at = time.monotonic()

    def keep_alive(self) -> None:
        """Tells the application now and then that this worker is not dead, and so hears back."""
        _Pinger.add(self)

    def ping_if_due(self) -> float:
        """Gives the seconds until it should be called again."""
        is_due = time.monotonic() - self._pinged_at >= self._ping_seconds
        # A message that is being sent does as well.
        if is_due and not self.failure and self.sending.acquire(blocking=False):
            self._pinged_at = time.monotonic()
            with suppress(OSError):
                self._channel.write(codec.encode([Atom.ping], self._parties))
            self.sending.release()
        return self._ping_seconds / 2

    def send(self, message: list[Term]) -> None:
        with self.sending:
            if self.failure:
                raise self.failure
            try:
                data = codec.encode(message, self._parties)
                if len(data) > (most := self._channel.most_bytes):
                    raise CallFailed(f"a message is over the limit of {most} bytes")
                self._channel.write(data)
            except OSError as fault:
                raise self.fail(self._lost(fault)) from None
            except BaseException as fault:
                self.fail(fault)
                raise

    def expect(self, call: int) -> deque[Term]:
        inbox = self._inboxes[call] = deque()
        return inbox

    def forget(self, call: int) -> None:
        del self._inboxes[call]

    def receive(self, inbox: deque[Term], unclaimed: Callable[[Term], None]) -> Term:
        """The next message for one call. Whichever thread waits first reads for all."""
        while not inbox:
            if self.failure:
                raise self.failure
            if not self._reading.acquire(blocking=False):
                self._wait(inbox)
                continue
            try:
                if not inbox:
                    self._read_one(unclaimed)
            finally:
                self._reading.release()
                self._wake()
        return inbox.popleft()

    def _wait(self, inbox: deque[Term]) -> None:
        with self._arrived:
            self._waiters += 1
            try:
                self._arrived.wait_for(lambda: inbox or self.failure or not self._reading.locked())
            finally:
                self._waiters -= 1

    def _wake(self) -> None:
        if self._waiters:
            with self._arrived:
                self._arrived.notify_all()

    def _read_one(self, unclaimed: Callable[[Term], None]) -> None:
        try:
            message = codec.decode(self._channel.read(), self._parties)
        except (OSError, ValueError) as fault:
            raise self.fail(self._lost(fault)) from None
        self.heard_at = time.monotonic()
        match message:
            case [kind, int(call), _, _, _] if kind is _REPLY and call in self._inboxes:
                self._inboxes[call].append(message)
            case [Atom.callback, int(), int(call), int(), list()]:
                if call in self._inboxes:
                    self._inboxes[call].append(message)
                else:
                    unclaimed(message)
            case [Atom.pong]:
                pass
            case [Atom.failed, why]:
                raise self.fail(CallFailed(f"{self._endpoint} ended the attempt: {why}"))
            case _:
                raise self.fail(self._lost("a message was not understood"))

    def _lost(self, cause: object) -> CallFailed:
        return CallFailed(f"the answer from {self._endpoint} was lost: {cause}")

    def fail(self, failure: BaseException) -> BaseException:
        """Hangs up, which kills the attempt's process. Gives the first reason that there was."""
        self.failure = self.failure or failure
        self._channel.hang_up()
        self._wake()
        return self.failure

    def close(self) -> None:
        """Frees the socket now, unless another thread is still using it."""
        self.fail(Interrupted())
        if self._reading.acquire(blocking=False):
            with self.sending:
                self._channel.close()
            self._reading.release()


class _Pinger(threading.Thread):
    """One thread for all connections, since most last far less than one ping's time."""

    _exchanges: ClassVar[WeakSet[Exchange]] = WeakSet()
    _lock = threading.Lock()
    _is_started = False

    @classmethod
    def add(cls, exchange: Exchange) -> None:
        with cls._lock:
            cls._exchanges.add(exchange)
            if not cls._is_started:
                cls._is_started = True
                cls(name="calls-pinger", daemon=True).start()

    def run(self) -> None:
        pause = 1.0
        while True:
            pause = self._round(pause)
            time.sleep(pause)

    def _round(self, pause: float) -> float:
        with self._lock:
            exchanges = list(self._exchanges)
        return min((one.ping_if_due() for one in exchanges), default=pause)
