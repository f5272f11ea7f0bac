"""Everything that is known about one application, before any target is chosen."""

from dataclasses import dataclass

from oban2ojs.ir import Program
from oban2ojs.model.oban import Application
from oban2ojs.model.plan import Plan
from oban2ojs.model.source import Sources


@dataclass(frozen=True, slots=True)
class Survey:
    sources: Sources
    app: Application
    program: Program
    plan: Plan
    env: str
