"""The part of the application environment that bodies read, as the content of settings.json."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from oban2ojs.bodies.nodes import module_named
from oban2ojs.elixir import values as v
from oban2ojs.model import ir
from oban2ojs.model import terms as t
from oban2ojs.model.naming import snake
from oban2ojs.model.source import Json

if TYPE_CHECKING:
    from oban2ojs.bodies.builder import Builder
    from oban2ojs.elixir.index import Index

_ABSENT = v.Atom("absent from the configuration")
_SECRET_NAME = re.compile(
    r"secret|passw|passphrase|token|credential|private|apikey|signing|authoriz|webhook|licen[sc]e"
    r"|(^|_)(keys?|pass|pwd|pin|salt|pepper|auth|dsn|cookie|cert|signature|seed|sid|login|bearer|jwt)(_|$)"
)
_SECRET_NUMBER_NAME = re.compile(r"(secret|password|token|key|pass|pin|salt|seed)$")
_SECRET_TEXT = re.compile(
    r"://[^/\s]*@|-----BEGIN|(?i:^(bearer|basic) )|^(sk|rk|whsec|ghp|gho|glpat|xox[a-z])[-_]"
    r"|(?i:(key|token|secret|password|pwd|sig)=)"
)
# A long run of letters and digits, as a generated key has.
_GENERATED = re.compile(r"(?=[A-Za-z+_=-]{0,20}\d)(?=[\d+_=-]{0,20}[A-Za-z])[A-Za-z\d+_=-]{20}")
_OR = re.compile(rb"\s*\|\|")
_TAGS_START_WITH = "$"
# Says nothing of the Elixir, which may hold a secret.
_UNKNOWN: Json = {"$unknown": "not copied from the Elixir configuration"}


class Settings:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._content: dict[str, dict[str, Json]] = {}
        self._wants: dict[tuple[str, str], list[str]] = {}

    def content(self) -> dict[str, Json]:
        return {app: dict(sorted(keys.items())) for app, keys in sorted(self._content.items())}

    def read(self, b: Builder, ref: ir.Ref, args: Sequence[ir.Expr], call: t.Call) -> bool:
        """Records what a call can read. False if that cannot be told."""
        app, key = _atom_name(args[0]), _atom_name(args[1]) if len(args) > 1 else None
        if app is None or (key is None and not self._in_sight()):
            return False
        keys = [key] if key else self._likely_keys(b, app)
        for name in keys:
            if (app, name) not in self._wants:
                self._add(app, name, ref.name.startswith("compile_env"), call)
            for want in self._wants[app, name]:
                b.note("setting_needs_value", call, want)
        return True

    def _likely_keys(self, b: Builder, app: str) -> list[str]:
        """For a key that is computed: those that the worker names. Reading another stops it."""
        module, likely = b.frame.unit.module, []
        text = self._index.text(module.at) if module else ""
        for key in dict.fromkeys(a.key for a in self._index.settings.assignments() if a.app == app):
            name = key.removeprefix("Elixir.")
            if re.search(rf":{re.escape(name)}\b", text):
                likely.append(key)
            else:
                self._content.setdefault(app, {}).setdefault(name, _UNKNOWN)
        return likely

    def _in_sight(self) -> bool:
        """Whether a key that no file sets is known to be unset."""
        is_project = any(path.rpartition("/")[2] == "mix.exs" for path in self._index.files)
        return is_project or bool(self._index.settings.folders)

    def _add(self, app: str, key: str, compile_time: bool, call: t.Call) -> None:
        settings = self._index.settings
        value = settings.get(app, key, _ABSENT, call, compile_time=compile_time)
        encoder = _Encoder(self._index)
        if value is not _ABSENT and (settings.folders or not self._in_sight()):
            name = key.removeprefix("Elixir.")
            self._content.setdefault(app, {})[name] = encoder.encode(value, (app, name))
        self._wants[app, key] = encoder.wants


def _atom_name(value: ir.Expr) -> str | None:
    """A key, or the first key of the path that `compile_env` may be given."""
    if isinstance(value, ir.ListOf) and value.items:
        value = value.items[0]
    module = module_named(value)
    return module and (module[1:] if module.startswith(":") else f"Elixir.{module}")


class _Encoder:
    def __init__(self, index: Index) -> None:
        self._index = index
        self.wants: list[str] = []

    def encode(self, value: v.Value, path: tuple[str, ...]) -> Json:
        match value:
            case None | bool():
                return value
            case int() | float():
                is_secret = _SECRET_NUMBER_NAME.search(snake(path[-1]))
                return self._secret(path, **{"as": "integer"}) if is_secret else value
            case str():
                if _is_secret(value, path):
                    return self._secret(path)
                return value
            case v.Atom(name) if name.startswith("Elixir."):
                return {"$module": name.removeprefix("Elixir.")}
            case v.Atom(name):
                return {"$atom": name}
            case list() if v.is_exact(value):
                return self._list(value, path)
            case tuple((str(name) | v.Atom(name) as first, second)):
                return {"$tuple": [self.encode(first, path), self.encode(second, (*path, name))]}
            case tuple():
                return {"$tuple": [self.encode(item, path) for item in value]}
            case dict() if v.OTHER_KEYS not in value:
                return self._map(value, path)
            case v.Runtime(term) if variable := self._variable(self._with_alternative(term), path):
                return variable
            case v.Choice((v.Runtime(term), str(text)), _, condition) if condition is term:
                whole = self._with_alternative(term, t.String((text,), at=term.at))
                if whole is not term and (variable := self._variable(whole, path)):
                    return variable
        self.wants.append(f"The setting {_shown(path)} is only known at run time")
        return _UNKNOWN

    def _list(self, items: list[v.Value], path: tuple[str, ...]) -> Json:
        if items and all(type(item) is int for item in items) and _names_secret(path):
            return self.encode(v.NEVER, path)  # A charlist.
        pairs = {
            item[0].name: item[1]
            for item in items
            if isinstance(item, tuple) and len(item) == 2 and isinstance(item[0], v.Atom)
        }
        if items and len(pairs) == len(items) and all(name[:1].islower() for name in pairs):
            return {
                "$keyword": {key: self.encode(item, (*path, key)) for key, item in pairs.items()}
            }
        return [self.encode(item, path) for item in items]

    def _map(self, entries: dict[v.Value, v.Value], path: tuple[str, ...]) -> Json:
        def inside(key: v.Value) -> tuple[str, ...]:
            return (*path, key.name if isinstance(key, v.Atom) else str(key))

        if all(isinstance(key, str) and not key.startswith(_TAGS_START_WITH) for key in entries):
            if not any(_is_secret(str(key), path[:1]) for key in entries):
                return {str(key): self.encode(item, inside(key)) for key, item in entries.items()}
            return self.encode(v.NEVER, path)
        pairs: list[Json] = [
            [self.encode(key, path[:1]), self.encode(item, inside(key))]
            for key, item in entries.items()
        ]
        return {"$map": pairs}

    def _secret(self, path: tuple[str, ...], **conversion: str) -> Json:
        name = snake("_".join(path)).upper()
        self.wants.append(f"The setting {_shown(path)} looks secret, so it is read from `{name}`")
        return {"$env": name, **conversion}

    def _with_alternative(self, term: t.Term, fallback: t.Term | None = None) -> t.Term:
        """Puts back an `||` that follows the term. One that gave no second value raises."""
        if not _OR.match(self._index.files[term.at.file].data, term.at.end):
            return term
        return t.Binary("||", term, fallback or t.Call(None, "raise", (), at=term.at), at=term.at)

    def _variable(self, term: t.Term, path: tuple[str, ...]) -> dict[str, Json] | None:
        """How to read the environment variable that the configuration reads here."""
        match term:
            case t.Call(t.Alias("System"), "fetch_env!", (t.String((str(name),)),)):
                return {"$env": name}
            case t.Call(t.Alias("System"), "get_env", (t.String((str(name),)),)):
                return {"$env": name, "default": None}
            case t.Call(t.Alias("System") as system, "get_env", (name_term, fallback)) | t.Binary(
                "||", t.Call(t.Alias("System") as system, "get_env", (name_term,)), fallback
            ):
                required = t.Call(system, "fetch_env!", (name_term,), at=term.at)
                return self._with_fallback(self._variable(required, path), fallback, path)
            case t.Call(t.Alias("String"), "to_integer", (text,)):
                return _as_integer(self._variable(text, path))
        return None

    def _with_fallback(
        self, variable: dict[str, Json] | None, fallback: t.Term, path: tuple[str, ...]
    ) -> dict[str, Json] | None:
        match fallback:
            case t.Call(None, "raise"):
                return variable
            case t.String((str(),) | () as parts) if variable:
                name, text = variable["$env"], "".join(map(str, parts))
                if _is_secret(text, path):
                    self.wants.append(
                        f"The default of {_shown(path)} looks secret, so `{name}` must be set"
                    )
                    return variable
                return {**variable, "default": text}
        return None


def _as_integer(variable: dict[str, Json] | None) -> dict[str, Json] | None:
    if variable is None:
        return None
    default = variable.get("default")
    if default is None:
        return {"$env": variable["$env"], "as": "integer"}
    is_number = isinstance(default, str) and re.fullmatch(r"[+-]?[0-9]{1,18}", default)
    return {**variable, "default": int(str(default)), "as": "integer"} if is_number else None


def _is_secret(text: str, path: tuple[str, ...]) -> bool:
    is_generated = _GENERATED.search(text) and not path[-1].endswith(("_id", "_ids"))
    return bool(text and (_names_secret(path) or _SECRET_TEXT.search(text) or is_generated))


def _names_secret(path: tuple[str, ...]) -> bool:
    return any(_SECRET_NAME.search(snake(part)) for part in path[1:])


def _shown(path: tuple[str, ...]) -> str:
    return "`" + " ".join(path) + "`"
