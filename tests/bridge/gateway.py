"""A proxy in front of an OJS server, which can go down or lose replies."""

import http.client
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Gateway(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream = urlsplit(upstream).netloc
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.down = False
        # Enqueues with these bytes reach the server, and their replies are dropped.
        self.lose_replies_to = None
        self.enqueued = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients are stopped in the middle of requests."""


class _Handler(BaseHTTPRequestHandler):
    def _forward(self):
        gateway = self.server
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if gateway.down:
            return
        connection = http.client.HTTPConnection(gateway.upstream, timeout=30)
        connection.request(self.command, self.path, body or None, dict(self.headers))
        reply = connection.getresponse()
        data = reply.read()
        connection.close()
        if (self.command, self.path) == ("POST", "/ojs/v1/jobs"):
            gateway.enqueued.append(body)
            if gateway.lose_replies_to and gateway.lose_replies_to in body:
                return
        self.send_response(reply.status)
        self.send_header("content-type", reply.getheader("content-type", "text/plain"))
        self.send_header("content-length", str(len(data)))
        self.send_header("connection", "close")
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_DELETE = _forward

    def log_message(self, *_):
        pass
