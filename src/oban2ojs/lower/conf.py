"""Reads of `job.conf`. One of a part that is not known is a hole, so its job type waits."""

from __future__ import annotations

from oban2ojs import ir
from oban2ojs.ir.facts import walk
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.nodes import Untranslatable

_CONF = ir.Atom("conf")


def check_key(b: Builder, container: ir.Expr, key: ir.Expr) -> None:
    """For `container.key`, or a library call that takes the two."""
    if _is_conf(b, container):
        _refuse_unknown(b, key)


def check_pattern(b: Builder, subject: ir.Expr, pattern: ir.Pattern) -> None:
    if _is_conf(b, subject):
        _check_conf(b, subject, pattern)
    for node in walk([pattern]):
        if isinstance(node, ir.MapPattern) and node.struct == "Oban.Config":
            _check_conf(b, None, node)
        elif isinstance(node, ir.MapPattern) and node.struct == "Oban.Job":
            _check_conf(b, None, dict(node.entries).get(_CONF))


def _check_conf(b: Builder, subject: ir.Expr | None, pattern: ir.Pattern | None) -> None:
    match pattern:
        case ir.MapPattern(entries):
            for key, _ in entries:
                _refuse_unknown(b, key)
        case ir.Capture(var, inner):
            if subject is not None:
                b.frame.assigned[var] = b.frame.origin(subject)
            _check_conf(b, subject, inner)
        case ir.Both(left, right):
            _check_conf(b, subject, left)
            _check_conf(b, subject, right)


def _is_conf(b: Builder, value: ir.Expr) -> bool:
    """In a worker that has read the job's conf, a helper's `conf` is taken to be that one."""
    origin, unit = b.frame.origin(value), b.unit
    if isinstance(origin, ir.JobField) and origin.name == _CONF.name:
        unit.reads_conf = True
        return True
    return unit.reads_conf and isinstance(origin, ir.Var) and origin.name == _CONF.name


def _refuse_unknown(b: Builder, key: ir.Expr) -> None:
    if isinstance(key, ir.Atom) and key.name in b.unit.unknown_conf:
        raise Untranslatable(f"`conf.{key.name}`, which only the running Oban knows")
