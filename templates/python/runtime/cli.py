"""The project's command line."""

import argparse
import difflib
import json
import logging
import sys
from collections.abc import Sequence

from .. import ex
from . import cron, status
from .client import insert
from .execution import run
from .policy import InvalidJob
from .project import JobType, Project
from .server import Record, ServerError
from .worker import Worker, limits


class _Refusal(Exception):
    """The command cannot run as it was given."""


def main(project: Project, argv: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(argv)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    # At INFO these log every request, with the server's address.
    for name in ("httpx", "ojs"):
        logging.getLogger(name).setLevel(logging.WARNING)
    try:
        return int(options.command(project, options))
    except ex.NotPorted as missing:
        print(f"error: not ported: {missing}", file=sys.stderr)
    except (_Refusal, InvalidJob, ServerError, ex.Raised) as error:
        print(f"error: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"python -m {__name__.rsplit('.', 2)[0]}",
        epilog="The server's address comes from OJS_URL, and its token from OJS_TOKEN. "
        "OJS_CALLS_ADDRESS and OJS_CALLS_TOKEN name the Elixir application that answers for ports.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("worker", help="run the jobs that are ready, until SIGTERM")
    command.add_argument(
        "--queue", action="append", default=[], help="serve only this queue, even if it is paused"
    )
    command.set_defaults(command=_worker)

    command = commands.add_parser("cron", help="register the schedules whose jobs are ready")
    command.add_argument(
        "--remove",
        action="append",
        default=[],
        metavar="NAME",
        help="delete a schedule that was handed over and has left the crontab",
    )
    command.set_defaults(command=_cron)

    command = commands.add_parser("enqueue", help="enqueue one job with its policy")
    _add_job_arguments(command)
    command.add_argument("--delay", type=int, metavar="SECONDS", help="run it this much later")
    command.set_defaults(command=_enqueue)

    command = commands.add_parser("run", help="run one handler here, with no server")
    _add_job_arguments(command)
    command.add_argument("--attempt", type=int, default=1, metavar="N", help="1 is the first")
    command.add_argument(
        "--compare", action="store_true", help="also ask Elixir for each written read-only port"
    )
    command.set_defaults(command=_run)

    command = commands.add_parser("status", help="show what each job type still waits for")
    command.add_argument("--format", choices=("text", "json"), default="text")
    command.set_defaults(command=_status)
    return parser


def _add_job_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("type", metavar="TYPE")
    command.add_argument("args", metavar="JSON", nargs="?", default="{}", help="the job's args")
    command.add_argument(
        "--instance", metavar="NAME", help="the Oban instance, if there are several"
    )


def _job(project: Project, options: argparse.Namespace) -> tuple[JobType, Record]:
    if not project.knows(options.type):
        names = [job_type.policy.type for job_type in project.job_types]
        close = difflib.get_close_matches(options.type, names, n=1)
        hint = f"did you mean {close[0]}?" if close else "`status` lists them"
        raise _Refusal(f"there is no job type {options.type}; {hint}")
    instances = [instance.name for instance in project.tables.instances]
    if options.instance not in (None, *instances):
        raise _Refusal(f"there is no instance {options.instance}, only {', '.join(instances)}")
    try:
        args = ex.from_json(options.args.encode(errors="surrogateescape"))
    except ex.Raised:
        args = None
    if not isinstance(args, dict):
        raise _Refusal("""the args must be a JSON object, such as '{"id": 1}'""")
    return project.job_type(options.type), args


def _worker(project: Project, options: argparse.Namespace) -> int:
    queues = limits(project, options.queue)
    if not queues:
        raise _Refusal("Oban's config starts no queue; name one with --queue")
    Worker(project).serve(queues)
    return 0


def _cron(project: Project, options: argparse.Namespace) -> int:
    report = cron.register(project, options.remove)
    for name, result in sorted(report.items()):
        print(f"{name}: {result}")
    return any(result.startswith(cron.FAULTS) for result in report.values())


def _enqueue(project: Project, options: argparse.Namespace) -> int:
    job_type, args = _job(project, options)
    job = insert(job_type.policy.new(args, delay=options.delay, instance=options.instance))
    print(json.dumps({"id": job.id, "conflict": job.conflict}))
    return 0


def _run(project: Project, options: argparse.Namespace) -> int:
    if options.attempt < 1:
        raise _Refusal("--attempt starts at 1")
    job_type, args = _job(project, options)
    if options.compare and not job_type.calls:
        raise _Refusal("--compare needs OJS_CALLS_ADDRESS and OJS_CALLS_TOKEN, and a port")
    compared: list[Record] | None = [] if options.compare else None
    outcome = run(job_type, args, options.attempt, options.instance, compared)
    for call in compared or ():
        for remark in call.get("differences") or [call.get("skipped", "the same")]:
            print(f"{call['port']} with {call['args']}: {remark}")
    if outcome.kind == "failed" and outcome.cause:
        logging.getLogger(__name__).error("the handler crashed", exc_info=outcome.cause)
    line: Record = {"outcome": outcome.kind}
    if outcome.result is not ex.MISSING:
        line["result"] = outcome.result
    if outcome.kind == "snoozed":
        line["seconds"] = outcome.seconds
    if outcome.reason:
        line["reason"] = outcome.reason
    if compared is not None:
        line["compared"] = compared
    if outcome.enqueued:
        line["enqueued"] = [
            {
                name: job.record[name]
                for name in ("type", "args", "meta", "options")
                if name in job.record
            }
            for job in outcome.enqueued
        ]
    # A handler's own output may not have ended its line.
    print(f"\n{json.dumps(line)}")
    return 0


def _status(project: Project, options: argparse.Namespace) -> int:
    found = status.report(project)
    print(json.dumps(found) if options.format == "json" else "\n".join(status.lines(found)))
    return 0
