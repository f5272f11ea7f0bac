"""Takes the place of a generated project's transport where the SDK cannot be installed."""

import json
import os
import signal
import threading
import time
import urllib.error
import urllib.request
from contextlib import suppress
from http.client import HTTPException

from .encoding import encode
from .server import ServerError


def _exchange(request):
    try:
        with urllib.request.urlopen(request, timeout=20) as reply:
            return json.load(reply) | {"status": reply.status}
    except urllib.error.HTTPError as error:
        wait = int(error.headers.get("Retry-After", 0))
        raise ServerError(f"{error.code}: {error.read().decode()}", error.code, wait) from None


class Transport:
    def __init__(self, url, token):
        self.worker_id = f"plain-{os.getpid()}"
        self.running = {}  # each job, by its thread
        self.held = set()
        self.extending = threading.Lock()
        self.url = url
        self.headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}

    def send(self, method, path, body=None):
        request = urllib.request.Request(
            f"{self.url}/ojs{path}", body and encode(body), self.headers, method=method
        )
        try:
            return _exchange(request)
        except (OSError, HTTPException) as error:
            connected = not isinstance(getattr(error, "reason", None), ConnectionRefusedError)
            raise ServerError(f"cannot reach the OJS server: {error}", 0, 0, connected) from None

    def manifest(self):
        return self.send("GET", "/manifest")

    def health(self):
        self.send("GET", "/v1/health")

    def push(self, body):
        reply = self.send("POST", "/v1/jobs", body)
        return reply["job"], reply["status"] == 201

    def push_batch(self, bodies):
        return self.send("POST", "/v1/jobs/batch", {"jobs": bodies})["jobs"]

    def job(self, job_id):
        return self.send("GET", f"/v1/jobs/{job_id}")["job"]

    def cancel(self, job_id):
        self.send("DELETE", f"/v1/jobs/{job_id}")

    def ack(self, job_id, result):
        stored = {} if result is None else {"result": result}
        self.send("POST", "/v1/workers/ack", {"job_id": job_id, **stored})

    def nack(self, job_id, error, requeue=False):
        flags = {"requeue": True} if requeue else {}
        self.send("POST", "/v1/workers/nack", {"job_id": job_id, "error": error, **flags})

    def hold(self, _queue, job_ids, seconds):
        with self.extending:
            self.held |= {
                thread for thread, job in self.running.copy().items() if job["id"] in job_ids
            }
            return self.extend(job_ids, seconds)

    def extend(self, job_ids, seconds):
        lease = {"active_jobs": list(job_ids), "visibility_timeout_ms": int(seconds * 1000)}
        return self.send("POST", "/v1/workers/heartbeat", {"worker_id": self.worker_id, **lease})

    def crons(self, query):
        return self.send("GET", f"/v1/cron?{query}")

    def register_cron(self, body):
        self.send("POST", "/v1/cron", body)

    def unregister_cron(self, name):
        self.send("DELETE", f"/v1/cron/{name}")

    def create_workflow(self, body):
        self.send("POST", "/v1/workflows", body)

    def serve(self, queues, process, stopping):
        signalled = []
        signal.signal(signal.SIGTERM, lambda *_: signalled.append(True))
        threading.Thread(target=self.beat, args=[queues], daemon=True).start()
        fetchers = [
            threading.Thread(target=self.drain, args=[name, served, process, stopping])
            for name, served in queues.items()
        ]
        for fetcher in fetchers:
            fetcher.start()
        while not signalled:
            time.sleep(0.01)
        stopping.set()
        for thread in fetchers:
            thread.join()
        for thread in self.running.copy():
            thread.join()

    def drain(self, queue, served, process, stopping):
        def run(record):
            process(record)
            del self.running[threading.current_thread()]

        lease = {"worker_id": self.worker_id, "visibility_timeout_ms": served.lease_seconds * 1000}
        pause = 0
        while not stopping.wait(pause):
            count = served.limit - len(self.jobs_of(queue))
            pause = 0.003 if not count else 0.25 if queue.startswith("oban2ojs-") else 0.03
            try:
                body = {"queues": [queue], "count": count, **lease}
                for record in (
                    count and self.send("POST", "/v1/workers/fetch", body)["jobs"]
                ) or []:
                    thread = threading.Thread(target=run, args=[record])
                    self.running[thread], pause = record, 0
                    thread.start()
            except ServerError as error:
                pause = max(pause, error.retry_after)

    def jobs_of(self, queue):
        return {thread: job for thread, job in self.running.copy().items() if job["queue"] == queue}

    def beat(self, queues):
        while not time.sleep(5):
            for queue, served in queues.items():
                with self.extending, suppress(ServerError):
                    jobs = self.jobs_of(queue)
                    if ids := {job["id"] for t, job in jobs.items() if t not in self.held}:
                        self.extend(ids, served.lease_seconds)
