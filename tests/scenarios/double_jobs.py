"""The double's jobs and workflows."""

import heapq
import itertools
import json
import re
import threading
import time
import uuid
from collections import defaultdict
from datetime import UTC, datetime

UNFINISHED = ("scheduled", "available", "pending", "active", "retryable")
LARGEST_META = 65_536
_UUID7 = r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"


class Refused(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


def stamp(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def seconds_of(duration):
    if not (found := re.fullmatch(r"PT([1-9]\d*)S", duration)):
        raise Refused(400, f"invalid duration {duration}")
    return int(found[1])


def new_id():
    milliseconds, rest = divmod(time.time_ns(), 1_000_000)
    return str(uuid.UUID(f"{milliseconds:012x}7{rest // 245:03x}{uuid.uuid4().hex[16:]}"))


def keeping(job, *options):
    """What is left of a job that a server makes from a step, a callback or a cron entry."""
    kept = {name: value for name, value in job.get("options", {}).items() if name in options}
    return {"type": job["type"], "args": job["args"], "options": kept}


class Jobs:
    """A job is the record that a server shows, plus fields of the double's that start with `_`."""

    def __init__(self, flavour):
        self.flavour = flavour
        self.by_id, self.workflows = {}, {}
        self.lock = threading.RLock()
        self._keys = {}
        # Heaps, whose items end in a turn and an id. Only the item with a job's `_turn` counts.
        self._timers, self._queues = [], defaultdict(list)
        self._turns = itertools.count()

    def get(self, job_id, states=None):
        if job_id not in self.by_id:
            raise Refused(404, "not found")
        job = self.by_id[job_id]
        if states and job["state"] not in states:
            raise Refused(409, f"the job is {job['state']}")
        return job

    def push(self, body, created_at=None):
        now, options = time.time(), body.get("options", {})
        due = options.get("delay_until") and datetime.fromisoformat(options["delay_until"])
        is_early = due and due.timestamp() > now
        retry = options.get("retry", {"max_attempts": 3, "initial_interval": "PT1S"})
        job = {
            "id": body.get("id") or new_id(),
            "type": body["type"],
            "args": body["args"],
            "queue": options.get("queue", "default"),
            "attempt": 0,
            "max_attempts": retry["max_attempts"],
            "created_at": stamp(created_at or now),
            "_retry": retry,
        }
        job |= {name: options[name] for name in ("priority", "tags") if name in options}
        job |= {"meta": body["meta"]} if "meta" in body else {}
        if due and (is_early or self.flavour != "postgres"):
            job["scheduled_at"] = options["delay_until"]
        seconds_of(retry["initial_interval"])
        self._check_form(body)
        with self.lock:
            if "unique" in options and (holder := self._holder(job, options["unique"])):
                return holder, False
            self._check_new(body)
            if "unique" in options:
                self._take_key(job, options["unique"])
        if "unique" in options and self.flavour == "redis":
            # It takes the key first, and a key counts as free until its job is stored.
            time.sleep(0.002)
        with self.lock:
            # The Redis server writes a repeated id over its job, whose other fields stay.
            job = self.by_id[job["id"]] = self.by_id.get(job["id"], {}) | job
            if is_early:
                self._time(job, "scheduled", due.timestamp())
            else:
                self._offer(job)
            job["enqueued_at"] = job["created_at"]
        return job, True

    def push_all(self, bodies):
        for body in bodies:
            self._check_form(body)
            self._check_new(body)
        if self.flavour == "postgres":
            ignored = ("delay_until", "unique")
            for body in bodies:
                body["options"] = {k: v for k, v in body["options"].items() if k not in ignored}
        return [self.push(body)[0] for body in bodies]

    def _check_form(self, body):
        if "id" in body and not re.fullmatch(_UUID7, body["id"]):
            raise Refused(400, "the id is not a UUIDv7")
        if self.flavour == "spec":
            meta = json.dumps(body.get("meta"), ensure_ascii=False, separators=(",", ":"))
            if len(meta.encode()) > LARGEST_META:
                raise Refused(413, "MetadataTooLarge")

    def _check_new(self, body):
        if body.get("id") in self.by_id and self.flavour in ("postgres", "spec"):
            raise Refused(500 if self.flavour == "postgres" else 409, "the id is taken")

    def _holder(self, job, unique):
        claims = self._keys.get(_key(job, unique), [])
        if self.flavour != "postgres":
            claims = [claim for claim in claims[-1:] if claim[1] > time.time()]
        earlier = [self.by_id[job_id] for job_id, _ in claims if job_id in self.by_id]
        for holder in earlier:
            if holder["state"] in unique.get("states", UNFINISHED):
                return holder
        if self.flavour == "postgres" and any(held["state"] in UNFINISHED for held in earlier):
            raise Refused(500, "duplicate key value violates unique constraint")
        return None

    def _take_key(self, job, unique):
        expiry = time.time() + seconds_of(unique.get("period", "PT3600S"))
        self._keys.setdefault(_key(job, unique), []).append((job["id"], expiry))

    def _time(self, job, state, due):
        job |= {"state": state, "_due": due, "_turn": next(self._turns)}
        heapq.heappush(self._timers, (due, job["_turn"], job["id"]))

    def _offer(self, job):
        job |= {"state": "available", "enqueued_at": stamp(time.time()), "_turn": next(self._turns)}
        # On the PostgreSQL server a job that comes back keeps its place, ahead of younger ones.
        place = job["id"] if self.flavour == "postgres" else job["_turn"]
        item = (-job.get("priority", 0), place, job["_turn"], job["id"])
        heapq.heappush(self._queues[job["queue"]], item)

    def _pop(self, heap):
        *_, turn, job_id = heapq.heappop(heap)
        job = self.by_id.get(job_id)
        return job if job and job["_turn"] == turn and job["state"] in UNFINISHED else None

    def sweep(self):
        """Offers the jobs whose schedule, backoff or lease has run out."""
        while self._timers and self._timers[0][0] <= time.time():
            if (job := self._pop(self._timers)) and job["state"] == "active":
                self._end_lease(job)
            elif job:
                self._offer(job)

    def _end_lease(self, job):
        del job["started_at"]
        if self.flavour == "spec":
            self._record(job, {"type": "visibility_timeout", "message": "the lease ran out"})
            if job["attempt"] >= job["max_attempts"]:
                self._discard(job)
                self._advance(job)
                return
        self._offer(job)

    def fetch(self, body):
        claimed, lease = [], body.get("visibility_timeout_ms", 30_000) / 1000
        for queue in map(self._queues.__getitem__, body["queues"]):
            while queue and len(claimed) < body.get("count", 1):
                if job := self._pop(queue):
                    self._time(job, "active", time.time() + lease)
                    job["started_at"] = stamp(time.time())
                    job["attempt"] = _failures(job) + (self.flavour == "spec")
                    job["_fetches"] = job.get("_fetches", 0) + 1
                    claimed.append(job)
        return claimed

    def extend(self, body):
        """Any client can set any active job's lease."""
        named = (self.by_id.get(job_id) for job_id in body.get("active_jobs", ()))
        active = [job for job in named if job and job["state"] == "active"]
        for job in active:
            self._time(job, "active", time.time() + body.get("visibility_timeout_ms", 30_000) / 1e3)
        return [job["id"] for job in active]

    def cancel(self, job_id):
        job = self.get(job_id, UNFINISHED)
        job |= {"state": "cancelled", "cancelled_at": stamp(time.time())}
        return job

    def end_attempt(self, verb, body):
        with self.lock:
            job = self.get(body["job_id"], ["active"])
            if verb == "ack":
                job |= {"state": "completed", "completed_at": stamp(time.time())}
                job |= {"result": body["result"]} if "result" in body else {}
                job.pop("error", None)
            elif body.get("requeue") and self.flavour != "spec":
                del job["started_at"]
                self._offer(job)
            else:
                self._fail(job, body["error"])
            state = job["state"]
        if state not in UNFINISHED:
            self._advance(job)
        return {"job_id": job["id"], "state": state}

    def _record(self, job, error):
        job["error"] = error | {"attempt": job["attempt"]}
        job["errors"] = [*job.get("errors", ()), job["error"]]
        job["attempt"] = _failures(job)

    def _discard(self, job):
        job |= {"state": "discarded", "completed_at": stamp(time.time())}

    def _fail(self, job, error):
        if self.flavour != "spec":
            kept = {k: v for k, v in error.items() if k in ("message", "retryable", "details")}
            error = kept | {"type": error.get("type") or error.get("code")}
        self._record(job, error)
        if self.flavour == "postgres":
            del job["started_at"]
        if job["attempt"] >= job["max_attempts"] or error.get("retryable") is False:
            self._discard(job)
            return
        retry = job["_retry"]
        wait = seconds_of(retry["initial_interval"])
        wait *= retry.get("backoff_coefficient", 2) ** (job["attempt"] - 1)
        wait = min(wait, seconds_of(retry.get("max_interval", "PT300S")))
        self._time(job, "retryable", time.time() + wait)
        job["retry_delay_ms"] = int(wait * 1000)
        job |= {"scheduled_at": stamp(job["_due"])} if self.flavour == "postgres" else {}

    def revive(self, job_id):
        """What an operator's retry does to a job in the dead-letter list."""
        job = self.get(job_id)
        is_kept = self.flavour == "postgres" or job["_retry"].get("on_exhaustion") == "dead_letter"
        if job["state"] != "discarded" or not is_kept:
            raise Refused(404, "not found")
        # ojs-dead-letter.md keeps the errors, and the servers do not.
        if self.flavour == "spec":
            job["_forgiven"] = len(job["errors"])
        else:
            del job["errors"]
        for name in ("error", "completed_at", "retry_delay_ms"):
            job.pop(name, None)
        job["attempt"] = 0
        self._offer(job)
        return job

    def prune(self):
        with self.lock:
            for job in list(self.by_id.values()):
                if job["state"] in ("completed", "discarded"):
                    del self.by_id[job["id"]]

    def start_workflow(self, body):
        workflow = body | {"id": new_id(), "state": "running", "ended": 0, "failed": False}
        self.workflows[workflow["id"]] = workflow
        for step in body["steps"][:1] if body["type"] == "chain" else body["jobs"]:
            self._push_step(step, workflow)
        return workflow["id"]

    def _push_step(self, step, workflow):
        job, _ = self.push(keeping(step, "queue", "retry"))
        job["_workflow"] = workflow["id"]

    def _advance(self, step):
        if not (workflow := self.workflows.get(step.get("_workflow"))):
            return
        ended = workflow["ended"] + 1
        if self.flavour == "postgres":
            # It counts outside any transaction, so steps that end together are counted once.
            time.sleep(0.01)
        with self.lock:
            workflow["ended"] = ended if self.flavour == "postgres" else workflow["ended"] + 1
            workflow["failed"] |= step["state"] != "completed"
            is_chain = workflow["type"] == "chain"
            steps = workflow["steps" if is_chain else "jobs"]
            if workflow["ended"] < len(steps) and not (is_chain and workflow["failed"]):
                if is_chain:
                    self._push_step(steps[workflow["ended"]], workflow)
                return
            workflow["state"] = "failed" if workflow["failed"] else "completed"
            for moment in ("on_complete", "on_failure" if workflow["failed"] else "on_success"):
                if callback := workflow.get("callbacks", {}).get(moment):
                    self.push(keeping(callback, "queue"))


def _key(job, unique):
    """Like the servers, it compares args as they were written and knows nothing of meta."""
    return json.dumps([job.get(name) for name in sorted(unique["keys"]) if name != "meta"])


def _failures(job):
    return len(job.get("errors", ())) - job.get("_forgiven", 0)
