"""Uses of the library that it would refuse as the job runs, where the source shows them.

Each becomes a hole, so that the job type is not ready. docs/library.md has the same list.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterator

from oban2ojs import ir
from oban2ojs.elixir.encoders import encoded_fields, lacks_encoder
from oban2ojs.elixir.index import Index
from oban2ojs.ir.facts import kind_of
from oban2ojs.lower import library_structs, regexes
from oban2ojs.lower.dependency_calls import task_refusals
from oban2ojs.lower.nodes import module_named
from oban2ojs.lower.value_flow import Flow
from oban2ojs.stdlib import library

# The nodes that may be refused.
CHECKED = (ir.LibraryCall, ir.Interpolation, ir.ListOf, ir.Binary, ir.Field)
COMPARABLE = ("Date", "DateTime", "NaiveDateTime", "Time")
# The atoms that an option may be given.
_OPTION_VALUES = {
    "capture": "all first all_but_first all_names",
    "charlists": "infer as_lists",
    "keys": "strings atoms atoms!",
}
_SPECIAL_DECIMAL = re.compile(r"[+-]?(nan|inf|infinity|[\d.]+e[+-]?\d{5,})", re.IGNORECASE)
_AUTHORITY = re.compile(r"(?:[a-zA-Z][\w+.-]*:)?//([^/?#]*)")
_USUAL_HOST = re.compile(r"([^@]+@)?[\w.-]+(:[0-9]+)?", re.ASCII)
_ODD_PATH = re.compile(r"//|(?:^|/)\.\.?$")
_NOT_LISTS = frozenset(ir.Kind) - {ir.Kind.ANY, ir.Kind.LIST}


def reason(node: ir.Expr, flow: Flow, index: Index) -> str | None:
    """What the library would refuse in this node."""
    return next(_Check(flow, index).reasons(node), None)


class _Check:
    def __init__(self, flow: Flow, index: Index) -> None:
        self._flow = flow
        self._values, self._items = flow.values, flow.items
        self._index = index

    def reasons(self, node: ir.Expr) -> Iterator[str]:
        match node:
            case ir.LibraryCall(target, args):
                yield from self._protocols(target, args)
                yield from (f"{target} with {what}" for what in self._arguments(target, args))
                yield from (f"{target} with {what}" for what in task_refusals(node, self._flow))
            case ir.Interpolation(parts):
                for part in parts:
                    yield from () if isinstance(part, str) else self._protocol("String.Chars", part)
            case ir.ListOf(_, tail) | ir.Binary("++", ir.ListOf((_, *_)), tail) if tail:
                if any(kind_of(one) in _NOT_LISTS for one in (tail, *self._values(tail))):
                    yield "an improper list"
            case ir.Field(subject, name):
                for module in filter(None, map(module_named, self._values(subject))):
                    yield from () if module.startswith(":") else [f"the call {module}.{name}"]

    def _protocols(self, target: ir.Ref, args: tuple[ir.Expr, ...]) -> Iterator[str]:
        match target.module, target.name, args:
            case "Kernel", "to_string", (value,):
                yield from self._protocol("String.Chars", value)
            case "Jason" | "JSON", "encode" | "encode!", (value, *_):
                yield from self._encoders(value)
            case ("Access", "get" | "fetch", (value, *_)) | ("Kernel", "get_in", (value, _)):
                yield from self._own_access(value)
            case _, name, (value, *rest) if library.entry(target).position("items") == 0:
                yield from self._protocol("Enumerable", value)
                if name == "into":
                    yield from self._protocol("Collectable", rest[0])
                if name == "join":
                    for item in self._items(value):
                        yield from self._protocol("String.Chars", item)

    def _protocol(self, protocol: str, value: ir.Expr) -> Iterator[str]:
        for one in self._values(value):
            if isinstance(one, ir.MapOf) and one.struct and one.struct not in library_structs.KNOWN:
                yield f"the protocol {protocol} for {one.struct}"

    def _own_access(self, value: ir.Expr) -> Iterator[str]:
        for one in self._values(value):
            module = isinstance(one, ir.MapOf) and one.struct and self._index.module(one.struct)
            if module and module.function("fetch", 2):
                yield f"the Access behaviour of {module.name}"

    def _encoders(self, value: ir.Expr) -> Iterator[str]:
        pending, seen = [value], set()
        while pending:
            for one in self._values(pending.pop()):
                if one in seen or not isinstance(one, ir.MapOf | ir.ListOf):
                    continue
                seen.add(one)
                if isinstance(one, ir.ListOf):
                    pending += one.items
                elif one.struct is None:
                    pending += (item for _, item in one.entries)
                elif encoded_fields(self._index, one.struct) is None and not lacks_encoder(
                    self._index, one.struct
                ):
                    yield from self._protocol("Jason.Encoder", one)

    def _arguments(self, target: ir.Ref, args: tuple[ir.Expr, ...]) -> Iterator[str]:
        for arg, (kind, names) in zip(args, library.entry(target).parameters, strict=False):
            match kind:
                case "atom" | "device" if kind == "atom" or len(args) > 1:
                    yield from self._other_atoms(arg, names)
                case "modes":
                    for mode in self._items(arg):
                        yield from self._other_atoms(mode, names)
                case "options":
                    yield from self._options(arg, names)
                case "text" if any(isinstance(one, bytes) for one in self._literals(arg)):
                    yield "a binary that is not UTF-8"
                case "sorter":
                    modules = filter(None, map(sorter_module, self._values(arg)))
                    yield from (f"{one}.compare/2" for one in modules if one not in COMPARABLE)
        yield from self._special(f"{target.module}.{target.name.rstrip('!')}", args)

    def _special(self, name: str, args: tuple[ir.Expr, ...]) -> Iterator[str]:
        match name, args:
            case "Regex.compile", (source, *flags):
                yield from self._regex(source, flags[0] if flags else ir.Literal(""))
            case ":erlang.float_to_binary", (_, options):
                lists = (one for one in self._values(options) if isinstance(one, ir.ListOf))
                yield from ("those options" for one in lists if not self._is_float_format(one))
            case "Decimal.new", (value,):
                yield from filter(_SPECIAL_DECIMAL.fullmatch, self._texts(value))
            case "URI.new", (value,):
                hosts = (found[1] for found in map(_AUTHORITY.match, self._texts(value)) if found)
                yield from ("an unusual host" for host in hosts if not _USUAL_HOST.fullmatch(host))
            case "URI.merge", (_, relative):
                for text in self._texts(relative):
                    rest = text[found.end() :] if (found := _AUTHORITY.match(text)) else text
                    if _ODD_PATH.search(path := re.split("[?#]", rest)[0]):
                        yield f"the path {path}"
            case "Exception.format" | "Exception.format_banner", (ir.Atom("error"), error, *_):
                if any(isinstance(one, ir.Atom | ir.TupleOf) for one in self._values(error)):
                    yield "one of Erlang's own errors"

    def _options(self, options: ir.Expr, known: tuple[str, ...]) -> Iterator[str]:
        for item in self._items(options):
            match item:
                case ir.TupleOf((ir.Atom(name), _)) if name not in known:
                    yield f"the option :{name}"
                case ir.TupleOf((ir.Atom(name), value)) if name in _OPTION_VALUES:
                    others = self._other_atoms(value, _OPTION_VALUES[name].split())
                    yield from (f"{name}: {other}" for other in others)
                    if name == "keys" and any(
                        kind_of(one) is ir.Kind.FUNCTION for one in self._values(value)
                    ):
                        yield "a function for its keys"

    def _other_atoms(self, value: ir.Expr, allowed: Container[str]) -> Iterator[str]:
        for one in self._values(value):
            if isinstance(one, ir.Atom) and one.name not in allowed:
                yield f":{one.name}"
            elif isinstance(one, ir.TupleOf) and one.items and isinstance(one.items[0], ir.Atom):
                yield f"{{:{one.items[0].name}, ...}}"

    def _is_float_format(self, options: ir.ListOf) -> bool:
        match [one for item in options.items for one in self._values(item)[:1]]:
            case [ir.Atom("short")]:
                return True
            case [ir.TupleOf((ir.Atom("decimals"), places))]:
                return all(one in range(16) for one in self._literals(places))
            case [ir.TupleOf((ir.Atom("decimals"), places)), ir.Atom("compact")] | [
                ir.Atom("compact"),
                ir.TupleOf((ir.Atom("decimals"), places)),
            ]:
                return all(one in range(1, 16) for one in self._literals(places))
            case known:
                return len(known) < len(options.items)

    def _regex(self, source: ir.Expr, flags: ir.Expr) -> Iterator[str]:
        if any(isinstance(one, ir.ListOf) for one in self._values(flags)):
            yield "its options as a list"
        for letters in self._texts(flags) or [""]:
            found = [regexes.refusal(text, letters) for text in self._texts(source) or [""]]
            for one in self._values(source):
                if isinstance(one, ir.Interpolation):
                    parts = [[p] if isinstance(p, str) else self._texts(p) for p in one.parts]
                    text = "".join(part[0] if part else "a" for part in parts)
                    found.append(regexes.refusal(text, letters, is_whole=all(parts)))
            yield from filter(None, found)

    def _literals(self, value: ir.Expr) -> list[object]:
        return [one.value for one in self._values(value) if isinstance(one, ir.Literal)]

    def _texts(self, value: ir.Expr) -> list[str]:
        return [one for one in self._literals(value) if isinstance(one, str)]


def sorter_module(sorter: ir.Expr) -> str | None:
    if isinstance(sorter, ir.TupleOf) and sorter.items:
        sorter = sorter.items[-1]
    module = module_named(sorter)
    return None if module in (":asc", ":desc") else module
