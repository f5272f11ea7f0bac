"""The part of the application environment that bodies read, as the content of settings.json."""

from __future__ import annotations

import re
from collections.abc import Sequence

from oban2ojs import ir
from oban2ojs.elixir import values as v
from oban2ojs.elixir.formulas import FormulaSettings
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Module
from oban2ojs.lower.nodes import module_named
from oban2ojs.lower.setting_json import UNKNOWN, SettingEncoder
from oban2ojs.model import terms as t
from oban2ojs.model.source import Json


class Settings:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._formulas = FormulaSettings(index)
        self._content: dict[str, dict[str, Json]] = {}
        self._wants: dict[tuple[str, str], list[str]] = {}

    def content(self) -> dict[str, Json]:
        return {app: dict(sorted(keys.items())) for app, keys in sorted(self._content.items())}

    def read(
        self, module: Module | None, ref: ir.Ref, args: Sequence[ir.Expr], call: t.Call
    ) -> list[str] | None:
        """Records what a call in `module` can read, and returns what the user must fill in.

        None if the source does not tell what it reads.
        """
        app, key = _atom_name(args[0]), _atom_name(args[1]) if len(args) > 1 else None
        keys = None if app is None else [key] if key else self._every_key(app)
        if app is None or keys is None:
            return None
        wants: list[str] = []
        source = self._index.text(module.at) if module and len(args) > 1 and not key else None
        for name in keys:
            # A key that is computed is most likely one that the worker names.
            if source is not None and not re.search(rf":{re.escape(name)}\b", source):
                self._content.setdefault(app, {}).setdefault(name.removeprefix("Elixir."), UNKNOWN)
                continue
            if (app, name) not in self._wants:
                self._add(app, name, ref.name.startswith("compile_env"), call)
            wants += self._wants[app, name]
        return wants

    def _every_key(self, app: str) -> list[str] | None:
        """None if a key may be set that the source does not name."""
        settings, changed = self._index.settings, self._index.changed_settings.keys(app)
        is_whole = not any(script.unread or script.unseen for script in settings.scripts)
        if changed is None or not is_whole or not self._in_sight():
            return None
        return list(
            dict.fromkeys([*(a.key for a in settings.assignments() if a.app == app), *changed])
        )

    def _in_sight(self) -> bool:
        """Whether a key that no file sets is known to be unset."""
        is_project = any(path.rpartition("/")[2] == "mix.exs" for path in self._index.files)
        return is_project or bool(self._index.settings.folders)

    def _add(self, app: str, key: str, compile_time: bool, call: t.Call) -> None:
        index, name = self._index, key.removeprefix("Elixir.")
        encoder = SettingEncoder(index, call)
        changed = None if compile_time else index.changed_settings.value(app, key)
        value = changed[0] if changed else self._configured(app, key, compile_time, call)
        if value is not v.UNSET:
            self._content.setdefault(app, {})[name] = encoder.encode(value, (app, name))
        self._wants[app, key] = encoder.wants
        if changed and isinstance(value, v.Runtime):
            at = changed[1].at
            self._wants[app, key] = [f"The setting `{app} {name}` may be changed by {at.file}"]

    def _configured(self, app: str, key: str, compile_time: bool, call: t.Call) -> v.Value:
        settings = self._index.settings
        if not settings.folders and self._in_sight():
            return v.UNSET if compile_time else settings.declared(app, key, v.UNSET, call)
        value = settings.get(app, key, v.UNSET, call, compile_time=compile_time)
        if v.is_known(value):
            return value
        formula = self._formulas.get(app, key, v.UNSET, call, compile_time=compile_time)
        # A formula's branch that sets nothing would not fall back on mix.exs.
        return formula if settings.declared(app, key, v.UNSET, call) is v.UNSET else value


def _atom_name(value: ir.Expr) -> str | None:
    """A key, or the first key of the path that `compile_env` may be given."""
    if isinstance(value, ir.ListOf) and value.items:
        value = value.items[0]
    module = module_named(value)
    return module and (module[1:] if module.startswith(":") else f"Elixir.{module}")
