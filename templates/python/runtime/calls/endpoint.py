"""Reaching the application: its address, the proof of the token, and whole messages."""

import hmac
import ipaddress
import os
import re
import secrets
import select
import socket
import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from ...ex import NotPorted

_GREETING = b"OJS calls 1\n"
_SHORTEST_TOKEN = 32
_HANDSHAKE_SECONDS = 10
_ADDRESS = re.compile(r"\[?([^\[\]]+)\]?:([0-9]{1,5})")


class Unreachable(NotPorted):
    """Nothing has reached the application, so a job that has had no effect can wait."""


class CallFailed(BaseException):
    """A call was refused, or its answer was lost. No `rescue` takes this: the attempt fails."""


@dataclass(frozen=True)
class Endpoint:
    host: str
    port: int
    token: bytes = field(repr=False)
    tls: ssl.SSLContext | None

    def __str__(self) -> str:
        return f"the application at {self.host}:{self.port}"


def _variable(name: str) -> str:
    return os.environ.get(f"OJS_CALLS_{name}", "").strip()


def is_wanted() -> bool:
    return bool(_variable("ADDRESS") and _variable("TOKEN"))


def is_half_set() -> bool:
    return bool(_variable("ADDRESS")) != bool(_variable("TOKEN"))


@cache
def configured() -> Endpoint:
    """Raises Unreachable if the environment names no endpoint that is safe to use."""
    token, authority = os.fsencode(_variable("TOKEN")), _variable("CA")
    if len(token) < _SHORTEST_TOKEN:
        raise Unreachable(f"OJS_CALLS_TOKEN must have at least {_SHORTEST_TOKEN} bytes")
    address = _ADDRESS.fullmatch(_variable("ADDRESS"))
    if not address or not 0 < int(address[2]) < 2**16:
        raise Unreachable("OJS_CALLS_ADDRESS must be a host and a port, such as 127.0.0.1:4700")
    host, tls = address[1], None
    if authority or not _is_loopback(host):
        try:
            tls = ssl.create_default_context(cafile=authority or None)
        except OSError:
            raise Unreachable("OJS_CALLS_CA must name a PEM file of certificates") from None
    return Endpoint(host, int(address[2]), token, tls)


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Channel:
    """A connection on which each side has proved that it has the token. Faults are OSErrors."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.most_bytes = 2**20  # until the application has named its limit
        self._received = bytearray()
        # OpenSSL cannot read and write at once.
        self._busy = threading.Lock()
        host = "127.0.0.1" if endpoint.host == "localhost" else endpoint.host
        self._socket = socket.create_connection((host, endpoint.port), _HANDSHAKE_SECONDS)
        try:
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if endpoint.tls:
                self._socket = endpoint.tls.wrap_socket(self._socket, server_hostname=endpoint.host)
            self._authenticate(endpoint.token)
        except BaseException:
            self._socket.close()
            raise

    def _authenticate(self, token: bytes) -> None:
        ours = secrets.token_bytes(32)
        self._socket.sendall(_GREETING + ours)
        numbers = ours + self._take(32)
        self._socket.sendall(hmac.digest(token, b"worker" + numbers, "sha256"))
        expected = hmac.digest(token, b"application" + numbers, "sha256")
        if not hmac.compare_digest(self._take(32), expected):
            raise ConnectionError("it has another OJS_CALLS_TOKEN")

    def limit(self, most_bytes: int, idle_seconds: float) -> None:
        self.most_bytes = most_bytes
        self._socket.settimeout(idle_seconds)

    def write(self, message: bytearray) -> None:
        with self._busy:
            self._socket.sendall(len(message).to_bytes(4) + message)

    def read(self) -> bytes:
        size = int.from_bytes(self._take(4))
        if size > self.most_bytes:
            raise ConnectionError(f"a message is over the limit of {self.most_bytes} bytes")
        return self._take(size)

    def _take(self, size: int) -> bytes:
        while len(self._received) < size:
            if not (more := self._receive()):
                raise ConnectionError("the connection was closed")
            self._received += more
        taken = bytes(self._received[:size])
        del self._received[:size]
        return taken

    def _receive(self) -> bytes:
        if not isinstance(self._socket, ssl.SSLSocket):
            return self._socket.recv(2**16)
        if not self._socket.pending():
            waiting = select.poll()
            waiting.register(self._socket, select.POLLIN)
            if not waiting.poll(1000 * (self._socket.gettimeout() or 0)):
                raise TimeoutError("timed out")
        with self._busy:
            return self._socket.recv(2**16)

    def hang_up(self) -> None:
        """Safe in any thread, and wakes one that waits to read."""
        with suppress(OSError):
            socket.socket.shutdown(self._socket, socket.SHUT_RDWR)

    def close(self) -> None:
        self._socket.close()
