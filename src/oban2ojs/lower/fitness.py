"""Whether code from outside the workers does all that it did in the application.

A worker's own code is translated whatever it holds. Other code is translated only if it has no
hole, and no port but those that the application can answer for by themselves.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from oban2ojs import ir
from oban2ojs.ir.facts import Node, walk
from oban2ojs.lower import repos
from oban2ojs.lower.homes import Unfit
from oban2ojs.lower.outside import Outside
from oban2ojs.model.source import Span

# With its own arguments, a caller could have one of these run or read anything.
UNBOUNDED = (
    "Application.", "Code.", "EEx.", "System.cmd/", "System.shell/", ":code.", ":erlang.apply/",
    ":os.cmd/",
)  # fmt: skip
# The project may have another disk, and queries have no value that could be passed.
_TIED = ("Ecto.", "File.", "Kernel.", "Module.", "Postgrex.", ":file.", ":filelib.", ":zip.")


def check(outside: Outside, code: Iterable[Node]) -> None:
    """Raises Unfit."""
    for node in walk(code):
        if isinstance(node, ir.Hole):
            raise Unfit(node.what, node.span)
        if isinstance(node, ir.PortCall):
            check_port(outside, node, outside.ports.described(node.target).span)


def check_port(outside: Outside, call: ir.PortCall, span: Span) -> None:
    index, port = outside.index, outside.ports.described(call.target)
    called = port.stands_for or port.ref
    if port.kind is ir.PortKind.DYNAMIC:
        name = called.name.removeprefix("call_")
        what = f"a call of {name}/{called.arity - 1} on a module that the source does not decide"
        raise Unfit(what, span, needs_caller=True)
    module = index.module(called.module)
    function = module.function(called.name, called.arity) if module else None
    if function and not function.is_private:
        return
    if called[:2] == (":erlang", "nif_error"):
        raise Unfit("a body that native code replaces", span)
    if called.name == "__struct__" and module and module.is_exception:
        raise Unfit(f"{called.module}, an exception that words its own message", span)
    if called.name in ("__struct__", "exception"):
        return
    if function:
        raise Unfit(f"{called}, which is private and stays in Elixir", span)
    if call.undefined or outside.ports.is_imported(call.target):
        raise Unfit(f"{called.name}/{called.arity}, which a dependency imports or makes", span)
    is_repo = repos.is_repo(module) if module else called.module.endswith("Repo")
    if is_repo or str(called).startswith((*UNBOUNDED, *_TIED)):
        may_fold = called.module in ("Application", "Code", "Kernel")
        raise Unfit(f"a call of {called}", span, needs_caller=may_fold)
    # Without its source, a macro looks like a function.
    short = re.escape(called.module.rpartition(".")[2].encode())
    if re.search(rb"\brequire[ (][^\n]*\b%b\b" % short, index.files[span.file].data):
        raise Unfit(f"{called}, which may be a macro", span)
