"""Puts the bridge's wrapper around the engine of each Oban instance."""

import re
from collections.abc import Iterator

from oban2ojs.emit.elixir.edits import Edit, insert_items
from oban2ojs.model.bridge import ManualStep
from oban2ojs.model.oban import INLINE_ENGINE, WRAPPED_BY_HAND, Instance
from oban2ojs.model.source import SourceFile, Span, Unknown

_BASIC = "Oban.Engines.Basic"
_WRAPPERS = {
    _BASIC: "Basic",
    "Oban.Queue.BasicEngine": "Basic",
    "Oban.Engines.Lite": "Lite",
    "Oban.Engines.Dolphin": "Dolphin",
    "Oban.Pro.Engines.Smart": "Smart",
    "Oban.Pro.Engine": "Smart",
    "Oban.Pro.Queue.SmartEngine": "Smart",
}
# What Oban picks when it is given one of these engines by its own name.
_DEFAULTS = {
    "Lite": {"notifier": "Oban.Notifiers.PG", "peer": "Oban.Peers.Isolated", "prefix": "false"},
    "Dolphin": {"notifier": "Oban.Notifiers.PG", "peer": "{bridge}.Peer", "prefix": "false"},
}


class Engines:
    def __init__(self, files: dict[str, SourceFile], bridge: str) -> None:
        self._files = files
        self._bridge = bridge
        self._names = _WRAPPERS | {self._module(name): name for name in _WRAPPERS.values()}
        self._used: set[str] = set()

    def wrappers(self) -> dict[str, str]:
        """The engine inside each wrapper that `wrap` has named so far."""
        inner = {name: engine for engine, name in reversed(_WRAPPERS.items())}
        return {name: inner[name] for name in sorted(self._used or {"Basic"})}

    def wrap(self, instance: Instance) -> Iterator[Edit | ManualStep]:
        self._used |= {self._names[one] for one in instance.engine_choices if one in self._names}
        for span in instance.engine_spans:
            yield from self._replace(instance, span)
        if instance.without_engine is not None:
            yield from self._add(instance, instance.without_engine)
        name = self._names.get(instance.engine, "") if isinstance(instance.engine, str) else ""
        # Oban fills these in for its own engine, but not for a wrapper that the user has named.
        if self._missing(instance, name) and not _WRAPPERS.keys() & instance.engine_choices:
            options = ", ".join(self._missing(instance, name))
            yield ManualStep(instance.span, f"give {instance.name} the options `{options}`")

    def unconfigured(self, span: Span, otp_app: str) -> ManualStep:
        return ManualStep(
            span,
            f"Oban's options could not be read; where it is started, end them with {self._put()}, "
            f"or add `config :{otp_app}, Oban, engine: {self._module('Basic')}` if it reads that",
        )

    def _add(self, instance: Instance, repos: tuple[Span, ...]) -> Iterator[Edit | ManualStep]:
        """For the nodes that have Oban's default engine."""
        self._used.add("Basic")
        pair = f"engine: {self._module('Basic')}"
        keys = {repo: key for repo in repos if (key := self._key(repo, b"repo"))}
        # Next to another engine, the added line might override it.
        only_basic = all(self._names.get(one) == "Basic" for one in instance.engine_choices)
        if instance.engine == _BASIC and only_basic and repos and len(keys) == len(repos):
            yield from (insert_items(self._files[at.file], key, [pair]) for at, key in keys.items())
        elif instance.engine_choices:
            message = f"only some nodes give {instance.name} an engine; give the others `{pair}`"
            yield ManualStep(instance.span, message)
        elif isinstance(instance.engine, Unknown):
            message = (
                f"the options of {instance.name} are computed; end them with {self._put()}. If "
                f"they name another engine, put in a module that holds only {self._recipe()}"
            )
            yield ManualStep(instance.span, message)
        else:
            yield ManualStep(instance.span, f"add `{pair}` to the options of {instance.name}")

    def _missing(self, instance: Instance, name: str) -> list[str]:
        return [
            f"{key}: {value.format(bridge=self._bridge)}"
            for key, value in _DEFAULTS.get(name, {}).items()
            if key not in instance.written
        ]

    def _replace(self, instance: Instance, span: Span) -> Iterator[Edit | ManualStep]:
        file = self._files[span.file]
        written = instance.engine_names.get(span, "")
        name = self._names.get(written)
        if name is None:
            if written not in (INLINE_ENGINE, WRAPPED_BY_HAND):
                yield self._own_engine(span, instance)
            return
        self._used.add(name)
        if written == self._module(name):
            return
        missing = self._missing(instance, name)
        key = self._key(span, b"engine")
        # A peer of the user's choosing may be the one that needs to see the Dolphin engine.
        if (missing and not key) or (name == "Dolphin" and "peer" in instance.written):
            options = [f"engine: {self._module(name)}", *missing]
            if name == "Dolphin" and "peer" in instance.written:
                options.append(f"peer: {self._bridge}.Peer")
            yield ManualStep(span, f"give {instance.name} the options `{', '.join(options)}`")
            return
        yield Edit(span.file, span.start, span.end, self._module(name).encode())
        if missing and key:
            yield insert_items(file, key, missing)

    def _own_engine(self, span: Span, instance: Instance) -> ManualStep:
        engine = instance.engine
        if span not in instance.engine_names and isinstance(engine, str) and engine in _WRAPPERS:
            wrapper = self._module(_WRAPPERS[engine])
            message = f"the engine of {instance.name} is computed; make it `{wrapper}`"
            return ManualStep(span, message)
        return ManualStep(
            span,
            f"the engine of {instance.name} is not one of Oban's by name; give it a module that "
            f"holds only {self._recipe()}",
        )

    def _put(self) -> str:
        return f"`|> Keyword.put(:engine, {self._module('Basic')})`"

    def _recipe(self) -> str:
        return f"`use {self._bridge}.Engine, wraps: TheEngine`"

    def _key(self, value: Span, name: bytes) -> int | None:
        """Where `name:` starts, if that is what stands before the value."""
        data = self._files[value.file].data
        found = re.search(rb"\b%b:\s+\Z" % name, data[: value.start])
        return found.start() if found else None

    def _module(self, name: str) -> str:
        return f"{self._bridge}.Engine.{name}"
