"""Calls of Decimal, Timex, Swoosh, Task and the like, where the library has their exact answer.

That depends on the release in mix.lock, and on the arguments that are in sight. Any other call of
these functions stays a port.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.ir.facts import kind_of, walk
from oban2ojs.lower.nodes import library_call, module_named
from oban2ojs.lower.value_flow import Flow
from oban2ojs.model.oban import Application
from oban2ojs.stdlib import library, timex_formats
from oban2ojs.stdlib.dependency_entries import DECIMAL_3_DIGITS, WITH_PRECISION

_IN_THE_TABLE = ("Decimal", "Process", "Swoosh.Email", "Task", "Timex")
_REWRITTEN = {
    "Oban.Job": {("states", 0), ("unique_states", 1)},
    "Timex": {
        *(("format", 2), ("format", 3), ("format!", 2), ("format!", 3)),
        *(("from_unix", 1), ("from_unix", 2), ("now", 0), ("now", 1), ("today", 0), ("today", 1)),
    },
}
_ZONE = re.compile(r"Etc/UTC|(Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific)/[\w/]+")
_UNIX_UNITS = ("second", "millisecond", "microsecond", "nanosecond")
_DATE_UNITS = {"years", "months", "weeks", "days"}
_ADDRESSES = ("bcc", "cc", "from", "reply_to", "to")
_STATES = {
    "all": "scheduled available executing retryable completed discarded cancelled",
    "incomplete": "available scheduled executing retryable",
    "successful": "available scheduled executing retryable completed",
}
_SETS_CONTEXT = re.compile(rb"Decimal\.(\{[^}]*)?Context\b")
_DEFINES_RECIPIENT = re.compile(rb"(defimpl|@derive)[^\n]*\bRecipient\b")


def covers(ref: ir.Ref) -> bool:
    is_listed = ref.module in _IN_THE_TABLE and library.find(*ref) is not None
    return is_listed or (ref.name, ref.arity) in _REWRITTEN.get(ref.module, ())


class Dependencies:
    def __init__(self, index: Index, app: Application) -> None:
        self._index = index
        self._versions = dict(app.versions)

    def call(self, ref: ir.Ref, args: Sequence[ir.Expr]) -> ir.Expr | None:
        """For a function that `covers` takes. None where the library must not answer."""
        entry = library.find(*ref)
        if self._index.declares(ref.module) or (entry and not _is_in_sight(entry, args)):
            return None
        match ref.module, list(map(_plain, args)):
            case "Decimal", _:
                return self._decimal(ref.name, args)
            case "Oban.Job", given:
                return self._states(given)
            case "Timex", _:
                return self._timex(ref.name, args)
            case "Swoosh.Email", given if not self._builds_mail(ref.name, given):
                return None
            case "Process", [ir.Atom(key), *_] if key.startswith("$"):
                return None  # OTP's own entries
        return library_call(ref.module, ref.name, *args)

    def _version(self, package: str) -> tuple[int, ...]:
        return self._versions.get(package, ())

    def _mentions(self, word: str, pattern: re.Pattern[bytes]) -> bool:
        files = self._index.words.files_with(word)
        return any(pattern.search(self._index.files[path].data) for path in files)

    @cached_property
    def _has_default_context(self) -> bool:
        return not self._mentions("Decimal", _SETS_CONTEXT)

    @cached_property
    def _has_own_recipients(self) -> bool:
        return self._mentions("Recipient", _DEFINES_RECIPIENT)

    def _decimal(self, name: str, args: Sequence[ir.Expr]) -> ir.Expr | None:
        version, takes_precision = self._version("decimal"), name in WITH_PRECISION
        if takes_precision and not library.find("Decimal", name, len(args) + 1):
            return None  # Decimal's own function of this arity takes something else
        is_third = (3, 1, 1) <= version < (4,)
        # 2.1.0 compares wrongly with zero.
        is_known = is_third or ((2,) <= version < (3,) and version != (2, 1, 0))
        if name != "new" and not (is_known and self._has_default_context):
            return None
        if is_third and takes_precision:
            defaults = (ir.Literal(0), ir.Atom("half_up")) if name == "round" else ()
            args = (*args, *defaults[len(args) - 1 :], ir.Literal(DECIMAL_3_DIGITS))
        return library_call("Decimal", name, *args)

    def _states(self, args: list[ir.Expr]) -> ir.Expr | None:
        version = self._version("oban")
        match args or [ir.Atom("all")]:
            case _ if not (2, 7) <= version < (2, 24):
                return None
            case [ir.Atom("scheduled")]:
                names = ["scheduled"]
            case [ir.Atom(group)] if group in _STATES:
                names = ["suspended"] * (version >= (2, 21)) + _STATES[group].split()
            case _:
                return None
        return ir.ListOf(tuple(map(ir.Atom, names)))

    def _timex(self, name: str, args: Sequence[ir.Expr]) -> ir.Expr | None:
        if not (3, 7, 5) <= self._version("timex") < (3, 8):
            return None
        given = list(map(_plain, args))
        # Timex also takes Erlang's tuples, plain maps, and atoms such as `:epoch`.
        moments = given[: 1 if name == "from_unix" else 2]
        if any(isinstance(one, ir.Atom | ir.MapOf | ir.TupleOf) for one in moments):
            return None
        match name, given:
            case "now", []:
                return library_call("DateTime", "utc_now")
            case "today", []:
                return library_call("Date", "utc_today")
            case "now" | "today", [ir.Literal(str(zone))] if _ZONE.fullmatch(zone):
                now = library_call("DateTime", "now!", *args)
                return now if name == "now" else library_call("DateTime", "to_date", now)
            case "from_unix", [_]:
                return library_call("DateTime", "from_unix!", *args)
            case "from_unix", [_, ir.Atom(unit)] if unit.removesuffix("s") in _UNIX_UNITS:
                unit = unit.removesuffix("s")
                return library_call("DateTime", "from_unix!", args[0], ir.Atom(unit))
            case "format" | "format!", [_, ir.Literal(str(written)), *formatter]:
                layout = self._layout(written, formatter)
                name = name.replace("format", "strftime")
                return library_call("Timex", name, args[0], ir.Literal(layout)) if layout else None
            case "shift", [_, units] if dict(_keywords(units) or ()).keys() - _DATE_UNITS:
                # Whether the result gains decimals changed during Elixir 1.14.
                if self._version("elixir") < (1, 15):
                    return None
        is_listed = library.find("Timex", name, len(args)) is not None
        return library_call("Timex", name, *args) if is_listed else None

    def _layout(self, written: str, formatter: list[ir.Expr]) -> str | None:
        if any(module_named(one) != ":strftime" for one in formatter):
            return None
        layout = timex_formats.as_strftime(written, bool(formatter))
        locales = map(self._index.words.files_with, ("default_locale", "put_locale", "with_locale"))
        return None if layout and timex_formats.has_names(layout) and any(locales) else layout

    def _builds_mail(self, name: str, args: list[ir.Expr]) -> bool:
        if not (1, 3) <= self._version("swoosh") < (2,):
            return False
        fields = [(name.removeprefix("put_"), last) for last in args[-1:]]
        if name == "new" and args:
            fields = _keywords(args[0]) or []
        recipients = [value for field, value in fields if field in _ADDRESSES]
        return all(map(_is_plain_recipient, recipients)) or not self._has_own_recipients


def task_refusals(call: ir.LibraryCall, flow: Flow) -> Iterator[str]:
    """In Go, a function that was made outside a task would go on using its maker's process."""
    if call.target.module == "Task" and call.target.name.startswith("async"):
        function = call.args[0 if call.target.name == "async" else 1]
        is_named = isinstance(function, ir.Var) and not function.synthetic
        if is_named or kind_of(function) is not ir.Kind.FUNCTION:
            yield "a function that is not written at the call"
        for closure in flow.values(function):
            if isinstance(closure, ir.Closure) and _captures_function(closure, flow):
                yield "a function that is made outside the task"


