"""Results go to stdout, and status and progress to stderr."""

import itertools
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 1.0


def colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def result(text: str) -> None:
    sys.stdout.write(text if text.endswith("\n") else text + "\n")


def status(line: str) -> None:
    print(line, file=sys.stderr)


@contextmanager
def progress(activity: str) -> Iterator[None]:
    """Shows on a terminal that work is going on, once it has taken more than a second."""
    if not sys.stderr.isatty():
        yield
        return
    done = threading.Event()
    ticker = threading.Thread(target=_tick, args=(activity, done), daemon=True)
    ticker.start()
    try:
        yield
    finally:
        done.set()
        ticker.join()


def _tick(activity: str, done: threading.Event) -> None:
    line = ""
    for seconds in itertools.count(1):
        if done.wait(_QUIET_SECONDS):
            break
        line = f"{activity}... {seconds} s"
        print(f"\r{line}", end="", file=sys.stderr, flush=True)
    if line:
        print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
