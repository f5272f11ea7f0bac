"""An instance's options on the nodes that run jobs, where a run-time test tells nodes apart."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from oban2ojs.elixir import values as v
from oban2ojs.model import terms as t
from oban2ojs.oban.facts import term_of
from oban2ojs.oban.versions import Version

_ABSENT = v.Atom("not given")
_TESTING_MODES = (v.Atom("manual"), v.Atom("inline"))
_NO_PEER = (False, v.module_atom("Oban.Peers.Disabled"))
ISOLATED_PEER = v.module_atom("Oban.Peers.Isolated")
_PEERS_SINCE = (2, 11)
_LISTS = ("queues", "plugins", "crontab")
_WORK = (*_LISTS, "cron")
_NOTHING: tuple[v.Value, ...] = (False, None, [])


class Switch(NamedTuple):
    """A run-time test that the reading leaves out of account."""

    test: t.Term
    effect: str  # words to follow "decides"


class Options:
    """The versions of an instance's options that some nodes have."""

    def __init__(self, versions: list[v.Value], decider: t.Term, tests: Mapping[str, t.Term]):
        self.versions = versions
        self.value = v.either(versions, decider)
        self._decider = decider
        self._tests = tests

    def only(self, versions: list[v.Value]) -> "Options":
        return Options(versions or self.versions, self._decider, self._tests)

    def test_of(self, key: str) -> t.Term:
        """What chooses among the values of an option."""
        own = [self.of(one, key) for one in self.versions]
        inner = [one.condition for one in own if isinstance(one, v.Choice)]
        return next(iter(inner), self._tests.get(key, self._decider))

    def of(self, version: v.Value, key: str, default: v.Value = None) -> v.Value:
        return v.lookup(version, v.Atom(key), default, self._decider)

    def get(self, key: str, default: v.Value = None) -> v.Value:
        found = self.of(self.value, key, default)
        if isinstance(found, v.Choice) and len(self.versions) > 1:
            return replace(found, condition=self.test_of(key), term=self.test_of(key))
        return found

    def pairs(self, key: str) -> list[v.Value]:
        items = (item for one in self.versions for item in v.elements(one, self._decider))
        return [v.bare(item) for item in items if v.key_of(item) == v.Atom(key)]

    def term(self, key: str, fallback: t.Term) -> t.Term:
        """Where an option is written."""
        return term_of(next(iter(self.pairs(key)), None), fallback)

    def switched_on(self, key: str) -> v.Value:
        """An option on the nodes where it is not switched off. Leaving it out is no switch."""
        value = self.get(key, _ABSENT)
        off = _NOTHING if key in _LISTS else (False, None)
        on = [one for one in v.options(value) if one not in off]
        on = [None if one is _ABSENT else one for one in on]
        if key == "queues":
            on = [one for one in on if one is not None]
        return v.either(on, self.test_of(key)) if on else None


class Nodes:
    """Applications commonly switch queues and plugins off on web nodes or in a console.

    Where a run-time test chooses between everything and nothing, the nodes with nothing are left
    out of account, and `switches` lists the test.
    """

    def __init__(
        self, options: v.Value, term: t.Term, tests: Mapping[str, t.Term], version: Version
    ) -> None:
        decider = options.condition if isinstance(options, v.Choice) else term
        self._version = version
        self._all = every = Options(list(v.options(options)), decider, tests)
        live = [one for one in every.versions if every.of(one, "testing") not in _TESTING_MODES]
        self.testing = not live
        self.live = every.only(live)
        busy = [one for one in live if any(every.of(one, key) for key in _WORK)]
        self.working = every.only(busy or live)
        # Only the leader runs plugins, and makes scheduled jobs and retries available.
        leading = [one for one in self.working.versions if True in self._leadership(one)]
        self.leaderless = not leading
        self.leading = self.working.only(leading)

    def _leadership(self, options: v.Value) -> set[bool]:
        peers = v.options(self._all.of(options, "peer"))
        if self._all.of(options, "plugins") is False:
            return {False}
        return {self._version < _PEERS_SINCE or self._can_lead(peer) for peer in peers}

    def _can_lead(self, peer: v.Value) -> bool:
        module, options = peer if isinstance(peer, tuple) and len(peer) == 2 else (peer, [])
        abstains = module == ISOLATED_PEER and self._all.of(options, "leader?") is False
        return module not in _NO_PEER and not abstains

    def switches(self) -> Iterator[Switch]:
        every = self._all
        if self.testing:
            return
        modes = v.options(every.get("testing"))
        unsure = any(isinstance(mode, v.Runtime) for mode in modes) and every.pairs("testing")
        if unsure or any(mode in _TESTING_MODES for mode in modes):
            yield Switch(self._test("testing", modes), "whether Oban is in testing mode")
        for key in (*_WORK, "pruner"):
            values = v.options(every.get(key, _ABSENT))
            on = [one for one in values if one not in (*_NOTHING, _ABSENT)]
            off = [one for one in values if one in _NOTHING]
            if on and (off or (key == "queues" and _ABSENT in values)):
                yield Switch(every.test_of(key), f"whether `{key}` is switched off")
        peers = v.options(every.get("peer"))
        unsure = any(isinstance(peer, v.Runtime) for peer in peers) and every.pairs("peer")
        if unsure or len(set(map(self._can_lead, peers))) > 1:
            yield Switch(self._test("peer", peers), "whether a node can lead, and so run cron")

    def _test(self, key: str, values: tuple[v.Value, ...]) -> t.Term:
        only = values[0] if len(values) == 1 else None
        return only.term if isinstance(only, v.Runtime) else self._all.test_of(key)
