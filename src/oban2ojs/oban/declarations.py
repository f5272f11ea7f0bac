"""Finds the modules that are workers or Oban facades, however many macros lie between."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Function, Module, Use
from oban2ojs.model import terms as t
from oban2ojs.model.findings import Note

PRO_WORKERS = frozenset(
    {"Oban.Pro.Worker", "Oban.Pro.Chunk"}
    | {f"Oban.Pro.Workers.{kind}" for kind in ("Batch", "Chain", "Chunk", "Workflow")}
)
WORKER_MACROS = PRO_WORKERS | {"Oban.Worker"}

_OBAN_CODE = rb"use[\s(]+(?:Oban|Worker)\b|Oban\.insert"
_QUOTE = re.compile(rb"\bquote\b")
_JOB_LIBRARY = re.compile(r"Worker|Job|Oban")
_WORKER_USE = re.compile(rb"use[\s(]+(Oban\.(?:Pro\.)?Worker\w*(?:\.\w+)?)")


@dataclass(frozen=True)
class Declaration:
    module: Module
    macro: str  # the Oban module behind any wrapper
    uses: list[Use]  # several when an undecided condition chooses among them
    understood: bool = True  # false when a wrapper's code could not be worked out

    @property
    def term(self) -> t.Term:
        """Stands for the worker's own `use` line."""
        return t.Term(at=self.uses[0].origin)

    @property
    def is_pro(self) -> bool:
        return self.macro in PRO_WORKERS


class Declarations:
    def __init__(self, index: Index) -> None:
        self._index = index

    @cached_property
    def files(self) -> list[str]:
        """The files that name Oban, and those that use a macro which brings Oban code along."""
        found = {path for path, file in self._index.files.items() if b"Oban" in file.data}
        pending = [(path, re.compile(_OBAN_CODE)) for path in sorted(found)]
        followed: set[str] = set()
        while pending:
            path, carrier = pending.pop()
            data = self._index.files[path].data
            if (b"quote" not in data and b"defmacro" not in data) or not carrier.search(data):
                continue
            for module in self._index.modules_in(path):
                if module.name and module.name not in followed and self._carries(module, carrier):
                    followed.add(module.name)
                    calls = self._calls_for_code(module)
                    short = module.name.rpartition(".")[2]
                    for user in sorted(self._index.words.files_with(short)):
                        if calls.search(self._index.files[user].data):
                            found.add(user)
                            pending.append((user, calls))
        return sorted(found)

    def _code_makers(self, module: Module) -> list[Function]:
        """The module's macros, and the functions that build code for macros."""
        return [
            function
            for function in module.functions.values()
            if function.is_macro
            or any(self._index.search(one.at, _QUOTE) for one in function.clauses)
        ]

    def _carries(self, module: Module, carrier: re.Pattern[bytes]) -> bool:
        clauses = (clause for function in self._code_makers(module) for clause in function.clauses)
        return any(self._index.search(clause.at, carrier) for clause in clauses)

    def _calls_for_code(self, module: Module) -> re.Pattern[bytes]:
        """Matches where a file may ask the module for code."""
        short = re.escape(module.name.rpartition(".")[2])
        forms = [rf"{short},\s+as:"]
        for function in self._code_makers(module):
            name = re.escape(function.name)
            if function.name == "__using__":
                forms.append(rf"use[\s(]+[\w.{{, ]*\b{short}(?![\w.])")
            else:
                forms.append(rf"\b{name}(?!\w)" if function.is_macro else rf"{short}\.{name}(?!\w)")
        return re.compile("|".join(forms).encode())

    @cached_property
    def modules(self) -> list[Module]:
        index = self._index
        # Read them all first: a macro may add a module to a file other than the one being read.
        lists = [index.modules_in(path) for path in self.files]
        return [
            one for found in lists for one in found if one.name and index.module(one.name) is one
        ]

    @cached_property
    def workers(self) -> dict[str, Declaration]:
        declared = map(self._worker, self.modules)
        return {found.module.name: found for found in declared if found is not None}

    def _worker(self, module: Module) -> Declaration | None:
        if uses := [use for use in module.uses if use.module in WORKER_MACROS]:
            return Declaration(module, uses[0].module, uses)
        for use in module.uses:
            if not use.expanded and (macro := self._worker_macro_inside(use.module)):
                return Declaration(module, macro, [use], understood=False)
        return None

    def _worker_macro_inside(self, name: str) -> str | None:
        """What a wrapper that could not be expanded seems to `use`, from its text."""
        function = self._index.macro(name, "__using__", 1)
        for clause in function.clauses if function else ():
            found = self._index.search(clause.at, _WORKER_USE)
            if found and found[1].decode() in WORKER_MACROS:
                return found[1].decode()
        return None

    def duplicates(self) -> Iterator[Note]:
        """Workers that share their name with another module, and so are left out."""
        for path in self.files:
            for module in self._index.modules_in(path):
                chosen = self._index.module(module.name) if module.name else module
                if chosen and chosen is not module and module.live and self._worker(module):
                    message = f"{module.name} is defined again; the one in {chosen.at.file} is used"
                    yield Note(
                        "duplicate_worker", self._index.span(module.at), message, module.name
                    )

    def out_of_reach(self) -> Iterator[Note]:
        """Modules that seem to run Oban jobs by some means that is not read."""
        for module in self.modules:
            if module.name not in self.workers and (means := self._other_means(module)):
                message = (
                    f"{module.name} seems to run Oban jobs through {means}, and is not converted"
                )
                yield Note("unread_worker", self._index.span(module.at), message)

    def _other_means(self, module: Module) -> str | None:
        if any(self._index.mentions(use.at, b"AshOban") for use in module.uses):
            return "AshOban"
        if module.function("perform", 1) is None or not self._index.mentions(module.at, b"Oban"):
            return None
        for use in module.uses:
            if (
                not use.expanded
                and _JOB_LIBRARY.search(use.module)
                and use.module != "Oban.Testing"
            ):
                return f"`use {use.module}`"
        for statement, scope in module.statements:
            match statement:
                case t.Attribute("behaviour", named) if scope.resolve(named) == "Oban.Worker":
                    return "`@behaviour Oban.Worker`"
        return None

    @cached_property
    def facades(self) -> dict[str, Use]:
        """The modules that say `use Oban`."""
        return {one.name: use for one in self.modules for use in one.uses if use.module == "Oban"}
