"""What the commonest dependencies give, whose source is not read."""

from oban2ojs import ir
from oban2ojs.elixir.modules import Module
from oban2ojs.ir import types as ty
from oban2ojs.ir.types import ANY, Type
from oban2ojs.passes.inference import parts
from oban2ojs.passes.inference.lattice import fits, optional, result_of

_LIST, _MAP = ty.List(ANY), ty.Dict(ANY, ANY)
_STATUS = optional(ty.INT)
_EMAIL = ty.Struct("Swoosh.Email")
# The fields that each has in every release. A value keeps its other fields too.
_STRUCTS: dict[str, dict[str, Type]] = {
    "Ecto.Changeset": {"valid?": ty.BOOLEAN, "data": ANY, "changes": _MAP, "errors": _LIST},
    "Finch.Response": {"status": _STATUS, "body": ANY, "headers": ANY},
    "HTTPoison.Response": {"status_code": _STATUS, "body": ANY, "headers": ANY},
    "Oban.Job": dict.fromkeys(("id", "args", "queue", "state", "conflict?"), ANY),
    "Req.Response": {"status": _STATUS, "body": ANY, "headers": ANY},
    "Tesla.Env": {"status": _STATUS, "body": ANY, "headers": ANY},
    "Swoosh.Email": dict.fromkeys(
        ("from", "to", "cc", "bcc", "reply_to", "subject", "text_body", "html_body", "headers"), ANY
    ),
}
_RESPONSES = {
    "Finch": "Finch.Response",
    "HTTPoison": "HTTPoison.Response",
    "Req": "Req.Response",
    "Tesla": "Tesla.Env",
}
_REQUESTS = frozenset({"delete", "get", "head", "options", "patch", "post", "put", "request"})
_FIXED: dict[tuple[str, str], Type] = {
    ("ExAws", "request"): result_of(ANY),
    ("FunWithFlags", "enabled?"): ty.BOOLEAN,
    ("Gettext", "dgettext"): ty.TEXT,
    ("Gettext", "gettext"): ty.TEXT,
    ("Oban", "cancel_all_jobs"): ty.tagged("ok", ty.INT),
    ("Oban.Job", "states"): ty.List(ty.ATOM),
    ("Oban.Job", "unique_states"): ty.List(ty.ATOM),
    ("Oban.Worker", "to_string"): ty.TEXT,
    ("Phoenix.HTML", "safe_to_string"): ty.BINARY,
    ("Phoenix.Token", "sign"): ty.TEXT,
    ("Phoenix.View", "render_to_string"): ty.BINARY,
    ("System", "cmd"): ty.Tuple((ANY, ty.INT)),
    ("Timex", "format"): result_of(ty.TEXT),
    ("Timex", "format!"): ty.TEXT,
    ("Timex", "today"): ty.DATE,
}
_EMAIL_BUILDERS = frozenset({
    "assign", "attachment", "bcc", "cc", "from", "header", "html_body", "put_provider_option",
    "reply_to", "subject", "text_body", "to",
})  # fmt: skip
_OF_TIMEX = ("beginning_of_", "end_of_")
_DAYS = (ty.DATE, ty.NAIVE_DATETIME, ty.UTC_DATETIME)


def model(name: str) -> ir.Model | None:
    fields = _STRUCTS.get(name)
    return ir.Model(name, tuple(ir.ModelField(*one) for one in fields.items())) if fields else None


def result(called: ir.Ref, args: tuple[Type, ...]) -> Type:
    module, name, _ = called
    match module, args:
        case _ if module in _RESPONSES and name.removesuffix("!") in _REQUESTS:
            return _response(_RESPONSES[module], name, args)
        case "Swoosh.Email" | "Phoenix.Swoosh", _:
            return _EMAIL
        case _ if module in _STRUCTS and name == "__struct__":
            return ty.Struct(module)
        case "Timex", (moment,) if name.startswith(_OF_TIMEX) and moment in _DAYS:
            return moment
        case ":telemetry", (_, _, ty.Function((), spanned)) if name == "span":
            return parts.element(spanned, 0)
        case _ if module.endswith("Router.Helpers") and name.endswith(("_url", "_path")):
            return ty.TEXT
    return _FIXED.get((module, name), ANY)


def _response(struct: str, name: str, args: tuple[Type, ...]) -> Type:
    response: Type = ty.Struct(struct)
    if struct == "HTTPoison.Response":
        # Two of its options make it give other structs.
        options = args[-1] if len(args) > 2 or name.startswith("request") else ty.List(ty.NEVER)
        unusual = (
            parts.keyword(options, ty.Named(key)) for key in ("stream_to", "follow_redirect")
        )
        response = response if fits(options, _LIST) and set(unusual) == {ty.NEVER} else ANY
    return response if name.endswith("!") else result_of(response)


def injected(module: Module, called: ir.Ref, args: tuple[Type, ...]) -> Type:
    """For a function that a dependency's `use` has given to a module."""
    uses, name = {one.module for one in module.uses}, called.name
    if "Swoosh.Mailer" in uses and name == "deliver":
        return result_of(ANY)
    if "Tesla" in uses and name.removesuffix("!") in _REQUESTS:
        return _response("Tesla.Env", name, args)
    if "Phoenix.Swoosh" in uses and name == "render_body":
        return _EMAIL
    if "Phoenix.Endpoint" in uses and name in ("url", "static_url", "host"):
        return ty.TEXT
    imports = {one.module for clause in module.clauses for one in clause.scope.imports}
    if ("Swoosh.Email" in imports or "Phoenix.Swoosh" in uses) and name in _EMAIL_BUILDERS:
        return _EMAIL
    if "Ecto.Schema" in uses and name == "__schema__" and args == (ty.Named("fields"),):
        return ty.List(ty.ATOM)
    is_made = module.is_exception and name in ("exception", "__struct__")
    return ty.Struct(module.name) if is_made else ANY
