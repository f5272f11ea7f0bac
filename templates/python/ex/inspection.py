"""`inspect`: a value as Elixir source."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from . import foreign
from .chars import float_text, to_decimal
from .definitions import STRUCTS
from .errors import EXCEPTION, NotPorted
from .guards import is_atom, is_integer, is_keyword, need_options
from .iso import calendar_text
from .order import entries
from .values import MISSING, Atom, Struct, Term, atom_name, raw

_ALIAS = re.compile(r"Elixir(\.[A-Z]\w*)*", re.ASCII)
_IDENTIFIER = re.compile(r"[^\W\d][\w@]*[?!]?")
_OPERATOR = re.compile(
    r"[-+*/<>!^=|.@&%]|\*\*|\+{2,3}|-{2,3}|\.{2,3}|\.\.//|[=!]==?|=~|[<>]=|&{2,3}|\|{2,3}|\|>"
    r"|<[->]|->|\\\\|<<<|>>>|<<?~|<?~>|~>>|%?\{}|<<>>"
)
_ESCAPES = dict(zip('"\\\a\b\x7f\x1b\f\n\r\t\v', '"\\abdefnrtv', strict=True))
_UNPRINTABLE = re.compile("[\x00-\x06\x0e-\x1a\x1c-\x1f\x80-\x9f\ufffe\uffff]")
_SIGILS = {"Date": "D", "Time": "T", "NaiveDateTime": "N", "DateTime": "U"}
# A struct is printed in the order of its definition, which a map does not keep.
_FIELD_ORDER = {
    "URI": ("scheme", "authority", "userinfo", "host", "port", "path", "query", "fragment"),
    "KeyError": ("key", "term", "message"),
    "File.Error": ("reason", "path", "action"),
    "Protocol.UndefinedError": ("protocol", "value", "description"),
    "Jason.DecodeError": ("position", "token", "data"),
}


def _escape(value: str, quote: str = '"') -> str:
    parts = []
    for character in value:
        if character == quote:
            parts.append("\\" + quote)
        elif character in _ESCAPES and character != '"':
            parts.append("\\" + _ESCAPES[character])
        elif character == "\ufeff":
            parts.append("\\uFEFF")
        elif _UNPRINTABLE.match(character):
            parts.append("\\0" if character == "\0" else f"\\x{ord(character):02X}")
        else:
            parts.append(character)
    return "".join(parts).replace("#{", "\\#{")


def _bare_atom(name: str) -> str:
    bare = _IDENTIFIER.fullmatch(name) or _OPERATOR.fullmatch(name)
    return name if bare else f'"{_escape(name)}"'


def _atom(value: Term) -> str:
    name = atom_name(value)
    if not isinstance(value, Atom):
        return name
    if _ALIAS.fullmatch(name):
        return name if name.split(".")[1:2] == ["Elixir"] else name.removeprefix("Elixir.")
    return ":" + _bare_atom(name)


def _has_plain_keys(pairs: Term) -> bool:
    return is_keyword(pairs) and not any(str(name).startswith("Elixir.") for name, _ in pairs)


@dataclass(frozen=True)
class _Printer:
    limit: float = 50
    printable_limit: float = 4096
    charlists: bool = True

    def show(self, value: Term) -> str:
        if is_atom(value):
            return _atom(value)
        if isinstance(value, str | bytes):
            return self._binary(value)
        if isinstance(value, float):
            return (
                f"{int(value)}.0"
                if 1 <= abs(value) < 1e16 and value % 1 == 0
                else float_text(value)
            )
        if isinstance(value, list):
            return self._list(value)
        if isinstance(value, tuple):
            return f"{{{self._items(list(value), _Printer.show)}}}"
        if isinstance(value, Struct):
            return self._struct(value)
        if isinstance(value, dict):
            pairs = entries(value)
            show = _Printer._option if _has_plain_keys(pairs) else _Printer._entry
            return f"%{{{self._items(pairs, show)}}}"
        return "#Function<>" if callable(value) else repr(value)

    def _items(self, items: list[Term], show: Callable[["_Printer", Term], str]) -> str:
        """Each item uses up one of the limit, and passes what is left to the values inside it."""
        shown = []
        for index, item in enumerate(items):
            if index >= self.limit:
                shown.append("...")
                break
            shown.append(show(replace(self, limit=self.limit - index - 1), item))
        return ", ".join(shown)

    def _option(self, entry: Term) -> str:
        return f"{_bare_atom(atom_name(entry[0]))}: {self.show(entry[1])}"

    def _entry(self, entry: Term) -> str:
        return f"{self.show(entry[0])} => {self.show(entry[1])}"

    def _binary(self, value: str | bytes) -> str:
        shown = value[: int(min(len(value), self.printable_limit))]
        if isinstance(shown, bytes) or _UNPRINTABLE.search(shown):
            return f"<<{self._items(list(raw(value)), _Printer.show)}>>"
        return f'"{_escape(shown)}"' + (" <> ..." if len(shown) < len(value) else "")

    def _list(self, items: list[Term]) -> str:
        shown = items[: int(min(len(items), self.printable_limit))]
        if items and self.charlists and all(map(_is_printable_ascii, shown)):
            more = " ++ ..." if len(shown) < len(items) else ""
            return "'" + _escape("".join(map(chr, shown)), "'") + "'" + more
        return (
            f"[{self._items(items, _Printer._option if _has_plain_keys(items) else _Printer.show)}]"
        )

    def _struct(self, value: Struct) -> str:
        name = value.module_name
        if name == "DateTime" and value[Atom.time_zone] != "Etc/UTC":
            return f"#DateTime<{calendar_text(value, ' ')}>"
        if name in _SIGILS:
            return f"~{_SIGILS[name]}[{calendar_text(value, ' ')}]"
        if name == "Range":
            first, last, step = value[Atom.first], value[Atom.last], value[Atom.step]
            return f"{first}..{last}" + ("" if step == 1 and first <= last else f"//{step}")
        if name == "Date.Range":
            step = "" if value[Atom.step] == 1 else f", {value[Atom.step]}"
            return (
                f"Date.range({self.show(value[Atom.first])}, {self.show(value[Atom.last])}{step})"
            )
        if name == "MapSet":
            members = [member for member, _ in entries(value[Atom.map])]
            return f"MapSet.new({replace(self, charlists=False).show(members)})"
        if name == "Regex":
            return "~r/" + re.sub(r"(?<!\\)/", r"\/", value[Atom.source]) + f"/{value[Atom.opts]}"
        if name == "Decimal":
            return f'Decimal.new("{to_decimal(value)}")'
        if name == "Ecto.Changeset":
            return self._changeset(value)
        limit = Atom.infinity if self.limit == float("inf") else self.limit
        if (shown := foreign.application.protocol("inspect", value, limit)) is not MISSING:
            return str(shown)
        fields = {field: item for field, item in value.fields.items() if field is not EXCEPTION}
        if name == "URI" and fields.get(Atom.authority) is None:
            fields.pop(Atom.authority, None)
        return self._fields(name, fields)

    def _changeset(self, value: Struct) -> str:
        """Without its data and its params, and without the changes that the data would hide."""
        data, changes = value[Atom.data], dict(value[Atom.changes])
        is_struct = isinstance(data, Struct)
        if is_struct and (shown := STRUCTS.get(data.module_name, {}).get("shown")) is not None:
            changes |= {name: "**redacted**" for name in changes if str(name) not in shown}
        return (
            f"#Ecto.Changeset<action: {self.show(value[Atom.action])}, "
            f"changes: {self.show(changes)}, errors: {self.show(value[Atom.errors])}, "
            f"data: {f'#{data.module_name}<>' if is_struct else self.show(data)}, "
            f"valid?: {self.show(value[Atom('valid?')])}, ...>"
        )

    def _fields(self, name: str, fields: dict[Term, Term]) -> str:
        known: Term = STRUCTS.get(name, {})
        listed = known.get("shown", known.get("fields") or _FIELD_ORDER.get(name, ()))
        shown = {Atom(field): fields[Atom(field)] for field in listed if Atom(field) in fields}
        if "shown" not in known:
            shown |= fields
        optional = known.get("optional", {})
        pairs = [
            (field, item)
            for field, item in shown.items()
            if str(field) not in optional or self.show(item) != optional[str(field)]
        ]
        items = self._items(pairs, _Printer._option)
        if "shown" in known:
            return f"#{name}<{items}, ...>" if items else f"#{name}<...>"
        return f"%{name}{{{items}}}"


def _is_printable_ascii(value: Term) -> bool:
    return is_integer(value) and (32 <= value <= 126 or 7 <= value <= 13 or value == 27)


def inspect(value: Term, options: Term = ()) -> str:
    chosen = need_options(options, "limit", "printable_limit", "charlists", "pretty", "width")
    limits = {
        name: float("inf") if chosen[name] is Atom.infinity else chosen[name]
        for name in ("limit", "printable_limit")
        if name in chosen
    }
    if chosen.get("charlists", Atom.infer) not in (Atom.infer, Atom.as_lists):
        raise NotPorted("inspect with that :charlists option")
    # `pretty` only adds line breaks, and is not worth stopping a job that logs with it.
    return _Printer(**limits, charlists=chosen.get("charlists") is not Atom.as_lists).show(value)
