"""Elixir that is printed from terms means what its source did."""

import re

import pytest

from oban2ojs import pipeline
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.printing import Printer, Unprintable
from oban2ojs.elixir.scope import Scope
from oban2ojs.emit.elixir.listed import render
from oban2ojs.ir import Offers
from oban2ojs.model import terms as t
from oban2ojs.model.source import SourceFile
from tests.bridge.standalone import NO_OBAN
from tests.calls.lab import HERE
from tests.support.paths import ROOT
from tests.support.projects import CORPUS_APPS, corpus_app, need, run, write_app

ODD = r"""
def a(x), do: {-x.y, -(1 + x), - -x, (-1).z, not x in [1], (not x) in [1], x not in [1], !(x && x)}
def b(x), do: {(x - 1) - (x - 2), (x ++ x) ++ x, 2 ** (x ** 2), (1..x) ++ 2, 1..(x + 1)//-1, 1.0e22}
def c(x), do: {"a\#{b} #{x} \\ \" é \xFF\0", 'q\'', :"a b", :"#{x}", ~w(a #{x})a, ~S(\ "#{x})}
def d(x), do: {~r/a\/"b\d#{x}/i, ~D[2030-01-02], <<x::binary-size(2), 1>>, %{x | a: 1}, ["b c": 2]}
def e(x), do: {&(&1 + x), &e/1, &Map.get/2, (& &1).(1), fn -> 1 end, x[1][2], x."a b"(1), [1 | x]}
def f(x), do: with({:ok, y} when y > 1 <- x, do: (z = y; z), else: (_ -> if(x, do: 1, else: 2)))
def g(x), do: for(<<y <- x>>, y > 1, into: %{}, do: {y, case y do 1 -> :a; _ -> :b end})
"""


def printed_clauses(paths):
    """Each function clause that stands in a source file, with its printed form."""
    index = Index(SourceFile(str(path), path.read_bytes()) for path in paths)
    for path in index.files:
        for clause in (one for module in index.modules_in(path) for one in module.clauses):
            source = index.text(clause.at)
            if clause.at.file != path or not re.match(r"defp? ", source):
                continue
            if re.search(r"unquote|\\\\|\b(alias|require|Elixir)\b|__MODULE__", source):
                continue
            try:
                attribute = lambda term, _: type(term) is t.Attribute and f"@{term.name}"  # noqa: E731
                yield source, Printer(attribute, Scope()).definition(source.split()[0], clause)
            except Unprintable:
                continue


def assert_the_same(tmp_path, pairs):
    need("elixir")
    (tmp_path / "pairs").write_text(
        "\0\0".join("\0".join(pair) for pair in pairs), encoding="utf-8"
    )
    done = run("elixir", HERE / "drivers/same_code.exs", tmp_path / "pairs", env=NO_OBAN)
    assert done.stdout.splitlines()[:-1] == []
    assert int(done.stdout) > 0.95 * len(pairs)


@pytest.mark.toolchain
def test_elixir_parses_both_alike(tmp_path):
    odd = write_app(tmp_path, {"odd.ex": f"defmodule Odd do\n{ODD}end\n"}) / "odd.ex"
    assert len(list(printed_clauses([odd]))) == 7 - 1  # One has a backslash.
    files = [odd, *ROOT.glob("templates/elixir/**/*.ex"), *ROOT.glob("tests/emit_*/traps.ex")]
    assert_the_same(tmp_path, list(printed_clauses(files)))


@pytest.mark.live
@pytest.mark.parametrize("name", CORPUS_APPS)
def test_and_in_the_public_applications(tmp_path, name):
    assert_the_same(tmp_path, list(printed_clauses(sorted(corpus_app(name).rglob("*.ex")))))


@pytest.mark.toolchain
def test_a_copy_stays_text_in_the_bridge(tmp_path):
    need("elixir")
    code = 'a "#{b}" \\n \\\n  """" é \u202e\n\n"""\nend'
    text = render(Offers(queries={"W": code}), "B")
    script = write_app(tmp_path, {"listed.exs": f'{text}IO.write(B.Calls.Listed.queries("W"))'})
    assert run("elixir", script / "listed.exs", env=NO_OBAN).stdout == f"{code}\n"


@pytest.mark.live
@pytest.mark.parametrize("name", CORPUS_APPS)
def test_the_public_queries_compile_on_ecto(tmp_path, name):
    """The application's own modules are not compiled, so a copy that needs one is passed over."""
    need("elixir")
    queries = pipeline.analyse(corpus_app(name)).survey.program.offers().queries
    write_app(tmp_path, {f"{owner}.txt": text for owner, text in queries.items()})
    done = run("elixir", HERE / "drivers/compile_copies.exs", tmp_path)
    *failures, count = done.stdout.splitlines()
    assert [one for one in failures if not re.search("is not (available|loaded)", one)] == []
    assert count == f"{len(queries) - len(failures)} compiled"
