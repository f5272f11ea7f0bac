"""An application's files, parsed only when something in them is asked for."""

import re
import sys
from abc import ABC, abstractmethod
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from oban2ojs.elixir.modules import Function, Module
from oban2ojs.elixir.parser import ParsedFile, Unreadable
from oban2ojs.elixir.scope import Scope
from oban2ojs.elixir.sizes import Sizes
from oban2ojs.elixir.supplied import Supplied
from oban2ojs.elixir.values import Value
from oban2ojs.elixir.withholding import Withholding
from oban2ojs.elixir.words import Words
from oban2ojs.model import terms as t
from oban2ojs.model.secrets import is_configuration, masked
from oban2ojs.model.source import SourceFile, Span

_DEFMODULE = re.compile(rb"defmodule[\s(]+(?:__MODULE__\.|Elixir\.)?([A-Z][\w.]*)")
# Terms are walked recursively, several frames to a level, and functions are entered on the way.
_RECURSION_LIMIT = 20_000


class Catalog(ABC):
    """Reading a module or a setting takes evaluation, which looks things up here. So those two
    are left to `Index`, which has an evaluator."""

    def __init__(self, files: Iterable[SourceFile], env: str = "prod") -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
        self.files = {file.path: file for file in files}
        self.env = env
        self.failures: dict[str, Unreadable] = {}  # among the files asked for so far
        self.words = Words(self.files)
        self.supplied = Supplied()
        self.withholding = Withholding(self.files, self.supplied)
        self.sizes = Sizes()
        self._parsed: dict[str, ParsedFile | None] = {}
        self._by_file: dict[str, list[Module]] = {}
        self._by_name: dict[str, Module] = {}
        self._homes: dict[str, list[str]] = {}

    @abstractmethod
    def _read_modules(self, body: t.Term) -> None:
        """Registers the modules that a file's body defines."""

    @abstractmethod
    def setting(self, app: str, key: str, default: Value, term: t.Term, early: bool) -> Value:
        """What `Application.get_env` gives, at compile time if `early`."""

    def parsed(self, path: str) -> ParsedFile | None:
        if path not in self._parsed:
            try:
                self._parsed[path] = ParsedFile(self.files[path])
            except Unreadable as failure:
                self._parsed[path] = None
                self.failures[path] = failure
        return self._parsed[path]

    def modules_in(self, path: str) -> list[Module]:
        """The modules of a file, after a nameless one for the code outside them."""
        if path not in self._by_file:
            self._by_file[path] = []
            if parsed := self.parsed(path):
                try:
                    self._read_modules(parsed.body)
                except Unreadable as failure:
                    self._refuse(path, failure)
        return self._by_file[path]

    def _refuse(self, path: str, failure: Unreadable) -> None:
        """Forgets what was read of a file before it turned out to be past a limit."""
        self.failures[path] = failure
        for module in self._by_file[path]:
            if self._by_name.get(module.name) is module:
                del self._by_name[module.name]
        self._by_file[path] = []

    def register(self, module: Module) -> None:
        """Of modules with one name, a live one wins, then a compiled one, then the first."""
        self._by_file.setdefault(module.at.file, []).append(module)
        rival = self._by_name.setdefault(module.name, module)
        self._by_name[module.name] = min(rival, module, key=_precedence)

    def module(self, name: str) -> Module | None:
        for path in self.homes(name):
            if name not in self._by_name:
                self.modules_in(path)
        return self._by_name.get(name)

    def declares(self, name: str) -> bool:
        """Whether the module seems to be the application's own, told without parsing."""
        return name in self._by_name or bool(self.homes(name))

    def homes(self, name: str) -> list[str]:
        """The files that may define a module, under its full name or nested in another."""
        if name not in self._homes:
            written = self._declarations
            found = list(written.get(name, ()))
            parts = name.split(".")
            for cut in range(1, len(parts)):
                if inner := written.get(".".join(parts[cut:])):
                    outer = self.homes(".".join(parts[:cut]))
                    found += [path for path in outer if path in inner]
            self._homes[name] = found
        return self._homes[name]

    @cached_property
    def _declarations(self) -> dict[str, dict[str, None]]:
        """The files in which each name follows a `defmodule`; compiled ones come first."""
        written: dict[str, dict[str, None]] = defaultdict(dict)
        for file in sorted(self.files.values(), key=lambda file: file.path.endswith(".exs")):
            for name in _DEFMODULE.findall(file.data):
                written[name.decode()][file.path] = None
        return written

    def callee(self, name: str, arity: int, scope: Scope) -> str | None:
        """The module that a local call goes to: the caller's own, or one that it imports."""
        own = self._by_name.get(scope.module or "")
        if own is not None and own.function(name, arity):
            return scope.module
        for module, only, excluded in reversed(scope.imports):
            if only is not None:
                if (name, arity) in only:
                    return module
            elif (name, arity) not in excluded and self.exports(module, name, arity):
                return module
        return None

    def exports(self, module: str, name: str, arity: int) -> bool:
        word = name.encode("utf-8", "surrogateescape")
        if not any(word in self.files[path].data for path in self.homes(module)):
            return False
        found = self.module(module)
        function = found.function(name, arity) if found else None
        return function is not None and not function.is_private

    def macro(self, module: str | None, name: str, arity: int) -> Function | None:
        found = self.module(module) if module else None
        function = found.function(name, arity) if found else None
        return function if function and function.is_macro else None

    def macro_called(self, call: t.Call, scope: Scope) -> Function | None:
        """The application's own macro that a call names, if it names one."""
        arity = len(call.args) + bool(call.blocks)
        if call.receiver is None:
            return self.macro(self.callee(call.name, arity, scope), call.name, arity)
        module = scope.resolve(call.receiver)
        homes = self.homes(module) if module else []
        has_macros = any(b"defmacro" in self.files[path].data for path in homes)
        return self.macro(module, call.name, arity) if has_macros else None

    def mentions(self, at: t.Place, word: bytes) -> bool:
        return self.files[at.file].data.find(word, at.start, at.end) >= 0

    def search(self, at: t.Place, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        return pattern.search(self.files[at.file].data, at.start, at.end)

    def text(self, where: t.Term | t.Place) -> str:
        """Source to quote, without the secrets of a configuration file."""
        written = self.source(where)
        is_quoted = not isinstance(where, t.Words) and self.is_configuration(_place(where).file)
        return masked(written) if is_quoted else written

    def is_configuration(self, path: str) -> bool:
        return is_configuration(path, self.files[path].data)

    def source(self, where: t.Term | t.Place) -> str:
        if isinstance(where, t.Words):
            return where.text
        at = _place(where)
        raw = self.files[at.file].data[at.start : at.end]
        return raw.removeprefix(BOM_UTF8).decode(errors="replace").replace("\r\n", "\n")

    def span(self, where: t.Term | t.Place) -> Span:
        at = _place(where)
        parsed = self.parsed(at.file)
        last_line = parsed.line_at(max(at.start, at.end - 1)) if parsed else at.line
        return Span(at.file, at.line, last_line, at.start, at.end)

    def comments(self, file: str, start: int, end: int) -> list[t.Comment]:
        parsed = self.parsed(file)
        return parsed.comments(start, end) if parsed else []


def _precedence(module: Module) -> tuple[bool, bool]:
    return not module.live, module.at.file.endswith(".exs")


def _place(where: t.Term | t.Place) -> t.Place:
    return where.at if isinstance(where, t.Term) else where
