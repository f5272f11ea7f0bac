"""Runs many jobs on three workers through random faults, and counts the lost and doubled ones.

    OJS_URL=... python -m tests.scenarios.chaos [--language go] [--seed N] [--jobs N]

The workers have default settings, so a job whose fetch reply is lost waits five minutes for its
lease to end, and a run takes about a quarter of an hour. The seed fixes the jobs, the outages and
the series of faults, but not which request meets which fault. With OJS_STOP_DATABASE and
OJS_START_DATABASE, one outage is of the real database.
"""

import argparse
import json
import os
import random
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from tests.scenarios.applications import Applications
from tests.scenarios.banks import charge
from tests.scenarios.harness import FINISHED, keyword
from tests.scenarios.proxy import AtRandom, database_away, hang_up, lose_reply, refuse
from tests.scenarios.stages import Stage
from tests.support.projects import write_app

WORKERS = 3
JOBS_A_SECOND = 40
# Three leases, since the same job can be lost in one fetch after another.
STALLED_SECONDS = 1000
# Longer than any job is scheduled for, so that a stray copy shows itself.
QUIET_SECONDS = 4
_KINDS = ["plain"] * 4 + ["only-attempt", "error", "scheduled", "snooze"]
_DIAMOND = {"a": "", "b": "a", "c": "a", "d": "bc"}


@dataclass(frozen=True)
class Tally:
    jobs: int
    lost: list
    doubled: list
    unended: list  # ids that the server still has work for
    faults: Counter

    @property
    def is_clean(self):
        return not (self.lost or self.doubled or self.unended)

    def __str__(self):
        wrong = {"lost": self.lost, "doubled": self.doubled, "never ended": self.unended}
        counts = ", ".join(f"{len(found)} {name}" for name, found in wrong.items())
        faults = ", ".join(f"{name}: {count}" for name, count in sorted(self.faults.items()))
        named = [f"{name}: {' '.join(found[:20])}" for name, found in wrong.items() if found]
        return "\n".join([f"{self.jobs} jobs, {counts}", f"faults: {faults}", *named])


def orders(chance, count):
    """What to ask of the teller, four jobs at a time. Each key is to be done exactly once."""

    def some(key, kinds=_KINDS, **options):
        args = {"sleep": chance.randrange(600)}
        kind = chance.choice(kinds)
        args |= {"script": [kind]} if kind in ("error", "snooze") else {}
        options |= {"max_attempts": 1} if kind == "only-attempt" else {}
        options |= {"schedule_in": 2} if kind == "scheduled" else {}
        return charge(f"{key}-{kind}", args, **options)

    for first in range(0, count, 4):
        way = chance.choice(
            ["insert_each"] * 4 + ["insert_all"] * 3 + ["unique"] * 2 + ["workflow"]
        )
        keys = [f"{n}-{way}" for n in range(first, min(first + 4, count))]
        if way == "unique":
            # Two producers race for each key.
            jobs = [some(key, unique=keyword(period=86_400)) for key in keys]
            yield from ({"insert_each": jobs}, {"insert_each": jobs[::-1]})
        elif way == "workflow":
            # A step that snoozes gets its attempt back, so that script would never end.
            steps = {name: some(k, _KINDS[:-1]) for name, k in zip(_DIAMOND, keys, strict=False)}
            for name, step in steps.items():
                step["deps"] = [steps[dep]["args"]["key"] for dep in _DIAMOND[name]]
            yield {way: list(steps.values())}
        else:
            yield {way: [some(key) for key in keys]}


