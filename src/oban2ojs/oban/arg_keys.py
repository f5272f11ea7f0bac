"""Which keys a worker's args have, from its clauses, its `args_schema` and its jobs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from oban2ojs.elixir import values as v
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import FunctionClause, Module
from oban2ojs.elixir.scope import Scope
from oban2ojs.elixir.walk import children, keywords, statements
from oban2ojs.model import terms as t
from oban2ojs.model.oban import ArgKey, NewJob, Worker

_GETTERS = ("get", "fetch", "fetch!", "has_key?")
_GUARDS = {
    "is_binary": "string",
    "is_integer": "integer",
    "is_number": "number",
    "is_float": "number",
    "is_boolean": "boolean",
    "is_list": "list",
    "is_map": "map",
}
_SCHEMA_KINDS = {
    **dict.fromkeys(("id", "integer"), "integer"),
    **dict.fromkeys(("string", "binary", "binary_id", "uuid", "enum", "decimal"), "string"),
    **dict.fromkeys(("date", "time", "utc_datetime", "utc_datetime_usec"), "string"),
    **dict.fromkeys(("naive_datetime", "naive_datetime_usec"), "string"),
    "float": "number",
    "boolean": "boolean",
    "map": "map",
    "array": "list",
    "embeds_one": "map",
    "embeds_many": "list",
}


@dataclass
class _ClauseKeys:
    """What one clause of `perform` does with the args."""

    required: dict[str, str | None] = field(default_factory=dict)
    read: list[str] = field(default_factory=list)
    escapes: bool = False  # the args, or the job, go where their keys cannot be seen
    _args: set[str] = field(default_factory=set)
    _jobs: set[str] = field(default_factory=set)
    _holders: dict[str, str] = field(default_factory=dict)  # variable to key

    def take_job(self, pattern: t.Term) -> None:
        for part in _alternatives(pattern):
            if isinstance(part, t.Var):
                self._jobs.add(part.name)
            for key, value in part.pairs if isinstance(part, t.Map) else ():
                if isinstance(key, t.Atom) and key.name == "args":
                    self.take_args(value)

    def take_args(self, pattern: t.Term) -> None:
        for part in _alternatives(pattern):
            if isinstance(part, t.Var):
                self._args.add(part.name)
            for key, value in part.pairs if isinstance(part, t.Map) else ():
                if (name := _string(key)) is None:
                    self.escapes = True
                    continue
                self.required[name] = next(filter(None, map(_kind, _alternatives(value))), None)
                self._holders |= {
                    one.name: name for one in _alternatives(value) if isinstance(one, t.Var)
                }

    def take_guard(self, guard: t.Term | None) -> None:
        match guard:
            case t.Binary("and", left, right):
                self.take_guard(left)
                self.take_guard(right)
            case t.Call(None, test, (t.Var(name),)) if test in _GUARDS and name in self._holders:
                self.required[self._holders[name]] = _GUARDS[test]

    def take_body(self, term: t.Term) -> None:
        match term:
            case t.Access(args, key) if self._reads(args, key):
                return
            case t.Call(t.Alias("Map"), getter, (args, key, *inner)) if (
                getter in _GETTERS and self._reads(args, key)
            ):
                pass
            case t.Binary("=" | "<-", t.Map(pairs), args) if self._is_args(args):
                names = [_string(key) for key, _ in pairs]
                self.read += [name for name in names if name is not None]
                self.escapes |= None in names
                return
            case t.Call(t.Var(name), member, (), parens=False) if name in self._jobs:
                self.escapes |= member == "args"
                return
            case t.Var(name):
                self.escapes |= name != "_" and (name in self._args or name in self._jobs)
                return
            case _:
                inner = children(term)
        for child in inner:
            self.take_body(child)

    def _reads(self, args: t.Term, key: t.Term) -> bool:
        """Takes note of the key, if this is a literal key of the args."""
        name = _string(key) if self._is_args(args) else None
        self.read += [] if name is None else [name]
        return name is not None

    def _is_args(self, term: t.Term) -> bool:
        match term:
            case t.Call(t.Var(name), "args", ()):
                return name in self._jobs
        return isinstance(term, t.Var) and term.name in self._args

    @property
    def holds_args(self) -> bool:
        return any(not name.startswith("_") for name in self._args | self._jobs)


def _alternatives(pattern: t.Term) -> list[t.Term]:
    if isinstance(pattern, t.Binary) and pattern.operator == "=":
        return _alternatives(pattern.left) + _alternatives(pattern.right)
    return [pattern]


def _string(term: t.Term) -> str | None:
    match term:
        case t.String((str(text),)) if text.isprintable():
            return text
    return None


def _kind(pattern: t.Term) -> str | None:
    match pattern:
        case t.String() | t.Binary("<>"):
            return "string"
        case t.Number(number):
            return "integer" if isinstance(number, int) else "number"
        case t.Atom("true" | "false"):
            return "boolean"
    return {t.List: "list", t.Map: "map"}.get(type(pattern))


def _read_clause(clause: FunctionClause, position: int, takes_job: bool) -> _ClauseKeys:
    keys = _ClauseKeys()
    (keys.take_job if takes_job else keys.take_args)(clause.params[position])
    keys.take_guard(clause.guard)
    if keys.holds_args:
        for body in (*clause.blocks.values(), *filter(None, [clause.guard])):
            keys.take_body(body)
    return keys


def from_clauses(module: Module, name: str, arity: int) -> tuple[tuple[ArgKey, ...], bool]:
    """The keys that the callback names, and whether it can read no others."""
    callback = module.function(name, arity)
    assert callback is not None
    position = callback.given_positions(arity)[0]
    clauses = [_read_clause(clause, position, takes_job=arity == 1) for clause in callback.clauses]
    keys = []
    for key in dict.fromkeys(key for one in clauses for key in (*one.required, *one.read)):
        required = all(key in one.required for one in clauses)
        kinds = {one.required.get(key) for one in clauses}
        keys.append(ArgKey(key, kinds.pop() if len(kinds) == 1 else None, required))
    return tuple(keys), bool(clauses) and not any(one.escapes for one in clauses)


def from_schema(index: Index, module: Module) -> tuple[ArgKey, ...] | None:
    """The fields of Pro's `args_schema`; None for a worker that has none."""
    for statement, scope in module.statements:
        match statement:
            case t.Call(None, "args_schema") if "do" in statement.blocks:
                return tuple(_schema_keys(index, statement.blocks["do"], scope))
    return None


