"""What Elixir gives for each of the library's cases has the type that is inferred for it."""

import re
from urllib.parse import unquote_to_bytes

import pytest

from oban2ojs.ir import types as ty
from oban2ojs.passes.inference.lattice import fits, union
from oban2ojs.passes.inference.operator_types import integer
from oban2ojs.passes.inference.parts import LIBRARY_STRUCTS, map_of
from tests.bodies.translating import WORKER
from tests.inference.inferring import typed
from tests.library.differential import ask_elixir
from tests.library.expansion import expand_cases
from tests.support.projects import need

TOKEN = re.compile(r"'[^']*'|%?\{|[\[\]},]|[^\[\]{},=]+")
# Helpers of the oracle, and text functions on bytes, which the library refuses.
SPECIAL = re.compile(r"#=>|^message\(|^String\.\w+\(<<97, 255>>")
SINGLES = {":nil": ty.NIL, ":true": ty.TRUE, ":false": ty.FALSE}
STRUCTS = LIBRARY_STRUCTS | {"MapSet": ty.MAP_SET}


def read(tokens):
    """The type of the next value of the oracle's dump. A string is itself, for use as a key."""
    token = tokens.pop()
    if token in ("{", "[", "%{"):
        items = []
        while tokens[-1] not in "]}":
            items.append(read(tokens))
            del tokens[len(tokens) - (tokens[-1] == ",") :]
        tokens.pop()
        return collection(token, items)
    if token[0] == "'":
        try:
            return unquote_to_bytes(token[1:-1]).decode()
        except UnicodeDecodeError:
            return ty.BINARY
    if token[0] == ":":
        return SINGLES.get(token) or ty.Named(unquote_to_bytes(token[1:]).decode())
    return {"f": ty.FLOAT, "?": ty.NEVER}.get(token[0]) or integer(int(token))


def of_value(item):
    return ty.TEXT if isinstance(item, str) else item


def collection(opening, items):
    if opening != "%{":
        types = tuple(map(of_value, items))
        return ty.Tuple(types) if opening == "{" else ty.List(union(types))
    entries = dict(zip(items[::2], items[1::2], strict=True))
    if isinstance(module := entries.get(ty.Named("__struct__")), ty.Named):
        name = module.name.removeprefix("Elixir.")
        is_zoned = entries.get(ty.Named("time_zone"), "Etc/UTC") != "Etc/UTC"
        return ty.Struct(name) if is_zoned else STRUCTS.get(name, ty.Struct(name))
    pairs = zip(items[::2], map(of_value, items[1::2]), strict=True)
    made = map_of(list(pairs))
    return ty.Dict(ty.NEVER, ty.NEVER) if made is ty.ANY else made


@pytest.mark.toolchain
def test_no_answer_is_outside_its_type(tmp_path):
    need("elixir")
    cases = [one for one in expand_cases(3, 15) if not SPECIAL.search(one.source)]
    answers = [row["answers"][0] for row in ask_elixir(cases, tmp_path)]
    given = [pair for pair in zip(cases, answers, strict=True) if pair[1][0] != "!"]
    functions = "\n".join(f"def c{at} do\n{case.source}\nend" for at, (case, _) in enumerate(given))
    calls = "\n".join(
        f"if job.attempt == {at}, do: IO.inspect(c{at}())" for at in range(len(given))
    )
    worker = typed(f"def perform(job) do\n{calls}\nend\n{functions}").workers[WORKER]
    results = {one.ref.name: one.result for one in worker.helpers}
    wrong = [
        f"{case.source}: {answer[:80]} is not {ty.text(results[f'c{at}'])}"
        for at, (case, answer) in enumerate(given)
        if not fits(of_value(read(TOKEN.findall(answer)[::-1])), results[f"c{at}"])
    ]
    assert not wrong, "\n".join(wrong)
    assert sum(one is not ty.ANY for one in results.values()) > len(given) / 2 > 1000
