"""The protocol written out a second time, so that tests can send what no project would."""

import hmac
import os
import socket
import struct

GREETING = b"OJS calls 1\n"


class Atom(str):
    pass


class Raw(bytes):
    """Bytes that go into a message as they are."""


def encode(value):
    match value:
        case Raw():
            return bytes(value)
        case None:
            return b"n"
        case Atom():
            return b"a" + len(value.encode()).to_bytes(2) + value.encode()
        case int():
            return struct.pack(">cq", b"i", value)
        case str():
            return b"s" + len(value.encode()).to_bytes(4) + value.encode()
        case dict():
            return b"m" + encode([part for entry in value.items() for part in entry])[1:]
    tag = b"u" if isinstance(value, tuple) else b"l"
    return tag + len(value).to_bytes(4) + b"".join(map(encode, value))


def sign(token, side, numbers):
    return hmac.digest(token.encode(), side + numbers, "sha256")


class Peer:
    """One end of a connection. Messages come back as their bytes."""

    def __init__(self, connection):
        self.socket = connection
        self.socket.settimeout(15)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._file = connection.makefile("rb")

    @classmethod
    def to(cls, node):
        return cls(socket.create_connection(("127.0.0.1", node.port)))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._file.close()
        self.socket.close()

    def take(self, count):
        try:
            return self._file.read(count)
        except ConnectionResetError:
            return b""

    def prove(self, token):
        ours = os.urandom(32)
        self.socket.sendall(GREETING + ours)
        numbers = ours + self.take(32)
        self.socket.sendall(sign(token, b"worker", numbers))
        return self.take(32) == sign(token, b"application", numbers)

    def welcome(self, token):
        """Plays the application's part, up to its first call."""
        numbers = self.take(len(GREETING) + 32)[len(GREETING) :] + bytes(32)
        self.socket.sendall(bytes(32))
        self.take(32)
        self.socket.sendall(sign(token, b"application", numbers))
        self.read()
        self.send([Atom("welcome"), 2**20, 10_000, {}])

    def join(self, node, role="attempt"):
        assert self.prove(node.env["OJS_CALLS_TOKEN"])
        self.send([Atom("hello"), Atom(role), [], None])
        return self.read()

    def send(self, message):
        data = encode(message)
        self.socket.sendall(len(data).to_bytes(4) + data)

    def read(self):
        return self.take(int.from_bytes(self.take(4)))

    def call(self, name, *arguments):
        self.send([Atom("call"), 1, 0, name, list(arguments), []])
        return self.read()
