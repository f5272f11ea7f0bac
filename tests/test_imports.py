"""Each package imports only what docs/architecture.md allows it."""

import ast

import pytest

from tests.support.paths import ROOT

SOURCE = ROOT / "src" / "oban2ojs"
ALLOWED = {
    "model": set(),
    "ir": {"model"},
    "stdlib": set(),
    "parsing": set(),
    "survey": {"model", "ir"},
    "rule": {"model", "survey"},
    "resources": set(),
    "config": {"model"},
    "elixir": {"model"},
    "oban": {"elixir", "model", "config"},
    "lower": {"ecto", "elixir", "model", "ir", "stdlib", "passes"},
    "ecto": {"elixir", "model", "ir", "passes", "stdlib"},
    "link": {"ecto", "lower", "elixir", "model", "ir", "stdlib", "passes"},
    "passes": {"model", "ir", "stdlib"},
    "mapping": {"model", "config"},
    "rules": {"model", "config", "ir", "survey", "rule"},
    "emit": {"model", "config", "resources", "ir", "stdlib", "passes", "parsing", "survey"},
    "report": {"model", "resources", "ir", "survey", "rule"},
    "workspace": {"model", "config", "ir", "passes", "parsing", "survey"},
}
TOP = {"__init__", "__main__", "cli", "commands", "conversion", "pipeline"}
ONLY_IN = {
    "tree_sitter": "elixir parsing",
    "tree_sitter_elixir": "elixir",
    "tree_sitter_go": "parsing",
    "libcst": "workspace",
    "jinja2": "resources",
    "typer": "cli",
}


def part_of(path):
    return path.relative_to(SOURCE).parts[0].removesuffix(".py")


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_every_package_is_in_the_table():
    assert {part_of(path) for path in SOURCE.rglob("*.py")} == ALLOWED.keys() | TOP


@pytest.mark.parametrize("part", ALLOWED)
def test_imports_follow_the_table(part):
    allowed = ALLOWED[part] | {part, "__version__"}
    strays = [
        f"{path.relative_to(SOURCE)} imports {'.'.join(name)}"
        for path in SOURCE.rglob("*.py")
        if part_of(path) == part
        for name in imports(path)
        if name[0] == "oban2ojs" and name[1] not in allowed
    ]
    assert strays == []


def test_each_library_keeps_to_its_packages():
    strays = [
        f"{path.relative_to(SOURCE)} imports {name[0]}"
        for path in SOURCE.rglob("*.py")
        for name in imports(path)
        if name[0] in ONLY_IN and part_of(path) not in ONLY_IN[name[0]].split()
    ]
    assert strays == []


def module_name(path):
    parts = path.relative_to(SOURCE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def circles(graph):
    """The groups of modules that all reach each other."""
    reach = {}
    for start in graph:
        reach[start], pending = set(), [start]
        while pending:
            new = graph[pending.pop()] - reach[start]
            reach[start] |= new
            pending += new
    return {frozenset(other for other in reach[one] if one in reach[other]) for one in graph}


def test_no_import_circle_has_more_than_four_files():
    """Imports for the type checker and inside functions count too."""
    paths = {module_name(path): path for path in SOURCE.rglob("*.py")}

    def imported(parts):
        names = (".".join(parts[:length]) for length in range(len(parts), 0, -1))
        return next((name for name in names if name in paths), None)

    graph = {name: {*map(imported, imports(path))} - {None} for name, path in paths.items()}
    assert [sorted(circle) for circle in circles(graph) if len(circle) > 4] == []


def test_a_circle_is_found_whole():
    graph = {"a": {"b"}, "b": {"c"}, "c": {"a", "d"}, "d": set()}
    assert max(circles(graph), key=len) == {"a", "b", "c"}
