"""What the commonest dependencies give, whose source is not read."""

from oban2ojs import ir
from oban2ojs.elixir.modules import Module
from oban2ojs.ir.types import ANY, Type
from oban2ojs.passes.inference.library_types import result_of

_RESULT = result_of(ANY)
_REQUESTS = frozenset({"delete", "get", "head", "options", "patch", "post", "put", "request"})
_CLIENTS = frozenset({"Finch", "HTTPoison", "Req", "Tesla", "ExAws"})


def result(called: ir.Ref, args: tuple[Type, ...]) -> Type:
    module, name, _ = called
    if module in _CLIENTS and name in _REQUESTS:
        return _RESULT
    return ANY


def injected(module: Module, called: ir.Ref) -> Type:
    """For a function that a dependency's `use` has given to a module."""
    uses = {one.module for one in module.uses}
    if "Swoosh.Mailer" in uses and called.name == "deliver":
        return _RESULT
    if uses & {"Tesla", "HTTPoison.Base"} and called.name in _REQUESTS:
        return _RESULT
    return ANY
