"""Reads an instance's options: engine, queues and plugins."""

from collections.abc import Iterator

from oban2ojs.config import Config
from oban2ojs.elixir import values as v
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.quoting import is_text
from oban2ojs.model.oban import Instance
from oban2ojs.oban import engines
from oban2ojs.oban.facts import unknown
from oban2ojs.oban.nodes import Nodes, Switch
from oban2ojs.oban.plugins import Plugins
from oban2ojs.oban.queues import queue_switches, read_queues
from oban2ojs.oban.setups import Setup
from oban2ojs.oban.versions import Version

_QUEUE_SERVICES = ("Oban.Queues", "Oban.Pro.Queues")


class InstanceReader:
    """Reads the options as a node that runs jobs has them."""

    def __init__(self, index: Index, setup: Setup, version: Version) -> None:
        self._index = index
        self.setup = setup
        self.version = version
        self.nodes = Nodes(setup.options, setup.term, setup.tests, version)
        self.plugins = Plugins(index, self.nodes, setup.term)

    def _queue_lists(self) -> list[v.Value]:
        """The `queues` option, and what Pro's plugins add to it."""
        if self.nodes.testing:
            return []
        options = self.nodes.working
        term = options.term("queues", self.setup.term)

        def listed(given: v.Value) -> v.Value:
            match given:
                case tuple((module, own)) if v.module_name(module) in _QUEUE_SERVICES:
                    return v.lookup(own, v.Atom("queues"), [], term)
            return given or []

        return [v.each(options.switched_on("queues"), listed)] + [
            plugin.get("queues", [])
            for plugin in self.plugins.uses
            if plugin.module.endswith("DynamicQueues") or plugin.module in _QUEUE_SERVICES
        ]

    def switches(self) -> list[Switch]:
        queues = [
            one for given in self._queue_lists() for one in queue_switches(given, self.setup.term)
        ]
        return [*self.nodes.switches(), *queues, *self.plugins.switches()]

    def instance(self, config: Config) -> Instance:
        index, setup, options = self._index, self.setup, self.nodes.working
        term = setup.term
        listing = options.term("queues", term)
        entries = [item for given in self._queue_lists() for item in v.elements(given, listing)]
        queues, other_queues = read_queues(index, entries, config.limits, options.test_of("queues"))
        prefix, trigger = options.get("prefix", "public"), options.get("insert_trigger", True)
        keys = map(v.key_of, v.elements(options.value, term))
        places = engines.places(index, setup, self.nodes.live)
        return Instance(
            name=setup.name,
            span=index.span(term),
            otp_app=setup.otp_app,
            repo=next(self._repos(), None),
            engine=engines.in_force(index, options, term),
            prefix=prefix if is_text(prefix) else unknown(index, prefix, term),
            queues=queues,
            other_queues=other_queues,
            plugins=self.plugins.described(),
            other_plugins=self.plugins.others,
            prune_after=None if self.nodes.leaderless else self.plugins.prune_after(),
            insert_trigger=trigger if isinstance(trigger, bool) else unknown(index, trigger, term),
            written=tuple(dict.fromkeys(key.name for key in keys if isinstance(key, v.Atom))),
            without_engine=engines.left_out(index, setup, self.nodes.live),
            engine_choices=engines.choices(self.nodes.live),
            engine_spans=tuple(places),
            engine_names={span: name for span, name in places.items() if name},
        )

    def _repos(self) -> Iterator[str]:
        """Since Oban 2.24, the repo may come with options."""
        for repo in v.options(self.nodes.working.get("repo")):
            if name := v.module_name(repo[0] if isinstance(repo, tuple) and repo else repo):
                yield name
