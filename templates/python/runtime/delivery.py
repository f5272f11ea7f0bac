"""Storing a job once, and reading it back, whatever happens to requests and replies.

Servers do not absorb a repeated id: Redis runs the job again. So each job is sent under an id of
our own, and after a doubtful reply the server is asked for it before it is sent again.
"""

import threading
from contextlib import nullcontext
from functools import partial

from . import wire
from .encoding import CENTURY, encode
from .ids import new_id
from .patience import ONCE_SEEN, SURELY, if_there, patiently
from .server import Record, ServerError, server

# The specification's limit. The Redis and PostgreSQL servers have none.
_LARGEST_META = 65_536
_IN_FLIGHT_SECONDS = 2
# The PostgreSQL server needs two of its 20 connections for a unique job, and locks up if
# enough of them arrive at once.
_turns = [threading.Lock() for _ in range(4)]


def push(body: Record, may_be_there: bool = False) -> tuple[Record, bool]:
    """Returns the new job and True, or the holder of its unique key and False."""
    body = {"id": new_id(), **body}

    def attempt() -> tuple[Record, bool]:
        nonlocal may_be_there
        if may_be_there and (record := find(body["id"])):
            return record, True
        try:
            with _turn(body) if "unique" in body["options"] else nullcontext():
                record, created = server().push(body)
        except ServerError as error:
            may_be_there |= _may_land(error)
            if error.status == 409 and (known := find(body["id"])):
                return known, True
            raise
        return record, created or record["id"] == body["id"]

    try:
        record, created = patiently(attempt)
    except ServerError as error:
        if error.status in (400, 413, 422) and has_large_meta(body):
            note, _ = push(wire.note([body["meta"]], {}, CENTURY))
            return push(body | {"meta": {wire.OURS: {"meta_in": note["id"]}}})
        raise _undecided(error) if may_be_there else error from None
    return whole(record), created


def push_all(bodies: list[Record], may_be_there: bool = False) -> list[Record]:
    """Stores jobs in one request. They have ids, and neither a schedule nor uniqueness."""
    records: list[Record] = []

    def attempt() -> None:
        nonlocal may_be_there
        # A server stores a batch whole, or in order up to a failure.
        while may_be_there and len(records) < len(bodies):
            if not (record := find(bodies[len(records)]["id"])):
                break
            records.append(record)
        try:
            if rest := bodies[len(records) :]:
                records.extend(server().push_batch(rest))
        except ServerError as error:
            may_be_there |= _may_land(error)
            raise

    try:
        patiently(attempt)
    except ServerError as error:
        raise _undecided(error) if may_be_there else error from None
    return records


def has_large_meta(body: Record) -> bool:
    return len(encode(body.get("meta"))) > _LARGEST_META


def find(job_id: str, missing: float = SURELY) -> Record | None:
    """Being sure that a job is missing takes a fifth of a second."""
    record = if_there(partial(server().job, job_id), missing)
    return record and whole(record)


def whole(record: Record) -> Record:
    """A job with its meta, if that was too large for the server and is kept in a note."""
    if note_id := wire.carried(record).get("meta_in"):
        return record | {"meta": patiently(partial(server().job, note_id))["args"][0]}
    return record


def still_claimed(job_id: str, started_at: str | None) -> Record | None:
    """The job, if nothing has happened to it since the fetch that started it then."""
    record = find(job_id, ONCE_SEEN)
    is_same = record and (record["state"], record.get("started_at")) == ("active", started_at)
    return record if is_same else None


def cancel_if_unfinished(job_id: str) -> None:
    """For a job that was seen on the server."""
    try:
        patiently(partial(server().cancel, job_id))
    except ServerError as error:
        if error.status != 409:
            raise


def _may_land(error: ServerError) -> bool:
    # A gateway that has given up may have left the request on its way.
    if error.status == 504:
        error.retry_after = max(error.retry_after, _IN_FLIGHT_SECONDS)
    return error.may_have_landed


def _turn(body: Record) -> threading.Lock:
    return _turns[hash(encode(body["args"])) % len(_turns)]


def _undecided(error: ServerError) -> ServerError:
    return ServerError(f"{error}; the server may have stored the job", error.status)
