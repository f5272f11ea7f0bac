import pytest

from oban2ojs import ir
from oban2ojs.ir import steps as s
from oban2ojs.passes.patterns import Reading, steps
from tests.bodies.translating import WORKER, nodes, performing

SAFE = Reading(is_safe=True)
RAISING = Reading(is_safe=False, tags={"ok"}, compares_lists=True)


def kinds(written, reading, reads="nil"):
    perform = performing(f"{written} = args[1]\n{reads}").workers[WORKER].perform
    [found] = nodes(perform, ir.Destructure)
    return [type(step) for step in steps(found.pattern, reading)[1]]


@pytest.mark.parametrize("reading", [SAFE, RAISING])
def test_a_part_is_bound_after_the_test_that_vouches_for_it(reading):
    assert kinds("{:ok, [x | _]}", reading, "x") == [s.IsTagged, s.IsList, s.Bind]


def test_a_tag_that_the_target_has_no_form_for_is_an_element():
    assert kinds("{:other, _}", SAFE) == [s.IsTagged]
    assert kinds("{:other, _}", RAISING) == [s.IsTuple, s.IsSame]


def test_a_key_is_tested_unless_something_else_fails_without_it():
    pattern = '%{"a" => {_, _}, "b" => 1}'
    assert kinds(pattern, SAFE) == [s.IsSame, s.IsTuple]
    assert kinds(pattern, RAISING) == [s.HasKeys, s.IsTuple, s.IsSame]


def test_a_list_of_strings_is_one_comparison_where_that_is_exact():
    assert kinds('["a", "b"]', RAISING) == [s.IsSame]
    assert kinds('["a", 1]', RAISING) == [s.IsList, s.IsSame, s.IsSame]
