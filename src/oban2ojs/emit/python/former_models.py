"""What written code uses of the last models.py. Those classes keep their names, and stay."""

import ast
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from oban2ojs.parsing.python import bound_by, function_names, mentioned_names

# In a project that is older than models, `struct.name` gave the name of the struct's module.
OLDER_CODE = (
    "# A field called `name` is `name_` here, since older code reads a struct's own `.name`."
)


@dataclass
class Former:
    structs: dict[str, str] = field(default_factory=dict)  # class names by module
    exceptions: dict[str, str] = field(default_factory=dict)  # the same
    records: dict[frozenset[str], str] = field(default_factory=dict)  # class names by keys
    declared: dict[str, str] = field(default_factory=dict)  # class names by `Ecto.Enum` field
    enums: dict[str, set[str]] = field(default_factory=dict)  # the atoms of each other enum
    args: dict[str, dict[str, bool]] = field(default_factory=dict)  # which keys each requires
    names: dict[str, str] = field(default_factory=dict)  # the source of each class
    imports: dict[str, tuple[str, str]] = field(default_factory=dict)  # modules and names, by alias
    reads_struct_names: bool = False
    mentioned: set[str] = field(default_factory=set)  # every name in written code


def read(models: str | None, written: Iterable[str]) -> Former:
    """`written` is the text of each Python file that is the user's."""
    trees = []
    mentioned: set[str] = set()
    defined: set[str] = set()
    for text in written:
        with suppress(SyntaxError, ValueError):
            trees.append(ast.parse(text.removeprefix("\ufeff")))
            mentioned |= mentioned_names(text.encode())
            defined |= function_names(text.encode())
    former = Former(mentioned=mentioned | defined)
    if models is None or OLDER_CODE in models:
        nodes = (node for tree in trees for node in ast.walk(tree))
        former.reads_struct_names = any(map(_reads_name, nodes))
    with suppress(SyntaxError, ValueError):
        _add_classes(former, models or "", mentioned)
    return former


def _reads_name(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(_, "name" | "name_"):
            return True
        case ast.MatchClass(kwd_attrs=names):
            return not {"name", "name_"}.isdisjoint(names)
    return isinstance(node, ast.keyword) and node.arg == "name_"


def _add_classes(former: Former, text: str, mentioned: set[str]) -> None:
    body = ast.parse(text).body
    definitions = (node for node in body if isinstance(node, ast.ClassDef | ast.Assign))
    classes = {name: node for node in definitions for name in bound_by(node)}
    pending, used = sorted(mentioned & classes.keys()), set[str]()
    while pending:
        if (name := pending.pop()) not in used:
            used.add(name)
            inside = (node.id for node in ast.walk(classes[name]) if isinstance(node, ast.Name))
            pending += classes.keys() & inside
    for line in body:
        if isinstance(line, ast.Import | ast.ImportFrom):
            module = (
                "." * line.level + (line.module or "") if isinstance(line, ast.ImportFrom) else ""
            )
            former.imports |= {one.asname or one.name: (module, one.name) for one in line.names}
    for name, node in classes.items():
        if name in used:
            former.names[name] = ast.get_source_segment(text, node) or ""
            if isinstance(node, ast.ClassDef):
                _add_class(former, node)
            elif isinstance(made := node.value, ast.Call) and isinstance(made.args[1], ast.Dict):
                keys = (ast.literal_eval(key) for key in made.args[1].keys if key)
                former.args[name] = dict(
                    zip(keys, map(_is_required, made.args[1].values), strict=True)
                )


def _is_required(annotation: ast.expr) -> bool:
    return "NotRequired[" not in ast.unparse(annotation)


def _add_class(former: Former, node: ast.ClassDef) -> None:
    options = {one.arg: ast.literal_eval(one.value) for one in node.keywords}
    if ast.unparse(node.bases[0]).endswith("Raised"):
        former.exceptions[options["struct"]] = node.name
    elif "struct" in options:
        former.structs[options["struct"]] = node.name
    elif ast.unparse(node.bases[0]).endswith("Record"):
        names = (ast.unparse(one.target) for one in node.body if isinstance(one, ast.AnnAssign))
        former.records[frozenset(options.get("keys", {}).get(one, one) for one in names)] = (
            node.name
        )
    elif ast.unparse(node.bases[0]).endswith("TypedDict"):
        fields = (one for one in node.body if isinstance(one, ast.AnnAssign))
        former.args[node.name] = {
            ast.unparse(one.target): _is_required(one.annotation) for one in fields
        }
    elif origin := ast.get_docstring(node):
        former.declared[origin] = node.name
    else:
        values = (one.value for one in node.body if isinstance(one, ast.Assign))
        former.enums[node.name] = set(map(ast.literal_eval, values))
