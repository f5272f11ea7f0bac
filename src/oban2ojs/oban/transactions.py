"""Whether a call can run inside a database transaction, there or through its callers."""

import re

from oban2ojs.elixir.callers import Callers, enclosing
from oban2ojs.elixir.evaluate import Evaluator
from oban2ojs.elixir.modules import Function
from oban2ojs.elixir.sites import Site, SiteFinder, target_of
from oban2ojs.elixir.words import word_pattern
from oban2ojs.model import terms as t

# How many callers back a transaction is looked for.
_MAX_CALLERS = 4
# How many times a function is followed through a variable or a parameter.
_MAX_HANDOVERS = 3
_OPENERS = frozenset({"transaction", "transact", "prepare_changes"})
_MAY_OPEN = re.compile(rb"transact|Multi|prepare_changes")
_OTHER_PROCESS = frozenset({"Task", "Task.Supervisor", "Agent", "Process"})


class Transactions:
    def __init__(self, evaluator: Evaluator, callers: Callers) -> None:
        self._evaluator = evaluator
        self._callers = callers
        self._known: dict[tuple[Function, int], bool] = {}

    def surround(self, site: Site, callers_left: int = _MAX_CALLERS) -> bool:
        verdict = self._lexically(site, _MAX_HANDOVERS)
        function = enclosing(site)
        if verdict is not None or function is None or callers_left == 0:
            return bool(verdict)
        if (function, callers_left) not in self._known:
            self._known[function, callers_left] = any(
                self.surround(call, callers_left - 1)
                for call in self._callers.of(function, _MAY_OPEN if callers_left == 1 else None)
                if enclosing(call) is not function or self._lexically(call, _MAX_HANDOVERS)
            )
        return self._known[function, callers_left]

    def _lexically(self, site: Site, handovers: int, is_function: bool = False) -> bool | None:
        """True inside a transaction's function, False inside another process's, else None."""
        for outer in site.ancestors():
            deferred = is_function or isinstance(site.term, t.Fn | t.Capture | t.FunctionRef)
            in_block = isinstance(outer.term, t.Call) and site.term in outer.term.blocks.values()
            if deferred or in_block:
                verdict = self._runs_it(outer, site.term, handovers)
                if verdict is not None:
                    return verdict
            site, is_function = outer, False
        return None

    def _runs_it(self, taker: Site, function: t.Term, handovers: int) -> bool | None:
        match taker.term:
            case t.Binary("=", t.Var(name)) if handovers and taker.clause:
                return self._through_variable(taker, name, handovers) or None
        target = target_of(self._evaluator, taker)
        if target is None or not isinstance(taker.term, t.Call):
            return None
        module, name, arity = target
        if name in _OPENERS or module == "Ecto.Multi":
            return True
        if module in _OTHER_PROCESS or (module == "Kernel" and name.startswith("spawn")):
            return False
        if module is None or not self._evaluator.index.declares(module):
            return "transaction" in name or None  # a dependency's wrapper, told by its name
        if function not in taker.term.args or not handovers:
            return None
        position = taker.term.args.index(function)
        return self._through_parameter(module, name, arity, position, handovers) or None

    def _through_variable(self, site: Site, name: str, handovers: int) -> bool:
        assert site.clause is not None
        uses = SiteFinder(self._evaluator, word_pattern(name)).in_clause(site.module, site.clause)
        return any(
            self._lexically(use, handovers - 1, is_function=True)
            for use in uses
            if isinstance(use.term, t.Var) and use.term.name == name
        )

    def _through_parameter(
        self, module: str, name: str, arity: int, position: int, handovers: int
    ) -> bool:
        """Whether a function of the application runs the function it is given in a transaction."""
        index = self._evaluator.index
        homes = [index.files[path].data for path in index.homes(module)]
        if not any(map(_MAY_OPEN.search, homes)):
            return False
        owner = index.module(module)
        function = owner.function(name, arity) if owner else None
        if owner is None or function is None:
            return False
        place = function.given_positions(arity)[position]
        return any(
            self._through_variable(
                Site(param, clause.scope, None, owner, clause), param.name, handovers
            )
            for clause in function.clauses
            if isinstance(param := clause.params[place], t.Var)
        )
