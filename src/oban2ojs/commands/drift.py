"""Tells of the signatures that are kept for written code, although others are inferred now."""

import shlex
from collections.abc import Iterator, Sequence

from oban2ojs import ir
from oban2ojs.ir import types as ty
from oban2ojs.report.words import count
from oban2ojs.workspace.pins import Drift

_MOST_NAMED = 3


def warnings(drifts: Sequence[Drift]) -> Iterator[str]:
    for one in sorted(drifts, key=lambda one: one.name):
        if not one.kept.is_untyped:
            level, danger = ("error", ", so jobs may fail") if one.can_fail else ("warning", "")
            yield (
                f"{level}: {one.name} keeps the signature {_text(one.kept)}, but the Elixir now "
                f"has {_text(one.inferred)}{danger}; change the code that you wrote, then convert "
                f"with --retype {shlex.quote(one.name)}"
            )
    if untyped := sorted(one.name for one in drifts if one.kept.is_untyped):
        names = ", ".join(untyped[:_MOST_NAMED]) + ", ..." * (len(untyped) > _MOST_NAMED)
        yield (
            f"note: written code keeps {count(len(untyped), 'signature')} without types "
            f"({names}); --retype gives one its types"
        )


def _text(signature: ir.Signature) -> str:
    result = "unused" if signature.use is ir.Use.IGNORED else ty.text(signature.result)
    outcome = ", as the job's outcome" * (signature.use is ir.Use.OUTCOME)
    return f"`({', '.join(map(ty.text, signature.params))}) -> {result}`{outcome}"
