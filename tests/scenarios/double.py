"""An OJS server in memory. It has a real server's quirks.

Where the OJS schemas are at hand, it also refuses what they refuse.
`redis` and `postgres` imitate those servers. `spec` follows the specification where they do not,
and does not say what it is. `lite` has only that server's manifest.
"""

import json
import time

from tests.scenarios.double_cron import Crons
from tests.scenarios.double_jobs import Jobs, Refused, keeping
from tests.scenarios.serving import Service, error_reply, reply_with
from tests.support.schemas import AT_HAND, validator

__all__ = ["Double", "keeping", "without_database"]

LARGEST_BODY = 1 << 20
SCHEMAS = {
    "/jobs": "http/enqueue-request",
    "/jobs/batch": "http/batch-enqueue-request",
    "/workers/fetch": "http/fetch-request",
    "/workers/ack": "http/ack-request",
    "/workers/nack": "http/nack-request",
    "/workers/heartbeat": "http/heartbeat-request",
    "/cron": "cron",
    "/workflows": "workflow",
}
# What servers read and the schemas do not have. A batch's are in each of its jobs.
BEYOND_SCHEMA = {
    "/jobs": {"id"},
    "/jobs/batch": {"id"},
    "/workers/nack": {"requeue"},
    "/cron": {"expression", "job_template"},
}
_ABLE = dict.fromkeys(("cron_jobs", "delayed_jobs", "unique_jobs", "workflows"), True)
_MANIFESTS = {
    "redis": ({"name": "ojs-backend-redis", "backend": "redis"}, _ABLE),
    "postgres": ({"name": "ojs-backend-postgres", "backend": "postgres"}, ["cron", "unique"]),
    "lite": ({"name": "ojs-backend-lite", "backend": "memory"}, _ABLE),
    "spec": ({"name": "double"}, _ABLE),
}


class Double(Service):
    def __init__(self, flavour="redis", token=None):
        super().__init__()
        self.flavour = flavour
        self.token = token
        self.has_database = True
        implementation, capabilities = _MANIFESTS[flavour]
        self.manifest = {"implementation": implementation, "capabilities": capabilities}
        self._jobs, self._crons = Jobs(flavour), Crons(flavour)
        self.jobs, self.workflows = self._jobs.by_id, self._jobs.workflows
        self.crons = self._crons.by_name
        self.requests = []  # (method, path, body as it came)
        self.violations = []
        self._validators = {
            path: validator(f"{name}.schema.json") for path, name in SCHEMAS.items() if AT_HAND
        }

    def bodies(self, path):
        return [body for method, sent, body in self.requests if (method, sent) == ("POST", path)]

    def push(self, body, created_at=None):
        """Returns the job, and whether it is new."""
        return self._jobs.push(body, created_at)

    def fire(self, name, at=None):
        """Makes a cron entry's job, as the server would have at that Unix time."""
        with self._jobs.lock:
            return self.push(self._crons.fire(name, at or time.time()), at)[0]

    def prune(self):
        """The PostgreSQL server deletes completed jobs after 7 days, discarded ones after 30."""
        self._jobs.prune()

    def service_actions(self):
        with self._jobs.lock:
            if self.has_database:
                self._jobs.sweep()

    def respond(self, request):
        try:
            if self.token and request.headers.get("Authorization") != f"Bearer {self.token}":
                raise Refused(403, "invalid token")
            self.requests.append((request.method, request.path, request.body))
            return self._answer(request, self._checked(request))
        except Refused as refusal:
            return error_reply(refusal.status, str(refusal))
        except Exception as error:
            self.violations.append((request.path, repr(error)))
            return error_reply(400, repr(error))

    def _checked(self, request):
        raw, path = request.body, request.path
        if len(raw) > LARGEST_BODY:
            raise Refused(413 if self.flavour == "spec" else 400, "the body is too large")
        body = json.loads(raw) if raw else None
        if request.method == "POST" and path in self._validators:
            errors = self._validators[path].iter_errors(_within_schema(path, body))
            if found := [error.message for error in errors]:
                self.violations.append((path, found))
                raise Refused(400, str(found))
        if self.flavour == "postgres" and b"\\u0000" in raw.replace(b"\\\\", b""):
            raise Refused(500, "unsupported Unicode escape sequence")
        return body

    def _answer(self, request, body):
        if not self.has_database and (reply := without_database(self.flavour, request)):
            return reply
        self.service_actions()
        path = request.path.strip("/").split("/")
        # These take the lock themselves, so that the servers' races can happen.
        if request.method == "POST" and path in (["workers", "ack"], ["workers", "nack"]):
            return reply_with(200, self._jobs.end_attempt(path[1], body))
        if (request.method, path) == ("POST", ["jobs"]):
            job, created = self._jobs.push(body)
            with self._jobs.lock:
                return reply_with(201 if created else 200, {"job": _shown(job)})
        with self._jobs.lock:
            return reply_with(*self._route(request.method, path, request.query, body))

    def _route(self, method, path, query, body):
        jobs, crons = self._jobs, self._crons
        match method, path:
            case "GET", ["manifest"]:
                return 200, self.manifest
            case "GET", ["health"]:
                return 200, {"status": "ok"}
            case "POST", ["jobs", "batch"]:
                return 201, {"jobs": [_shown(job) for job in jobs.push_all(body["jobs"])]}
            case "GET", ["jobs", job_id]:
                return 200, {"job": _shown(jobs.get(job_id))}
            case "DELETE", ["jobs", job_id]:
                return 200, {"job": _shown(jobs.cancel(job_id))}
            case "POST", ["workers", "fetch"]:
                return 200, {"jobs": [_shown(job) for job in jobs.fetch(body)]}
            case "POST", ["workers", "heartbeat"]:
                return 200, {"state": "running", "jobs_extended": jobs.extend(body)}
            case "POST", ["dead-letter", job_id, "retry"]:
                return 200, {"job": _shown(jobs.revive(job_id))}
            case "GET", ["cron"]:
                return 200, crons.listing(query)
            case "POST", ["cron"]:
                return 201, crons.register(body)
            case "DELETE", ["cron", name]:
                return 200, crons.remove(name)
            case "POST", ["workflows"]:
                return 201, {"workflow": {"id": jobs.start_workflow(body), "state": "running"}}
        raise Refused(404, "not found")


def without_database(flavour, request):
    """A server's reply while its database is away, or None if the request needs no database."""
    match flavour, request.method, request.path.strip("/").split("/"):
        case _, "GET", ["manifest"]:
            return None
        case _, "GET", ["health"]:
            return reply_with(503, {"status": "degraded"})
        case "spec", _, _:
            return error_reply(503, "the backend is unavailable")
        case _, "POST", ["workers", "heartbeat"]:
            return reply_with(200, {"state": "active", "jobs_extended": []})
        case "redis", "POST", ["workers", "fetch"]:
            return reply_with(200, {"jobs": []})
        case (
            (_, "POST", ["workers", "nack"])
            | (_, "DELETE", ["cron", _])
            | ("postgres", "GET" | "DELETE", ["jobs", _])
            | ("postgres", "POST", ["workers", "ack"] | ["dead-letter", _, "retry"])
        ):
            return error_reply(404, "not found")
    return error_reply(500, "connection refused")


def _within_schema(path, body):
    def within(item):
        return {k: v for k, v in item.items() if k not in BEYOND_SCHEMA.get(path, ())}

    if path == "/jobs/batch":
        return body | {"jobs": [within(job) for job in body["jobs"]]}
    return within(body)


def _shown(job):
    return {name: value for name, value in job.items() if not name.startswith("_")}
