import operator
import random

import pytest

from oban2ojs import ir
from oban2ojs.passes import operators

PYTHON = operators.Target(True, True, False, True)
GO = operators.Target(False, False, True, False)
VALUES = [None, True, False, 0, 1, 2, 0.0, 1.0, 2.0, 2.5, "", "a", "1"]


def in_elixir(name, left, right):
    numbers = all(type(one) in (int, float) for one in (left, right))
    return left == right and (type(left) is type(right) or (name == "==" and numbers))


def in_go(left, right):
    return type(left) is type(right) and left == right


@pytest.mark.parametrize(("target", "equal"), [(PYTHON, operator.eq), (GO, in_go)])
def test_an_equality_that_is_chosen_gives_elixirs_answer(target, equal):
    dice, chosen = random.Random(13), 0
    for _ in range(2000):
        name, other, known = dice.choice(["==", "==="]), dice.choice(VALUES), dice.choice(VALUES)
        kind = dice.choice([ir.Kind.ANY, operators.describe(ir.Literal(other)).type])
        if way := operators.equality(target, name, kind, operators.describe(ir.Literal(known))):
            answer = other is known if way == "identical" else equal(other, known)
            assert answer == in_elixir(name, other, known), (other, name, known)
            chosen += 1
    assert chosen > 1000


def test_arithmetic_is_native_only_where_it_cannot_overflow():
    assert operators.is_native(PYTHON, "+", ir.Kind.INTEGER, ir.Kind.INTEGER)
    assert not operators.is_native(GO, "+", ir.Kind.INTEGER, ir.Kind.INTEGER)
    assert not operators.is_native(PYTHON, "+", ir.Kind.INTEGER, ir.Kind.ANY)
