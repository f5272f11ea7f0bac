import datetime

import pytest

from oban2ojs.parsing.python import bound_names
from oban2ojs.workspace.python_stubs import add_stubs

GENERATED = b'''"""Ports."""

from ..ex import NotPorted, Term, port


@port
def charge(order: Term) -> Term:
    raise NotPorted("Bank.charge/1")


@port
def refund(order: Term) -> Term:
    """Gives it back."""
    raise NotPorted("Bank.refund/1")
'''
EDITED = "# thé\nfrom ..ex import port   # mine\n\n@port\ndef charge( o ):\n\treturn o\n# the end"


@pytest.mark.parametrize(
    "edited",
    [
        EDITED.encode(),
        (EDITED + "\n").encode(),
        (EDITED + "\n").replace("\n", "\r\n").encode(),
        EDITED.encode("utf-8-sig"),
        ("# coding: latin-1\n" + EDITED).encode("latin-1"),
        b"from elsewhere import charge\n",
        b"charge = print",
    ],
)
def test_every_line_of_the_users_stays(edited):
    merged = add_stubs(edited, GENERATED)
    lines = iter(merged.splitlines())
    assert all(line in lines for line in edited.splitlines())
    assert bound_names(merged) >= {"charge", "refund", "NotPorted", "Term", "port"}
    assert merged.count(b"def charge") == edited.count(b"def charge")
    assert merged.count(b"\r\n") in (0, merged.count(b"\n"))
    assert add_stubs(merged, GENERATED) == merged


def test_a_broken_file_is_refused():
    with pytest.raises(SyntaxError):
        add_stubs(b"def charge(:\n", GENERATED)


def test_a_typed_stub_brings_its_names_and_leaves_the_users_alone():
    generated = b"""
from datetime import date, datetime
from typing import TypeVar

from ..ex import (
    NotPorted,
    port,
)

Schema = TypeVar("Schema")


@port
def get(kind: type[Schema], day: date, at: datetime | None) -> Schema:
    raise NotPorted("Repo.get/3")
"""
    edited = b"import datetime\nfrom datetime import date\n\nTODAY = datetime.date.today()\n"
    merged = add_stubs(edited, generated).decode()
    names = {"port": lambda function: function}
    exec(merged.replace("from ..ex import NotPorted, port", ""), names)
    assert names["datetime"] is datetime
    assert names["get"].__annotations__["at"] == datetime.datetime | None
    assert names["get"].__annotations__["return"] is names["Schema"]
