"""One configured value in the forms of settings.json, less what may be secret."""

from __future__ import annotations

from oban2ojs.elixir import values as v
from oban2ojs.elixir.formulas import Formula
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.quoting import is_text
from oban2ojs.elixir.withholding import Path, inside, keys_of
from oban2ojs.model import secrets
from oban2ojs.model import terms as t
from oban2ojs.model.source import Json

# The text does not quote the Elixir, which may hold a secret.
UNKNOWN: Json = {"$unknown": "not copied from the Elixir configuration"}
_RAISES: Json = {"$unknown": "a case that the Elixir configuration refuses"}
_CONVERSIONS = {
    "String.to_integer": "integer",
    "String.to_float": "float",
    "String.to_atom": "atom",
}
_TESTS = ("==", "in")
_JOINS = ("<>", "Path.join")


class _SecretOperand(Exception):
    """A formula cannot be written without text that may be secret."""


class SettingEncoder:
    def __init__(self, index: Index, term: t.Term) -> None:
        self._rules = index.withholding
        self._term = term
        self.wants: list[str] = []  # what the user has to supply

    def encode(self, value: v.Value, path: Path) -> Json:
        return self._encode(self._rules.marked(value, path, self._term), path)

    def _encode(self, value: v.Value, path: Path) -> Json:
        match value:
            case v.WithheldNumber():
                return {**self._from_variable(path, value.variable), "as": "integer"}
            case None | bool() | int() | float():
                return value
            case v.Withheld():
                return self._from_variable(path, value.variable)
            case str() if is_text(value):
                return value
            case v.Atom() if value is v.UNSET:
                return {"$unset": True}
            case v.Atom(name) if name.startswith("Elixir."):
                return {"$module": name.removeprefix("Elixir.")}
            case v.Atom(name):
                return {"$atom": name}
            case list() if v.is_exact(value):
                return self._list(value, path)
            case tuple((v.Atom() as key, item)):
                return {
                    "$tuple": [self._encode(key, path), self._encode(item, inside(path, key, 0))]
                }
            case tuple():
                return {"$tuple": self._items(value, path)}
            case dict() if v.OTHER_KEYS not in value:
                if not any(isinstance(key, v.Withheld) for key in value):
                    return self._map(value, path)
            case Formula():
                return self._formula(value, path)
        return _RAISES if value is v.NEVER else self._unknown(path)

    def _unknown(self, path: Path) -> Json:
        self.wants.append(f"The setting {_shown(path)} is only known at run time")
        return UNKNOWN

    def _from_variable(self, path: Path, variable: str | None = None) -> dict[str, Json]:
        name = variable or self._rules.variable(path)
        self.wants.append(f"The setting {_shown(path)} {_doubt(path)}, so it is read from `{name}`")
        return {"$env": name}

    def _items(self, items: list[v.Value] | tuple[v.Value, ...], path: Path) -> list[Json]:
        return [self._encode(item, (*path, place)) for place, item in enumerate(items, 1)]

    def _list(self, items: list[v.Value], path: Path) -> Json:
        pairs = {
            item[0].name: item[1]
            for item in items
            if isinstance(item, tuple) and len(item) == 2 and isinstance(item[0], v.Atom)
        }
        if items and len(pairs) == len(items) and all(name[:1].islower() for name in pairs):
            return {"$keyword": {k: self._encode(item, (*path, k)) for k, item in pairs.items()}}
        return self._items(items, path)

    def _map(self, entries: dict[v.Value, v.Value], path: Path) -> Json:
        values = [
            self._encode(item, inside(path, key, place))
            for place, (key, item) in enumerate(entries.items(), 1)
        ]
        if all(is_text(key) and not key.startswith("$") for key in entries):
            return dict(zip(map(str, entries), values, strict=True))
        keys = (self._encode(key, path[:1]) for key in entries)
        return {"$map": [[key, item] for key, item in zip(keys, values, strict=True)]}

    def _formula(self, formula: Formula, path: Path) -> Json:
        count = len(self.wants)
        try:
            return self._call(formula, path)
        except _SecretOperand:
            del self.wants[count:]
            gives_text = formula.function in _JOINS
            return self._from_variable(path) if gives_text else self._unknown(path)

    def _call(self, formula: Formula, path: Path) -> Json:
        function, args = formula.function, formula.args
        match function, args:
            case "env", (str(name),):
                return {"$env": name, "default": None}
            case "||", (Formula(function="env", args=(str(name),)), default):
                return self._with_default(name, default, path)
            case "if", (test, one, other):
                branches = (self.encode(one, path), self.encode(other, path))
                return {"$call": [function, self._operand(test, path), *branches]}
            case "||" | "&&", _:
                return {"$call": [function, *(self.encode(arg, path) for arg in args)]}
            case "Enum.map", (items, str(each)):
                return {"$call": [function, self._operand(items, path), each]}
        if function in _TESTS:
            # What a variable is compared with is as secret as the variable, whatever the setting.
            path = (path[0], *_variables(formula)[:1])
        operands = [self._operand(arg, path, vouched=function not in _JOINS) for arg in args]
        match operands:
            case [{"$env": variable, **rest}] if function in _CONVERSIONS and "as" not in rest:
                default = rest.get("default")
                if default is None or isinstance(default, str):
                    given = {} if default is None else {"default": default}
                    return {"$env": variable, **given, "as": _CONVERSIONS[function]}
            case [{"$env": _, "default": str()} | {"$call": ["<>", *_]}] if function == "to_string":
                return operands[0]
        return {"$call": [function, *operands]}

    def _operand(self, value: v.Value, path: Path, vouched: bool = True) -> Json:
        if isinstance(value, Formula):
            return self._call(value, path)
        if isinstance(value, list) and not any(isinstance(item, tuple) for item in value):
            return [self._operand(item, path, vouched) for item in value]
        if not isinstance(value, str):
            return self.encode(value, path)
        # A piece such as "/api" may be harmless as the end of an address.
        readings = [value, f"https://host{value}"] if value[:1] in ":/" else [value]
        if not any(self._rules.may_copy(one, path, vouched=vouched) for one in readings):
            raise _SecretOperand
        return str(value)

    def _with_default(self, name: str, default: v.Value, path: Path) -> Json:
        if default is v.NEVER:
            return {"$env": name}
        if not isinstance(default, str):
            return {"$env": name, "default": self.encode(default, path)}
        if self._rules.may_copy(default, path, also=name) or self._rules.is_listed((name,)):
            return {"$env": name, "default": str(default)}
        self.wants.append(f"The default of {_shown(path)} {_doubt(path)}, so `{name}` must be set")
        return {"$env": name}


def _variables(value: v.Value) -> list[str]:
    if not isinstance(value, Formula):
        return []
    if value.function == "env":
        return [str(value.args[0])]
    return [name for arg in value.args for name in _variables(arg)]


def _doubt(path: Path) -> str:
    return "looks secret" if secrets.names_secret(keys_of(path)) else "is not plainly harmless"


def _shown(path: Path) -> str:
    return "`" + " ".join(map(str, path)) + "`"
