"""All that can be asked of an application's source: modules, constant values and settings."""

from collections.abc import Iterable
from functools import cached_property

from oban2ojs.elixir.catalog import Catalog
from oban2ojs.elixir.changed_settings import ChangedSettings
from oban2ojs.elixir.definitions import BodyReader
from oban2ojs.elixir.evaluate import Evaluator
from oban2ojs.elixir.modules import Module
from oban2ojs.elixir.scope import Scope
from oban2ojs.elixir.settings import Settings
from oban2ojs.elixir.values import UNSET, Value
from oban2ojs.model import terms as t
from oban2ojs.model.source import SourceFile


class Index(Catalog):
    def __init__(self, files: Iterable[SourceFile], env: str = "prod") -> None:
        super().__init__(files, env)
        self.evaluator = Evaluator(self)

    @cached_property
    def settings(self) -> Settings:
        """The application's configuration in this environment."""
        return Settings(self)

    @cached_property
    def changed_settings(self) -> ChangedSettings:
        return ChangedSettings(self.evaluator, self.settings)

    def fold(self, term: t.Term, scope: Scope) -> Value:
        """As much of a term's value as the source decides."""
        return self.evaluator.value(term, scope)

    def setting(self, app: str, key: str, default: Value, term: t.Term, early: bool) -> Value:
        if not early and (changed := self.changed_settings.value(app, key)):
            return default if changed[0] is UNSET else changed[0]
        return self.settings.get(app, key, default, term, compile_time=early, as_written=early)

    def _read_modules(self, body: t.Term) -> None:
        BodyReader(self.evaluator, Module("", body.at)).read(body, Scope())