def _captures_function(closure: ir.Closure, flow: Flow) -> bool:
    applied = {node.function for node in walk(closure.body) if isinstance(node, ir.Apply)}
    held = (value for one in closure.captures for value in (*flow.values(one), *flow.items(one)))
    return not applied.isdisjoint(closure.captures) or any(
        isinstance(value, ir.Closure) for value in held
    )


def _is_plain_recipient(value: ir.Expr) -> bool:
    if isinstance(plain := _plain(value), ir.ListOf):
        return plain.tail is None and all(map(_is_plain_recipient, plain.items))
    return kind_of(value) in (ir.Kind.STRING, ir.Kind.TUPLE)


def _is_in_sight(entry: library.Function, args: Sequence[ir.Expr]) -> bool:
    """Whether each unit and option is written out, once, and is one that the library has."""
    for arg, (kind, names) in zip(map(_plain, args), entry.parameters, strict=False):
        if kind == "atom" and not (isinstance(arg, ir.Atom) and arg.name in names):
            return False
        if kind == "options":
            pairs = _keywords(arg)
            if pairs is None or len(dict(pairs).keys() & set(names)) < len(pairs):
                return False
    return True


def _keywords(value: ir.Expr) -> list[tuple[str, ir.Expr]] | None:
    if not isinstance(value, ir.ListOf) or value.tail:
        return None
    pairs = []
    for item in map(_plain, value.items):
        match item:
            case ir.TupleOf((ir.Atom(name), given)):
                pairs.append((name, given))
            case _:
                return None
    return pairs


def _plain(value: ir.Expr) -> ir.Expr:
    return _plain(value.value) if isinstance(value, ir.Constant) else value
