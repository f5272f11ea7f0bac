"""HTTP on loopback, for the double and the proxy."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote

_CODES = {400: "invalid_request", 404: "not_found", 409: "conflict", 429: "rate_limited"}
_OJS_JSON = {"Content-Type": "application/openjobspec+json"}


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: dict
    body: bytes

    @property
    def path(self):
        """Without /ojs/v1 and the query."""
        return unquote(self.target.partition("?")[0]).removeprefix("/ojs").removeprefix("/v1")

    @property
    def query(self):
        return dict(parse_qsl(self.target.partition("?")[2]))


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes
    headers: dict = field(default_factory=_OJS_JSON.copy)
    is_cut_off: bool = False  # the connection ends half-way through the body


def reply_with(status, document):
    return Reply(status, json.dumps(document).encode())


def error_reply(status, message):
    code = _CODES.get(status, "internal_error" if status >= 500 else "refused")
    error = {"code": code, "message": message, "retryable": status == 429 or status >= 500}
    return reply_with(status, {"error": error})


class Service(ThreadingHTTPServer):
    """Serves inside a `with`. A subclass has `respond(request)`: a Reply, or None to hang up."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Workers are killed mid-request on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def _respond(self):
        length = int(self.headers.get("Content-Length", 0))
        if len(body := self.rfile.read(length)) < length:
            raise ConnectionError("the request was cut off")
        headers = {name.title(): value for name, value in self.headers.items()}
        if not (reply := self.server.respond(Request(self.command, self.path, headers, body))):
            self.close_connection = True
            return
        self.send_response(reply.status)
        for name, value in (reply.headers | {"Content-Length": len(reply.body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply.body[: len(reply.body) // 2] if reply.is_cut_off else reply.body)
        self.close_connection |= reply.is_cut_off

    do_GET = do_POST = do_DELETE = _respond

    def log_message(self, *_):
        pass
