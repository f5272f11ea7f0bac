"""Runs a job of the generated project for each line of its input, as `run` does."""

import json
import sys
import traceback
from dataclasses import replace

from jobs.ex.errors import Exited, Thrown, caught
from jobs.ex.guards import is_atom
from jobs.ex.messages import message
from jobs.ex.order import entries
from jobs.ex.values import Atom, atom_name, raw
from jobs.registry import PROJECT
from jobs.runtime.execution import run


def term(value):
    if is_atom(value):
        return {"atom": atom_name(value)}
    match value:
        case int():
            return {"integer": str(value)}
        case float():
            return {"float": repr(value)}
        case str() | bytes():
            return {"binary": raw(value).hex()}
        case list():
            return [term(item) for item in value]
        case tuple():
            return {"tuple": [term(item) for item in value]}
        case dict():
            return {"map": [[term(key), term(item)] for key, item in entries(value)]}
    return {"other": "Function" if callable(value) else repr(value)}


def job(record):
    options = record["options"]
    return {
        "type": record["type"],
        "args": record["args"][0],
        "meta": record.get("meta"),
        "queue": options["queue"],
        "at": options.get("delay_until"),
    }


def perform(job_type, args, attempt):
    returned = []

    def watched(running):
        returned.append(job_type.perform(running))
        return returned[0]

    watched.__dict__.update(job_type.perform.__dict__)
    watching = replace(job_type, perform=watched)
    if calls := job_type.calls:
        # The way into Elixir holds the job type as it was registered.
        watching = replace(watching, calls=type(calls)(watching))
    outcome = run(watching, args, attempt)
    reply = {"jobs": [job(each.record) for each in outcome.enqueued]}
    if outcome.cause is None and returned:
        return reply | {"returned": term(returned[0])}
    reply["trace"] = "".join(traceback.format_exception(outcome.cause)) if outcome.cause else ""
    if outcome.kind == "not_ported":
        return reply | {"stopped": f"not ported: {outcome.reason.removeprefix('not ported: ')}"}
    if not isinstance(outcome.cause, Exception | Thrown | Exited):
        return reply | {"stopped": outcome.reason}
    kind, value = caught(outcome.cause)
    text = message(value) if kind is Atom.error else ""
    return reply | {"kind": atom_name(kind), "raised": term(value), "message": text}


def send(reply):
    print(f"\n\x1ereply {json.dumps(reply)}", flush=True)


send({})
for line in sys.stdin:
    request = json.loads(line)
    send(perform(PROJECT.job_type(request["type"]), request["args"], request["attempt"]))
