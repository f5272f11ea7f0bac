import ast
from pathlib import Path

import pytest

import oban2ojs
from oban2ojs.rules.run.catalog import all_rules
from tests.rules.examples import lint

every_code = pytest.mark.parametrize("code", all_rules())


@every_code
def test_the_firing_example_fires(code, tmp_path):
    assert lint(tmp_path, all_rules()[code].fires, code)


@every_code
def test_the_silent_example_is_silent(code, tmp_path):
    assert lint(tmp_path, all_rules()[code].silent, code) == []


@every_code
def test_a_rule_is_named_after_its_file_and_says_what_to_do(code):
    rule = all_rules()[code]
    assert rule.code == code
    assert "\n" not in rule.summary
    assert not rule.summary.endswith(".")
    assert rule.explanation.strip()
    assert rule.advice.strip()


def recorded_codes():
    """Each literal that a stage gives as the first argument of `Note` or of a `note` helper."""
    for path in Path(oban2ojs.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant):
                name = ast.unparse(node.func).rpartition(".")[2]
                if name.lstrip("_").lower() == "note":
                    yield node.args[0].value


def test_every_recorded_code_has_a_rule():
    recorded = set(recorded_codes())
    assert recorded
    assert recorded - set(all_rules()) == set()
