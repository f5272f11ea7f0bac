"""The generated library reads back each type as it was written."""

import json
import sys

from oban2ojs.emit.python.type_text import written
from oban2ojs.ir import types as ty
from oban2ojs.ir.type_data import decode
from tests.support.paths import ROOT
from tests.support.projects import run

TYPES = [
    ty.Union(frozenset({ty.OK, ty.tagged("error", ty.ANY), ty.NIL})),
    ty.List(ty.NEVER),
    ty.Tuple(()),
    ty.Named('odd "name", }'),
    ty.Named("Elixir.Date"),
    ty.DATE,
    ty.List(ty.Struct("Shop.Order")),
    ty.Record(()),
    ty.Record((("a b", ty.INT), ("valid?", ty.BOOLEAN))),
    ty.Record((("=>", ty.List(ty.TEXT)), ("é", ty.JSON)), by_strings=True),
    ty.Dict(ty.ATOM, ty.Dict(ty.TEXT, ty.NUMBER)),
    ty.Dict(ty.Tuple((ty.INT,)), ty.NIL),
    ty.Dict(ty.List(ty.OK), ty.NIL),
    ty.Dict(ty.Tuple((ty.OK,)), ty.NIL),
]
READER = """
import json, sys
from ex.type_text import parsed
print(json.dumps([parsed(text) for text in json.load(sys.stdin)]))
"""


def test_a_type_survives_its_text():
    texts = json.dumps([written(one) for one in TYPES])
    done = run(sys.executable, "-B", "-c", READER, cwd=ROOT / "templates/python", stdin=texts)
    assert [decode(one) for one in json.loads(done.stdout)] == TYPES