def _schema_keys(index: Index, body: t.Term, scope: Scope) -> Iterator[ArgKey]:
    for statement in statements(body):
        match statement:
            case t.Call(
                None, "field", (t.Atom(name), t.Atom(kind) | t.Tuple((t.Atom(kind), *_)), *_)
            ):
                yield _schema_key(index, statement, name, kind, scope)
            case t.Call(None, "field" | "embeds_one" | "embeds_many" as macro, (t.Atom(name), *_)):
                yield _schema_key(index, statement, name, macro, scope)


def _schema_key(index: Index, call: t.Call, name: str, declared: str, scope: Scope) -> ArgKey:
    required = (keywords(call.args[-1]) or {}).get("required")
    is_required = required is not None and v.truth(index.fold(required, scope)) is True
    return ArgKey(name, _SCHEMA_KINDS.get(declared), is_required)


def with_jobs(worker: Worker, jobs: Iterable[NewJob]) -> Worker:
    """Adds the keys that are sent to the worker."""
    if worker.structured:
        return worker
    keys, complete = {key.name: key for key in worker.arg_keys}, worker.arg_keys_complete
    for job in jobs:
        complete &= isinstance(job.args, dict)
        for name in job.args if isinstance(job.args, dict) else ():
            keys.setdefault(name, ArgKey(name))
    return replace(worker, arg_keys=tuple(keys.values()), arg_keys_complete=complete)
