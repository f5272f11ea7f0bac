"""What the application's structs keep out of JSON and out of `inspect`."""

import re
from collections.abc import Iterator, Mapping

from oban2ojs import ir
from oban2ojs.elixir import protocols
from oban2ojs.elixir import values as v
from oban2ojs.elixir.encoders import encoded_fields, lacks_encoder
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Module
from oban2ojs.elixir.scope import Scope
from oban2ojs.elixir.structs import schema_fields
from oban2ojs.elixir.walk import keywords, statements
from oban2ojs.ir.facts import walk
from oban2ojs.model import terms as t

_INSPECT = ("Inspect",)
_DEFMODULE = re.compile(rb"defmodule[\s(]+([A-Z][\w.]*)")
_SAYS_NOTHING = ir.Struct((), None, False, (), {})


def struct_facts(index: Index, modules: Mapping[str, ir.Module]) -> dict[str, ir.Struct]:
    """The structs that handlers name, and those with their own rules for JSON or `inspect`.

    A port may return one of those, though no handler names it.
    """
    names = {*_named_by(modules), *protocols.implementers(index, "Inspect")}
    names |= {name for name, _, _ in protocols.derived_from_outside(index)}
    facts: dict[str, ir.Struct] = {}
    for path in _files_with_rules(index):
        if index.parsed(path) is None:
            unread = _DEFMODULE.findall(index.files[path].data)
            facts |= dict.fromkeys((name.decode() for name in unread), _SAYS_NOTHING)
        for module in index.modules_in(path):
            names |= {module.name} if module.struct is not None else set()
            for schema, scope in _schemas(module):
                facts |= _inline_embeds(index, module.name, schema, scope)
    facts |= {name: found for name in names if (found := _facts(index, name))}
    return dict(sorted(facts.items()))


def _named_by(modules: Mapping[str, ir.Module]) -> Iterator[str]:
    for module in modules.values():
        code = [step for function in module.functions for step in function.body]
        for node in walk([*code, *(constant.value for constant in module.constants)]):
            match node:
                case ir.MapOf(_, str(name)) | ir.MapPattern(_, str(name)):
                    yield name
                case ir.LibraryCall(("Kernel", "is_struct", 2), (_, ir.Atom(name))):
                    yield name.removeprefix("Elixir.")


def _files_with_rules(index: Index) -> list[str]:
    """Those that derive or redact, and those that use a macro which may do it for them."""
    words = index.words
    found = {*words.files_with("derive"), *words.files_with("redact")}
    found |= words.files_with("schema_redact")
    pending = list(found)
    while pending:
        data = index.files[pending.pop()].data
        for name in _DEFMODULE.findall(data) if b"__using__" in data else ():
            short = name.rpartition(b".")[2]
            use = re.compile(rb"use[ (]+(?:%b|%b)\b(?!\.)" % (re.escape(name), short))
            mentions = words.files_with(short.decode()) - found
            users = [path for path in mentions if use.search(index.files[path].data)]
            found.update(users)
            pending += users
    return sorted(found)


def _facts(index: Index, name: str) -> ir.Struct | None:
    module = index.module(name)
    fields = tuple(module.struct or ()) if module else ()
    encoded = encoded_fields(index, name)
    derived = protocols.derived_options(index, name, _INSPECT)
    shown = _shown(index, name, fields, derived)
    if not fields and encoded is None and shown is None:
        return None
    return ir.Struct(
        fields,
        None if encoded is None else tuple(encoded),
        lacks_encoder(index, name),
        shown,
        _optional(index, module, derived) if module else {},
    )


def _shown(
    index: Index, name: str, fields: tuple[str, ...], derived: v.Value
) -> tuple[str, ...] | None:
    """Where the rule cannot be worked out, nothing is shown: it may be there to hide a secret."""
    if protocols.is_implemented(index, name, _INSPECT):
        return ()
    module = index.module(name)
    kept = fields if derived is None else protocols.kept_fields(index, name, derived) or ()
    hidden: set[str] = set()
    for schema, scope in _schemas(module) if module else ():
        hidden |= _redacted(index, schema, scope)
    shown = tuple(field for field in fields or kept if field in kept and field not in hidden)
    return None if shown == fields and (fields or derived is None) else shown


def _optional(index: Index, module: Module, derived: v.Value) -> dict[str, str]:
    optional = v.lookup(derived, v.Atom("optional"), [], t.Invalid(at=module.at))
    return {
        field: index.text(default.term) if default else "nil"
        for field, default in (module.struct or {}).items()
        if optional == v.Atom("all") or (isinstance(optional, list) and v.Atom(field) in optional)
    }


def associations(module: Module) -> list[str]:
    declared = (one for schema, _ in _schemas(module) for one in _declarations(schema))
    return [name for name, _, call in declared if call.name in ir.ASSOCIATIONS]


def _schemas(module: Module) -> Iterator[tuple[t.Term, Scope]]:
    for statement, scope in module.statements:
        if isinstance(statement, t.Call) and "schema" in statement.name and statement.blocks:
            yield statement.blocks.get("do", statement), scope


def _redacted(index: Index, schema: t.Term, scope: Scope) -> set[str]:
    if "schema_redact" in scope.attributes:
        return set(schema_fields(schema, scope)) - {"id"}
    return {
        name
        for name, options, _ in _declarations(schema)
        if "redact" in options and v.truth(index.fold(options["redact"], scope)) is not False
    }


def _declarations(schema: t.Term) -> Iterator[tuple[str, dict[str, t.Term], t.Call]]:
    for statement in statements(schema):
        match statement:
            case t.Call(None, _, (t.Atom(name), *rest)):
                yield name, (keywords(rest[-1]) if rest else None) or {}, statement


def _inline_embeds(index: Index, owner: str, schema: t.Term, scope: Scope) -> dict[str, ir.Struct]:
    """`embeds_one :card, Card do ... end` defines a struct that no `defmodule` names."""
    found: dict[str, ir.Struct] = {}
    for _, _, call in _declarations(schema):
        match call.args, call.blocks.get("do"):
            case (_, t.Alias(short), *_), t.Term() as inner:
                name, fields = f"{owner}.{short}", tuple(schema_fields(inner, scope))
                if hidden := _redacted(index, inner, scope):
                    shown = tuple(field for field in fields if field not in hidden)
                    found[name] = ir.Struct(fields, None, False, shown, {})
                found |= _inline_embeds(index, name, inner, scope)
    return found
