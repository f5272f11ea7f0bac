"""Reads an instance's options: engine, queues and plugins."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from oban2ojs.config import Config
from oban2ojs.elixir import values as v
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.quoting import is_text
from oban2ojs.elixir.sites import SiteFinder
from oban2ojs.elixir.walk import keywords
from oban2ojs.model import terms as t
from oban2ojs.model.oban import Instance, Plugin, Queue
from oban2ojs.model.source import PartialJson, Span, Unknown
from oban2ojs.oban.facts import plain, span_of, term_of, unknown, value_term
from oban2ojs.oban.option_values import seconds
from oban2ojs.oban.setups import Setup

# Oban's unreleased spelling gives these plugins a key of their own.
_SERVICES = {
    key: f"Oban.Plugins.{key.title()}" for key in ("cron", "pruner", "lifeline", "reindexer")
}
_BRIDGE_ENGINE = re.compile(r".*\.OJS\.Engine\.(Basic|Lite|Dolphin|Smart)")
_ENGINE = re.compile(rb"engine:")
_DEFAULT_PRUNE_AGE = 60
_ABSENT = v.Atom("not given")


@dataclass(frozen=True, slots=True)
class PluginUse:
    module: str
    options: v.Value
    term: t.Term
    condition: t.Term | None


class InstanceReader:
    """Reads the options as a node that runs jobs has them.

    Applications commonly switch queues and plugins off on web nodes or in a console. Where a
    run-time test chooses between everything and nothing, the other nodes are left out of account.
    """

    def __init__(self, index: Index, options: v.Value, term: t.Term) -> None:
        self._index = index
        self._term = term
        working = [one for one in v.options(options) if not self._is_testing(one)]
        self.testing = not working
        working = [one for one in working if v.lookup(one, v.Atom("queues"), [], term)] or working
        self._options = (
            v.either(working, options.condition)
            if working and isinstance(options, v.Choice)
            else options
        )
        self._decider = options.condition if isinstance(options, v.Choice) else term
        self.other_plugins: Unknown | None = None
        self.plugins = self._plugins()

    def _is_testing(self, options: v.Value) -> bool:
        modes = v.lookup(options, v.Atom("testing"), None, self._term)
        return modes in (v.Atom("manual"), v.Atom("inline"))

    def get(self, key: str, default: v.Value = None) -> v.Value:
        return v.lookup(self._options, v.Atom(key), default, self._term)

    def _pair(self, key: str) -> v.Value:
        pairs = (v.bare(item) for item in v.elements(self._options, self._term))
        return next((pair for pair in pairs if v.key_of(pair) == v.Atom(key)), None)

    def running(self, key: str) -> list[v.Value]:
        """A list option, on the nodes where it is not switched off."""
        value = self.get(key, _ABSENT if key != "queues" else [])
        on = [one for one in v.options(value) if one not in (False, None, [])]
        if self.testing or not on:
            return []
        on = [[] if one is _ABSENT else one for one in on]
        condition = value.condition if isinstance(value, v.Choice) else self._term
        return v.elements(v.either(on, condition), term_of(self._pair(key), self._term))

    def _plugins(self) -> list[PluginUse]:
        found = []
        items = self.running("plugins")
        if self.get("plugins") is not False:
            for key, module in _SERVICES.items():
                match self.get(key):
                    case list() as options if not self.testing:
                        items = [*items, (v.module_atom(module), options)]
                    case v.Atom() | tuple() | v.Runtime() | v.Choice() as service if self._pair(
                        key
                    ):
                        items = [*items, service]
            if crontab := self.running("crontab"):
                legacy = [(v.Atom("crontab"), crontab), (v.Atom("timezone"), self.get("timezone"))]
                items = [*items, (v.module_atom(_SERVICES["cron"]), legacy)]
        for item in items:
            condition = item.condition if isinstance(item, v.Some | v.Choice) else None
            for plugin in v.options(v.bare(item)):
                first, *rest = plugin if isinstance(plugin, tuple) and plugin else [plugin]
                if name := v.module_name(first):
                    term = term_of(plugin, term_of(self._pair("plugins"), self._term))
                    found.append(PluginUse(name, rest[0] if rest else [], term, condition))
                elif v.truth(first) is not False:
                    self.other_plugins = self.other_plugins or unknown(
                        self._index, first, self._term
                    )
        return found

    def instance(self, setup: Setup, config: Config) -> Instance:
        index, term = self._index, self._term
        queues, other_queues = self._queues(config)
        plugins = {
            one.module: Plugin(one.module, index.span(one.term), self._plugin_options(one))
            for one in self.plugins
        }
        engine = self.get("engine", v.module_atom("Oban.Engines.Basic"))
        prefix, trigger = self.get("prefix", "public"), self.get("insert_trigger", True)
        keys = map(v.key_of, v.elements(self._options, term))
        other_engines = _configured_engines(index, setup)
        return Instance(
            name=setup.name,
            span=index.span(setup.term),
            otp_app=setup.otp_app,
            repo=next(filter(None, map(v.module_name, v.options(self.get("repo")))), None),
            engine=_engine(v.module_name(engine)) or unknown(index, engine, term),
            prefix=prefix if is_text(prefix) else unknown(index, prefix, term),
            queues=queues,
            other_queues=other_queues,
            plugins=tuple(plugins.values()),
            other_plugins=self.other_plugins,
            prune_after=self._prune_after(),
            insert_trigger=trigger if isinstance(trigger, bool) else unknown(index, trigger, term),
            written=tuple(dict.fromkeys(key.name for key in keys if isinstance(key, v.Atom))),
            repo_span=next(iter(self._value_spans("repo")), None),
            engine_spans=tuple(dict.fromkeys([*self._value_spans("engine"), *other_engines])),
            started_in=setup.started_in,
        )

    def _value_spans(self, key: str) -> list[Span]:
        pairs = [v.bare(item) for item in v.elements(self._options, self._term)]
        return [
            self._index.span(value_term(pair, self._term))
            for pair in pairs
            if v.key_of(pair) == v.Atom(key) and isinstance(pair, v.PlacedTuple)
        ]

    def _plugin_options(self, plugin: PluginUse) -> dict[str, PartialJson]:
        keys = [v.key_of(item) for item in v.elements(plugin.options, plugin.term)]
        return {
            key.name: plain(
                self._index, v.lookup(plugin.options, key, None, plugin.term), plugin.term
            )
            for key in keys
            if isinstance(key, v.Atom) and key.name != "crontab"
        }

    def _prune_after(self) -> int | Unknown | None:
        for plugin in self.plugins:
            if plugin.module.endswith("DynamicPruner"):
                age = v.lookup(plugin.options, v.Atom("mode"), None, plugin.term)
                age = (
                    age[1] if isinstance(age, tuple) and age[:-1] == (v.Atom("max_age"),) else None
                )
            elif plugin.module.endswith("Pruner"):
                default = _DEFAULT_PRUNE_AGE if plugin.module.startswith("Oban.") else None
                age = v.lookup(plugin.options, v.Atom("max_age"), default, plugin.term)
            else:
                continue
            return seconds(age) or unknown(self._index, age, plugin.term)
        return self.other_plugins

    def _queues(self, config: Config) -> tuple[tuple[Queue, ...], Unknown | None]:
        items = self.running("queues")
        for plugin in self.plugins:
            if plugin.module.endswith("DynamicQueues"):
                listed = v.lookup(plugin.options, v.Atom("queues"), [], plugin.term)
                items = [*items, *v.elements(listed, plugin.term)]
        versions: dict[str, list[tuple[v.Value, ...]]] = {}
        other = None
        for item in items:
            for pair in v.options(v.bare(item)):
                if isinstance(pair, tuple) and isinstance(key := v.key_of(pair), v.Atom):
                    versions.setdefault(key.name, []).append(pair)
                elif v.truth(pair) is not False:
                    other = other or unknown(self._index, pair, self._term)
        return tuple(self._queue(name, pairs, config) for name, pairs in versions.items()), other

    def _queue(self, name: str, pairs: list[tuple[v.Value, ...]], config: Config) -> Queue:
        index, term = self._index, term_of(pairs[0], self._term)
        given = (
            pairs[0][1] if len(pairs) == 1 else v.either([pair[1] for pair in pairs], self._decider)
        )

        def setting(key: str, default: v.Value) -> v.Value:
            return v.each(
                given,
                lambda one: (
                    v.lookup(one, v.Atom(key), default, term) if isinstance(one, list) else default
                ),
            )

        listed = [one for one in v.options(given) if isinstance(one, list)]
        keys = {key.name for one in listed for key in map(v.key_of, one) if isinstance(key, v.Atom)}
        global_limit = setting("global_limit", None)
        if isinstance(global_limit, list):
            global_limit = v.lookup(global_limit, v.Atom("allowed"), None, term)
        limit = setting("limit", setting("local_limit", global_limit)) if listed else given
        if isinstance(limit, v.Choice):
            limit = [*limit.options, v.Runtime(limit.condition)]  # so that the cause is named
        limit, paused = config.limits.get(name, limit), setting("paused", False)
        return Queue(
            name=name,
            limit=int(limit) if v.is_integer(limit) and limit > 0 else unknown(index, limit, term),
            span=span_of(index, pairs[0], term),
            paused=paused if isinstance(paused, bool) else unknown(index, paused, term),
            extra_options=tuple(sorted(keys - {"limit", "local_limit", "paused"})),
        )


def _configured_engines(index: Index, setup: Setup) -> Iterator[Span]:
    """The `engine:` of each `config` call for this instance, whatever its environment."""
    if not isinstance(setup.term, t.Call) or len(setup.term.args) != 3:
        return
    wanted = list(map(index.text, setup.term.args[:2]))
    for path in index.settings.files:
        for site in (
            SiteFinder(index.evaluator, _ENGINE).in_file(path)
            if b"engine:" in index.files[path].data
            else ()
        ):
            match site.term:
                case t.Call(_, "config", (app, key, options)) if [
                    index.text(app),
                    index.text(key),
                ] == wanted:
                    if engine := (keywords(options) or {}).get("engine"):
                        yield index.span(engine)


def _engine(module: str | None) -> str | None:
    """The engine itself, where the Elixir target has put its wrapper around one."""
    wrapped = _BRIDGE_ENGINE.fullmatch(module or "")
    if wrapped is None:
        return module
    return "Oban.Pro.Engines.Smart" if wrapped[1] == "Smart" else f"Oban.Engines.{wrapped[1]}"