class Storm:
    """Plays the orders and the faults on a bank. `hurry` ends the leases of lost fetches."""

    def __init__(self, bank, seed, hurry=False):
        self._bank, self._seed, self._hurry = bank, seed, hurry
        self._chance = random.Random(seed)
        self._ended = set()
        self._hurried = {}  # by id and `started_at`, when a lost fetch's lease was ended

    def play(self, jobs, share, longest_outage, stops_database=False, patience=STALLED_SECONDS):
        bank, asked = self._bank, list(orders(self._chance, jobs))
        keys = {job["args"]["key"] for order in asked for some in order.values() for job in some}
        outages = self._outages(longest_outage, stops_database)
        # Spread out, so that each finds the workers busy.
        gap = len(asked) // (len(outages) + 1)
        before = {gap * n + self._chance.randrange(gap // 2): o for n, o in enumerate(outages, 1)}
        at_random, lasted = AtRandom(self._seed, share), Counter()
        bank.start(count=WORKERS)
        with self._spoiling(at_random):
            for number, order in enumerate(asked):
                bank.put("teller", {"key": "teller", **order}, priority=1)
                if number in before:
                    name, outage, seconds = before[number]
                    with outage:
                        time.sleep(seconds)
                    lasted[f"seconds of {name}"] = seconds
                time.sleep(jobs / len(asked) / JOBS_A_SECOND)
            self._await_calm(keys, patience)
        assert all(worker.process.poll() is None for worker in bank.workers), "a worker has died"
        return self._tally(keys, at_random.made + lasted)

    def _outages(self, longest, stops_database):
        """One of each kind, with its name and seconds. One of them is the longest allowed."""
        bank = self._bank
        faults = {"no answer": hang_up, "502": refuse(502), "lost replies": lose_reply()}
        faults["no database"] = database_away(bank.backend or "spec")
        kinds = [(name, self._spoiling(fault)) for name, fault in faults.items()]
        if stops_database:
            kinds.append(("a stopped database", bank.database_stopped()))
        seconds = [longest, *(round(self._chance.uniform(0.1, 1) * longest, 1) for _ in kinds[1:])]
        self._chance.shuffle(kinds)
        self._chance.shuffle(seconds)
        return [(*kind, length) for kind, length in zip(kinds, seconds, strict=True)]

    def _spoiling(self, fault):
        def hurried(request, forward):
            def fetch():
                replies.append(forward())
                return replies[0]

            replies = []
            answer = fault(request, fetch if request.path == "/workers/fetch" else forward)
            for lost in (reply for reply in replies if reply is not answer):
                self._end_leases(json.loads(lost.body)["jobs"] or ())
            return answer

        return self._bank.proxy.during(hurried if self._hurry else fault)

    def _end_leases(self, jobs):
        self._bank.end_leases(*(job["id"] for job in jobs))
        self._hurried |= {(job["id"], job["started_at"]): time.monotonic() for job in jobs}

    def _end_renewed_leases(self):
        """A worker that is still reporting a job's failure renews the lease of its next attempt."""
        for (job_id, started_at), hurried_at in self._hurried.copy().items():
            if time.monotonic() - hurried_at > QUIET_SECONDS:
                del self._hurried[job_id, started_at]
                job = self._bank.job(job_id)
                if (job["state"], job.get("started_at")) == ("active", started_at):
                    self._end_leases([job])

    def _await_calm(self, keys, patience):
        """Until every job is done and nothing that could repeat one is left, or nothing moves."""
        most, moved_at = 0, time.monotonic()
        while (still := time.monotonic() - moved_at) < patience:
            self._end_renewed_leases()
            done = self._done().keys() & keys
            if not self._unended() and done == keys and still > QUIET_SECONDS:
                return
            if len(done) > most:
                most, moved_at = len(done), time.monotonic()
            time.sleep(min(patience / 60, 5))

    def _unended(self):
        unknown = set(self._bank.fetched()) - self._ended
        self._ended |= {one for one in unknown if self._bank.job(one)["state"] in FINISHED}
        return sorted(unknown - self._ended)

    def _done(self):
        return Counter(item["key"] for item in self._bank.printed() if item["event"] == "done")

    def _tally(self, keys, faults):
        done = self._done()
        starts = [item for item in self._bank.printed() if item["event"] == "start"]
        attempts = Counter((item["key"], item["attempt"]) for item in starts if item["key"] in keys)
        doubled = {key for key in keys if done[key] > 1}
        doubled |= {key for (key, _), count in attempts.items() if count > 1}
        return Tally(
            len(keys), sorted(keys - done.keys()), sorted(doubled), self._unended(), faults
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--language", choices=("python", "go"), default="python")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=5000, help="100 or more")
    parser.add_argument("--share", type=float, default=0.03, help="of requests that meet a fault")
    parser.add_argument("--longest-outage", type=float, default=60, metavar="SECONDS")
    parser.add_argument("--double", choices=("redis", "postgres", "spec"), help="not OJS_URL")
    parser.add_argument("--hurry", action="store_true", help="end the leases of lost fetches")
    parser.add_argument("--logs", type=Path, help="a folder for what the workers print")
    options = parser.parse_args()
    if not (options.double or os.environ.get("OJS_URL")):
        parser.error("set OJS_URL, or give --double")
    if options.jobs < 100:
        parser.error("--jobs must be 100 or more")

    sdk = options.language == "python" and find_spec("ojs") is not None
    with tempfile.TemporaryDirectory() as scratch:
        stage = Stage(options.language, options.double or "live", sdk, Applications(scratch))
        with stage.bank() as bank:
            began = time.monotonic()
            storm = Storm(bank, options.seed, options.hurry)
            can_stop = "OJS_STOP_DATABASE" in os.environ
            tally = storm.play(options.jobs, options.share, options.longest_outage, can_stop)
            if options.logs:
                write_app(options.logs, {f"{w.process.pid}.log": w.output for w in bank.workers})
            where = f"{options.language}{' with its SDK' * sdk} on {bank.backend}"
            print(f"{where}, seed {options.seed}, {time.monotonic() - began:.0f} s: {tally}")
    return not tally.is_clean


if __name__ == "__main__":
    sys.exit(main())
