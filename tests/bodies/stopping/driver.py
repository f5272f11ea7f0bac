"""Runs each kind of job, and says whether its threads end once it has timed out."""

import sys
import threading
import time

from jobs import runtime
from jobs.registry import PROJECT

for kind in sys.argv[1:]:
    before = threading.active_count()
    outcome = runtime.run(PROJECT.job_types[1], {"kind": kind, "n": 10**12})
    deadline = time.monotonic() + 5
    while threading.active_count() > before and time.monotonic() < deadline:
        time.sleep(0.01)
    print(kind, "still runs" if threading.active_count() > before else outcome.error_type)
