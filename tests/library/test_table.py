import ast
import re

import pytest

from oban2ojs.stdlib import library
from tests.support.paths import ROOT


def test_an_entry_is_found_by_module_name_and_arity():
    found = library.find("Map", "fetch!", 2)
    assert (found.python_module, found.python_name) == ("ex.maps", "fetch_or_raise")
    assert (found.go_package, found.go_name, found.pure) == ("ex", "MapFetchOrRaise", True)
    assert library.find("Kernel", "/", 2).result == "float"
    assert library.find("File", "rm", 1).context
    assert library.find("Map", "fetch!", 3) is None
    assert library.find("Shop", "fetch!", 2) is None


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
    assert signature[1].startswith("ctx ") == function.context
