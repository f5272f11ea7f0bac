import ast
import re

import pytest

from oban2ojs.stdlib import library
from tests.support.paths import ROOT


def test_an_entry_is_found_by_module_name_and_arity():
    found = library.find("Map", "fetch!", 2)
    assert (found.python_module, found.python_name) == ("ex.maps", "fetch_or_raise")
    assert (found.go_package, found.go_name, found.effect) == ("ex", "MapFetchOrRaise", None)
    assert library.find("Kernel", "/", 2).result == "float"
    assert library.has(("File", "rm", 1), "context")
    assert library.find("Map", "fetch!", 3) is None
    assert library.find("Shop", "fetch!", 2) is None


def test_an_entry_holds_its_parameters_and_its_effect():
    sort_by = library.entry(("Enum", "sort_by", 3))
    assert [one.kind for one in sort_by.parameters] == ["items", "_", "sorter"]
    assert sort_by.traits == {"eager", "same_items"}
    assert library.entry(("Jason", "encode!", 2)).parameters[1] == ("options", ("pretty",))
    assert library.entry(("Oban", "insert", 1)).effect == "enqueue"


def test_no_entry_has_more_parameters_than_arguments_or_a_context_without_an_effect():
    for function in library.functions():
        assert len(function.parameters) <= max(function.arities), function.name
        assert function.effect or "context" not in function.traits, function.name


@pytest.mark.parametrize(
    "function",
    [function for function in library.functions() if function.go_package == "runtime"],
    ids=lambda function: function.name,
)
def test_the_oban_entries_name_functions_of_the_runtime(function):
    module = ROOT / "templates/python" / f"{function.python_module.replace('.', '/')}.py"
    defined = {getattr(node, "name", None) for node in ast.parse(module.read_text()).body}
    assert function.python_name in defined
    go = "".join(path.read_text() for path in (ROOT / "templates/go/internal/runtime").glob("*.go"))
    signature = re.search(rf"^func {function.go_name}\((.*)", go, re.MULTILINE)
    assert signature[1].startswith("ctx ") == ("context" in function.traits)
