"""The package model: a struct for each of the application's, and a type for each of its enums."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from oban2ojs import ir, resources
from oban2ojs.emit.go import comments, holding, literals, mentions, records
from oban2ojs.emit.go.literals import unused_name
from oban2ojs.ir import facts
from oban2ojs.ir import types as ty
from oban2ojs.ir.type_data import encode
from oban2ojs.model.files import OutputFile
from oban2ojs.parsing.go import parse
from oban2ojs.passes.inference import lattice

PATH = "internal/model/models.go"
_IN_VALUES = (
    "Date",
    "DateOf",
    "Diff",
    "NaiveOf",
    "Today",
    "Truncate",
    "Decimal",
    "Many",
    "NaiveDateTime",
    "NewSet",
    "Now",
    "ParseDecimal",
    "Set",
    "SetOf",
)
_MEMBERS = ("ElixirValue", "IsNotLoaded", "LogValue", "Origin", "SetElixirValue", "String")
_ENUM = re.compile(r"^type (\w+) string$", re.M)
_ORIGIN = re.compile(r"^type (\w+) struct \{\n\tex\.Origin `ex:(\".*\")`", re.M)


class Field(NamedTuple):
    name: str
    getter: str
    held: str
    type: ty.Type


class Models:
    def __init__(self, program: ir.Program, earlier: str = "") -> None:
        """`earlier` is the file of the last conversion. Written code relies on its names."""
        self._program, self._earlier = program, earlier
        self.of = program.models.get
        self._models = {n: m for n, m in program.models.items() if n != ty.NOT_LOADED.name}
        wished = {module: _names(module) for module in self._models}
        of_structs = {name for candidates in wished.values() for name in candidates}
        for record, candidates in records.named(program).items():
            fields = tuple(ir.ModelField(key, type) for key, type in record.fields)
            self._models[ty.text(record)] = ir.Model(ty.text(record), fields)
            wished[ty.text(record)] = [one for one in candidates if one not in of_structs] or [
                f"{candidates[-1]}Map"
            ]
        names = {json.loads(module): name for name, module in _ORIGIN.findall(earlier)}
        self._taken = {*_IN_VALUES, *names.values()}
        wanted = Counter(name for candidates in wished.values() for name in candidates)
        enums = set(_ENUM.findall(earlier))
        self.pointers: dict[str, holding.Pointer] = {}
        for module in sorted(self._models):
            free = [n for n in wished[module] if n not in self._taken | enums]
            best = next((n for n in free if wanted[n] == 1), None)
            # Maps that nothing tells apart take the names that are left, shortest first.
            best = best or (free[0] if free and module.startswith("%") else wished[module][-1])
            name = names.get(module) or unused_name(best, self._taken)
            self.pointers[module] = holding.Pointer(f"*model.{name}")
            self.pointers[module].struct = module
        self._exceptions = {name for name, model in self._models.items() if model.is_exception}
        self.fields = {module: dict(self._fields(self._models[module])) for module in self.pointers}

    def holder(self, type: ty.Type) -> str:
        return holding.holder(type, self.pointers)

    def is_error(self, held: str) -> bool:
        """Whether it is the model of an exception, which is a Go error."""
        return isinstance(held, holding.Pointer) and held.struct in self._exceptions

    def name(self, module: str) -> str:
        return self.pointers[module].removeprefix("*model.")

    def _fields(self, model: ir.Model) -> Iterator[tuple[str, Field]]:
        taken = set(_MEMBERS)
        wished = (literals.exported(one.name) for one in model.fields)
        # An exception's Error is its method.
        names = [unused_name("Err" if name == "Error" else name, taken) for name in wished]
        for name, one in zip(names, model.fields, strict=True):
            held = self._enum(self.name(model.name) + name, one) or self.holder(one.type)
            yield one.name, Field(name, unused_name(f"Get{name}", taken), held, one.type)

    def _enum(self, name: str, field: ir.ModelField) -> holding.Enum | None:
        allowed = {ty.NIL, *map(ty.Named, field.values)}
        if not field.values or "" in field.values or set(ty.members(field.type)) - allowed:
            return None
        name = unused_name(name, self._taken)
        enum = holding.Enum(f"model.{name}")
        enum.constants = {
            value: unused_name(name + literals.exported(value), self._taken)
            for value in field.values
        }
        return enum

    def render(self, package: str, fresh: Iterable[str], kept: Collection[str]) -> list[OutputFile]:
        """The last two are the texts of the files that may use the models."""
        written = {name for text in kept for _, name in parse(text).selectors}
        getters = written.union(*(re.findall(r"\.(Get\w+)\(\)", text) for text in fresh))
        declarations = [text for module in self.pointers for text in self._declare(module, getters)]
        declarations += self._left_over(
            {name for text in kept for name in parse(text).uses_of("internal/model")}
        )
        read = _fields_read(self._program)
        rows = (
            json.dumps(module)
            + ": "
            + json.dumps(
                {
                    "fields": {name: encode(one.type) for name, one in fields.items()},
                    **({"exception": True} if module in self._exceptions else {}),
                    "read": [name for name in fields if (module, name) in read],
                }
            )
            for module, fields in self.fields.items()
        )
        types = "{" + ",".join(f"\n  {row}" for row in rows) + "\n}\n"
        files = [OutputFile("internal/ex/models.json", types)]
        if declarations:
            imports = mentions.imports("\n".join(declarations), package)
            text = resources.render("go/models.go.j2", imports=imports, declarations=declarations)
            files.append(OutputFile(PATH, text))
        return files

    def _declare(self, module: str, getters: set[str]) -> Iterator[str]:
        model, name, fields = self._models[module], self.name(module), self.fields[module]
        rows = [(one.name, _local(one.held), _tag(key)) for key, one in fields.items()]
        lines = "".join(f"\t{line}\n" for line in literals.columns(rows))
        table = f", a row of {model.table}" if model.table else ""
        file = f" of {model.span.file}" if model.span else ""
        what = "a map with these keys" if self.pointers[module].is_record else f"%{module}{{}}"
        summary = comments.wrapped(f"{name} is {what}{file}{table}.")
        yield "\n".join(
            [
                *comments.doc(summary),
                f"type {name} struct {{\n\tex.Origin {_tag(module)}\n{lines and chr(10) + lines}}}",
            ]
        )
        # As `inspect` does, these leave out the fields that are redacted.
        yield f"func (m *{name}) String() string {{\n\treturn ex.Inspect(m)\n}}"
        logged = "slog.StringValue(m.String())"
        yield f"func (m *{name}) LogValue() slog.Value {{\n\treturn {logged}\n}}"
        if module in self._exceptions:
            yield f"func (m *{name}) Error() string {{\n\treturn ex.Raise(ex.Term(m)).Error()\n}}"
        for key, one in fields.items():
            if one.getter in getters:
                yield (
                    f"// {one.getter} raises as Elixir does if m is nil or not loaded.\n"
                    f"func (m *{name}) {one.getter}() {_local(one.held)} {{\n"
                    f"\treturn ex.Loaded(m, {literals.string(key)}).{one.name}\n}}"
                )
            if isinstance(one.held, holding.Enum):
                yield _enum_declaration(one.held, f"{name}.{one.name}")

    def _left_over(self, named: set[str]) -> list[str]:
        """What the Elixir no longer needs, but written code names, as it was."""
        current = {self.name(module) for module in self.pointers}
        enums = (one.held for fields in self.fields.values() for one in fields.values())
        current |= {_local(one) for one in enums if isinstance(one, holding.Enum)}
        earlier = parse(self._earlier).declarations
        # A constant belongs to its enum, and a method to its receiver.
        owners = {
            one: one.owner
            or "".join(one.identifiers - {*one.names} if one.is_constant else one.names)
            for one in earlier
        }
        left = {owners[one] for one in earlier if not one.owner and one.names[0] in named} - current
        while (
            more := {
                name for one in earlier if owners[one] in left for name in one.identifiers
            }.intersection(owners.values()).difference(left, current)
        ):
            left |= more
        return [one.alone for one in earlier if owners[one] in left]


def _names(module: str) -> list[str]:
    """Best first: its last segment, its last two, and so on."""
    segments = [literals.exported(segment) for segment in module.split(".")]
    return ["".join(segments[start:]) for start in reversed(range(len(segments)))]


def _local(type: str) -> str:
    return type.replace("model.", "")


def _tag(name: str) -> str:
    return literals.string(f"ex:{json.dumps(name, ensure_ascii=False)}")


def _enum_declaration(enum: holding.Enum, field: str) -> str:
    name = _local(enum)
    rows = [(one, f"{name} = {literals.string(atom)}") for atom, one in enum.constants.items()]
    return resources.render(
        "go/model_enum.go.j2", name=name, field=field, rows=literals.columns(rows)
    ).rstrip()


def _nodes(program: ir.Program) -> Iterator[facts.Node]:
    bodies = (one.body for module in program.modules.values() for one in module.functions)
    return facts.walk(statement for body in bodies for statement in body)


def _fields_read(program: ir.Program) -> set[tuple[str, str]]:
    """By struct. A pattern that names no struct may meet any."""
    read = set()
    for node in _nodes(program):
        if isinstance(node, ir.Field):
            cases = lattice.cases(node.subject.type)
            read |= {(one.name, node.name) for one in cases if isinstance(one, ty.Struct)}
        elif isinstance(node, ir.MapPattern):
            keys = [key.name for key, _ in node.entries if isinstance(key, ir.Atom)]
            structs = [node.struct] if node.struct else program.models
            read |= {(struct, key) for struct in structs for key in keys}
    return read
