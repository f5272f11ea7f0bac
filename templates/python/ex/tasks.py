"""Task. Each task is a thread, and is linked to the job: if it crashes, the job fails."""

import itertools
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from queue import Empty, SimpleQueue

from .enumerable import iterate, new_stream
from .errors import Exited, Interrupted, argument_error, require
from .gate import CURRENT, Run, current_run, stop_if_done
from .guards import is_function, is_integer, need_options, truthy
from .inspection import inspect
from .system import schedulers_online
from .values import MISSING, Atom, Ok, Term, module, new_struct, pair, struct_name

_TIMEOUT = 5000
_TIMED_OUT = (Atom.exit, Atom.timeout)
_numbers = itertools.count(1)


class _Task(Run):
    """Its ending, `{:ok, value}` or `{:exit, reason}`, is put in `inbox` beside the task itself."""

    def __init__(self, work: Callable[[], Term], inbox: "_Inbox") -> None:
        self.owner = owner = current_run()
        self.job: Run = owner.job if isinstance(owner, _Task) else owner
        super().__init__(shadow=owner.shadow, elixir=owner.elixir)
        self.number, self.inbox = next(_numbers), inbox
        self._ending = threading.Lock()  # never released: a task ends once
        owner.tasks[self.number] = self
        stop_if_done()
        threading.Thread(target=copy_context().run, args=[self._run, work], daemon=True).start()

    @property
    def had_effect(self) -> bool:
        return self.job.had_effect

    @had_effect.setter
    def had_effect(self, value: bool) -> None:
        if value:
            self.job.had_effect = True

    def _run(self, work: Callable[[], Term]) -> None:
        CURRENT.set(self)
        with suppress(Interrupted):
            try:
                self._end(Ok(self.in_this_thread(work)))
            except BaseException as failure:  # noqa: BLE001, RUF100 - it becomes the job's failure
                if isinstance(failure, Exited) and failure.value is Atom.normal:
                    self._end((Atom.exit, Atom.normal))
                elif not self.stopped and not self.job.stopped:
                    self.job.crash = self.job.crash or failure
                    self.job.stop()
        self.stop_tasks()

    def _end(self, ending: Term) -> bool:
        if is_first := self._ending.acquire(blocking=False):
            self.inbox.put((self, ending))
        return is_first

    def stop(self) -> None:
        self.elixir = None  # the job goes on using it
        super().stop()

    def time_out(self) -> None:
        if self._end(_TIMED_OUT):
            self.stop()

    def forget(self) -> None:
        self.owner.tasks.pop(self.number, None)


_Inbox = SimpleQueue[tuple[_Task, Term]]


def _seconds(timeout: Term) -> float:
    require(timeout is Atom.infinity or (is_integer(timeout) and timeout >= 0))
    return math.inf if timeout is Atom.infinity else timeout / 1000


def _receive(inbox: _Inbox, seconds: float) -> tuple[_Task, Term] | None:
    deadline = time.monotonic() + seconds
    while True:
        # In slices, because nothing can interrupt a thread that waits.
        remaining = max(deadline - time.monotonic(), 0)
        with suppress(Empty):
            task, ending = inbox.get(timeout=min(remaining, 0.05))
            task.forget()
            return task, ending
        stop_if_done()
        if not remaining:
            return None


def _owned(task: Term) -> _Task | None:
    """None if the task has been heard from already."""
    require(struct_name(task) == "Task")
    if task[Atom.owner] != id(current_run()):
        raise argument_error(f"task {inspect(task)} must be queried from the owner")
    found = current_run().tasks.get(task[Atom.ref])
    return found if isinstance(found, _Task) else None


def _exit(reason: Term, function: str, *arguments: Term) -> Exited:
    return Exited(pair(reason, (module("Task"), Atom(function), list(arguments))))


def async_(function: Term) -> Term:
    require(is_function(function, 0))
    number = _Task(function, _Inbox()).number
    mfa = (Atom.erlang, Atom.apply, 2)
    return new_struct("Task", mfa=mfa, owner=id(current_run()), pid=number, ref=number)


def _ending_within(task: Term, seconds: float) -> Term:
    running = _owned(task)
    received = _receive(running.inbox if running else _Inbox(), seconds)
    return received and received[1]


def yield_(task: Term, timeout: Term = _TIMEOUT) -> Term:
    return _ending_within(task, _seconds(timeout))


def await_(task: Term, timeout: Term = _TIMEOUT) -> Term:
    tag, value = yield_(task, timeout) or _TIMED_OUT
    if tag is Atom.exit:
        raise _exit(value, "await", task, timeout)
    return value


def await_many(tasks: Term, timeout: Term = _TIMEOUT) -> list[Term]:
    require(isinstance(tasks, list))
    deadline, values = time.monotonic() + _seconds(timeout), {}
    for task in tasks:
        _owned(task)
        if task[Atom.ref] not in values:
            tag, value = _ending_within(task, deadline - time.monotonic()) or _TIMED_OUT
            if tag is Atom.exit:
                raise _exit(value, "await_many", tasks, timeout)
            values[task[Atom.ref]] = value
    return [values[task[Atom.ref]] for task in tasks]


def shutdown(task: Term, _grace: Term = _TIMEOUT) -> Term:
    """A task that does not trap exits ends at once, whatever time it is given."""
    if not (running := _owned(task)):
        return None
    running.time_out()
    ending = _ending_within(task, math.inf)
    return None if ending is _TIMED_OUT else ending


def async_stream(items: Term, function: Term, options: Term = MISSING) -> Term:
    require(is_function(function, 1))
    known = ("max_concurrency", "on_timeout", "ordered", "timeout", "zip_input_on_exit")
    given = need_options([] if options is MISSING else options, *known)
    return new_stream(lambda: _stream(items, function, given))


def _stream(items: Term, function: Term, options: dict[str, Term]) -> Iterator[Term]:
    most, timeout = (
        options.get("max_concurrency", schedulers_online()),
        options.get("timeout", _TIMEOUT),
    )
    if not (is_integer(most) and most > 0):
        raise argument_error(":max_concurrency must be an integer greater than zero")
    seconds, inbox, inputs = _seconds(timeout), _Inbox(), enumerate(iterate(items))
    running: dict[int, tuple[_Task, int, Term, threading.Timer]] = {}
    finished: dict[int, Term] = {}
    delivered = 0
    try:
        while True:
            for place, item in itertools.islice(inputs, most - len(running)):
                task = _Task(partial(function, item), inbox)
                timer = threading.Timer(seconds, task.time_out)
                running[task.number] = task, place, item, timer
                if seconds < math.inf:
                    timer.daemon = True
                    timer.start()
            if not running or not (received := _receive(inbox, math.inf)):
                return
            task, ending = received
            _, place, item, timer = running.pop(task.number)
            timer.cancel()
            if ending is _TIMED_OUT and options.get("on_timeout") is not Atom.kill_task:
                raise Exited((Atom.timeout, (module("Task.Supervised"), Atom.stream, [timeout])))
            if ending[0] is Atom.exit and truthy(options.get("zip_input_on_exit")):
                ending = (Atom.exit, pair(item, ending[1]))
            finished[place if truthy(options.get("ordered", True)) else delivered] = ending
            while delivered in finished:
                yield finished.pop(delivered)
                delivered += 1
    finally:
        for task, _, _, timer in running.values():
            timer.cancel()
            task.stop()
            task.forget()
