"""A proxy in front of the double or a real server, which makes faults.

A fault is a function of the request and of `forward`, which passes the request on and returns
the server's reply. It returns the reply for the client, or None to hang up.
"""

import http.client
import json
import random
import threading
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial
from urllib.parse import urlsplit

from tests.scenarios.double import without_database
from tests.scenarios.serving import Reply, Service, error_reply


def hang_up(request, forward):
    return None


def refuse(status, retry_after=None):
    """The request never reaches the server."""

    def fault(request, forward):
        if status in (502, 504):
            return Reply(status, b"<html>Bad Gateway</html>", {"Content-Type": "text/html"})
        reply = error_reply(status, "made up by the proxy")
        waiting = {"Retry-After": retry_after} if retry_after else {}
        return replace(reply, headers=reply.headers | waiting)

    return fault


def lose_reply(status=None):
    """The server acts, and the client gets that status or no answer."""

    def fault(request, forward):
        forward()
        return status and refuse(status)(request, forward)

    return fault


def cut_off(request, forward):
    return replace(forward(), is_cut_off=True)


def database_away(flavour, seems_healthy=False):
    def fault(request, forward):
        is_spared = seems_healthy and request.path == "/health"
        return (not is_spared and without_database(flavour, request)) or forward()

    return fault


class AtRandom:
    """Spoils that share of requests."""

    def __init__(self, seed, share):
        self.made = Counter()
        self._chance, self._share = random.Random(seed), share
        self._faults = {
            "404": refuse(404),
            "500": refuse(500),
            "502": refuse(502),
            "429": refuse(429, retry_after=1),
            "lost reply": lose_reply(),
            "cut-off reply": cut_off,
            "404 after acting": lose_reply(404),
            "500 after acting": lose_reply(500),
            "502 after acting": lose_reply(502),
            "504 after acting": lose_reply(504),
        }

    def __call__(self, request, forward):
        if self._chance.random() >= self._share:
            return forward()
        name = self._chance.choice(list(self._faults))
        self.made[name] += 1
        return self._faults[name](request, forward)


@dataclass
class Rule:
    route: str
    fault: object
    containing: bytes
    times: float
    struck_at: list = field(default_factory=list)

    def fits(self, request):
        is_route = fnmatchcase(f"{request.method} {request.path}", self.route)
        return is_route and self.containing in request.body and len(self.struck_at) < self.times


class Proxy(Service):
    def __init__(self, upstream, double=None):
        """A double is called directly, which halves the cost of a request."""
        super().__init__()
        self.is_up = True
        self.forwarded = []  # (time.monotonic(), request)
        self.handed_out = []  # each job that the server has answered a fetch with
        self._upstream = urlsplit(upstream)
        self._send = double.respond if double else self._over_http
        self._rules = []
        self._lock = threading.Lock()
        self._own = threading.local()

    def on(self, route, fault, containing="", times=1):
        """`route` is a pattern such as "GET /jobs/*". The newest rule that fits is used."""
        rule = Rule(route, fault, containing.encode(), times)
        with self._lock:
            self._rules.insert(0, rule)
        return rule

    @contextmanager
    def during(self, fault, route="*", containing=""):
        rule = self.on(route, fault, containing, float("inf"))
        try:
            yield rule
        finally:
            with self._lock:
                self._rules = [other for other in self._rules if other is not rule]

    def go_down(self):
        self.is_up = False

    def bodies(self, path):
        """What has reached the server."""
        sent = (request for _, request in list(self.forwarded))
        return [r.body for r in sent if (r.method, r.path) == ("POST", path)]

    def respond(self, request):
        if not self.is_up:
            return None
        with self._lock:
            if rule := next((rule for rule in self._rules if rule.fits(request)), None):
                rule.struck_at.append(time.monotonic())
        forward = partial(self._forward, request)
        return rule.fault(request, forward) if rule else forward()

    def _forward(self, request):
        reply = self._send(request)
        self.forwarded.append((time.monotonic(), request))
        if request.path == "/workers/fetch" and reply.status == 200:
            self.handed_out += (jobs := json.loads(reply.body)["jobs"] or ())
            # Idle workers would otherwise keep the machine busy.
            time.sleep(0 if jobs else 0.5 if b'"oban2ojs-' in request.body else 0.15)
        return reply

    def _over_http(self, request):
        # Each client connection has a thread, and so one connection to the server.
        if not hasattr(self._own, "server"):
            self._own.server = http.client.HTTPConnection(self._upstream.netloc, timeout=30)
        target = self._upstream.path + request.target
        self._own.server.request(request.method, target, request.body or None, request.headers)
        reply = self._own.server.getresponse()
        kept = ("Content-Type", "Content-Encoding", "Retry-After")
        return Reply(reply.status, reply.read(), {k: v for k in kept if (v := reply.getheader(k))})
