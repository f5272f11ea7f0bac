"""Has the running Elixir application answer for what is not written yet."""

import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial

from ... import ex
from ...ex import Term, foreign
from ...ex.gate import current_run
from ..job import Job
from ..outcome import Outcome, of_crash
from ..project import JobType, Needs, Standing
from ..scope import Scope
from . import comparison, endpoint, homes
from .endpoint import Unreachable
from .questions import Questions
from .session import Session

# How long an answer that keeps a job type from running is believed.
_BELIEVED_SECONDS = 5

_questions = Questions()
_last_failure: tuple[float, Unreachable] | None = None


def check() -> int:
    """The exit status of a command that starts with these variables, if they cannot be used."""
    if endpoint.is_half_set():
        print("warning: calls need both OJS_CALLS_ADDRESS and OJS_CALLS_TOKEN", file=sys.stderr)
    try:
        if endpoint.is_wanted():
            endpoint.configured()
    except Unreachable as problem:
        print(f"error: {problem}", file=sys.stderr)
        return 2
    return 0


def with_elixir(job_type: JobType) -> JobType:
    """Without both variables, nothing changes."""
    if not endpoint.is_wanted():
        return job_type
    foreign.use(_questions)
    return replace(job_type, calls=_Calls(job_type))


def _obstacles(names: list[str]) -> dict[str, str | None]:
    global _last_failure
    # Every job type asks, and an application that is away may take long to show it.
    if _last_failure and time.monotonic() - _last_failure[0] < 1:
        raise Unreachable(*_last_failure[1].args)
    try:
        return _questions.obstacles(names)
    except Unreachable as failure:
        _last_failure = time.monotonic(), failure
        raise


class _Calls:
    def __init__(self, job_type: JobType) -> None:
        self._job_type = job_type
        self._facts = homes.facts_of(job_type.policy.worker)
        self._is_ready, self._asked_at = False, -float("inf")

    @cached_property
    def _needs(self) -> Needs:
        return self._job_type.needs()

    @cached_property
    def _names(self) -> list[str]:
        return homes.names(self._needs, self._facts)

    def _standing(self, obstacles: dict[str, str | None]) -> Standing:
        standing = homes.standing(self._needs, self._facts, obstacles)
        self._is_ready, self._asked_at = not standing.waits_for, time.monotonic()
        return standing

    def standing(self) -> Standing:
        try:
            return self._standing(_obstacles(self._names) if self._names else {})
        except Unreachable as failure:
            # For a worker it stays ready, so that its jobs wait here and do not go back to Oban.
            hoped = self._standing({})
            return replace(hoped, waits_for=[*hoped.waits_for, str(failure)])

    def is_ready(self) -> bool:
        """Each attempt asks again, so a yes needs no refreshing."""
        if not self._is_ready and time.monotonic() - self._asked_at > _BELIEVED_SECONDS:
            self.standing()
        return self._is_ready

    def run(self, running: Scope, watch: Callable[[JobType], Outcome]) -> Outcome:
        job, run = running.job, current_run()
        is_comparing = running.compared is not None and bool(self._needs.written)
        if not (self._names or is_comparing):
            return watch(self._job_type)
        names = [*self._names, *(self._needs.written if is_comparing else ())]
        try:
            session = Session(names, [job.id, job.carried["row"]] if "row" in job.carried else None)
        except Unreachable as failure:
            return replace(of_crash(failure), may_wait=True, cause=None)
        try:
            standing = self._standing(session.exchange.obstacles)
            if refusals := self._refusals(standing, is_comparing):
                return replace(of_crash(ex.NotPorted("; ".join(refusals))), may_wait=True)
            split = {port for ports in self._splits.values() for port in ports}
            run.elixir = _Attempt(session, running, split)
            return watch(self._whole(session) if standing.whole else self._job_type)
        finally:
            session.end()

    @cached_property
    def _splits(self) -> dict[str, list[str]]:
        return homes.splits(self._needs, self._facts)

    def _refusals(self, standing: Standing, is_comparing: bool) -> list[str]:
        """`run` goes as far as unfinished code lets it, but starts nothing that would be wrong."""
        passable = {*self._needs.holes, *self._needs.unfinished}
        if is_comparing:
            reads = self._needs.read_only
            passable.update(one for one, ports in self._splits.items() if set(ports) <= set(reads))
        return [one for one in standing.waits_for if one not in passable]

    def _whole(self, session: Session) -> JobType:
        def call(name: str, is_effect: bool, job: Job) -> Term:
            given = [job.args, job.struct()] if name.endswith("/2") else [job.struct()]
            return session.call(name, given, is_effect=is_effect)

        perform, *timeout = self._facts.entries
        limit = partial(call, timeout[0], False) if timeout and self._job_type.timeout else None
        return replace(self._job_type, perform=partial(call, perform, True), timeout=limit)


class _Attempt:
    """What the ports of one attempt see of its session."""

    def __init__(self, session: Session, running: Scope, split: set[str]) -> None:
        self._session, self._compared, self._split = session, running.compared, split
        self.call, self.stop = session.call, session.stop
        self.is_in_callback = session.is_in_callback

    def read(self, label: str, arguments: Sequence[Term], written: Callable[[], Term]) -> Term:
        """Calls a written read-only port. In `run --compare`, Elixir is asked as well."""
        if self._compared is None:
            return written()
        row: dict[str, object] = {"port": label, "args": ex.inspect(list(arguments))}
        self._compared.append(row)
        if label in self._session.exchange.obstacles or not comparison.is_data(arguments):
            row["skipped"] = "Elixir cannot be asked for it, or it is given a closure"
            if label in self._split:
                raise ex.NotPorted(f"the ports that share state with {label}")
            return written()
        ours, our_failure = comparison.answer(written)
        theirs, their_failure = comparison.answer(
            partial(self.call, label, arguments, is_effect=False)
        )
        row["differences"] = comparison.differences(ours, theirs)
        # A port that lacks the state of Elixir's process may be wrong, so its value is not used.
        value, failure = (theirs, their_failure) if label in self._split else (ours, our_failure)
        if failure:
            raise failure
        return value
