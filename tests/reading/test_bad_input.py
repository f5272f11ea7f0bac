import os
import re

import pytest

from oban2ojs.model.limits import MAX_FILE_BYTES, MAX_NESTING
from oban2ojs.model.source import Unknown
from tests.reading.apps import read, read_folder, worker
from tests.support.projects import scan, write_app

CLEAN = '''defmodule Café do
  use Oban.Worker, queue: :thé, tags: ["é"]

  def perform(%{args: %{"note" => _}}), do: :ok

  def enqueue do
    note = """
      two
    lines
    """

    %{note: note} |> new() |> Oban.insert()
  end
end
'''.replace("Café", "Cafe")


def without_offsets(app):
    return re.sub(r"start=\d+, end=\d+", "", repr(app))


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n  def", "\n\tdef").replace("use ", "use\t"),
        CLEAN.rstrip(),
        CLEAN.replace("use Oban", "use(Oban").replace('["é"]', '["é"])'),
    ],
    ids=["crlf", "bom", "tabs", "no final newline", "parentheses"],
)
def test_how_a_file_was_saved_makes_no_difference(saved):
    clean = read(CLEAN.encode())
    assert clean.inserts[0].jobs[0].args == {"note": "  two\nlines\n"}
    assert without_offsets(read(saved.encode())) == without_offsets(clean)


def test_the_c_locale_makes_no_difference(tmp_path, monkeypatch):
    write_app(tmp_path, {"lib/café au lait/w.ex": CLEAN})
    expected = scan(tmp_path)
    monkeypatch.setenv("LC_ALL", "C")
    assert expected["workers"][0]["file"] == "lib/café au lait/w.ex"
    assert scan(tmp_path) == expected


def nested(levels, opening, closing=""):
    return worker(
        body=f"def perform(x), do: Oban.insert({opening * levels}new(x){closing * levels})"
    )


@pytest.mark.parametrize(
    ("data", "line", "cause"),
    [
        (CLEAN.encode("latin-1"), 2, "not UTF-8"),
        (CLEAN.encode("utf-16"), 1, "UTF-16"),
        (CLEAN.encode("utf-16-be"), 1, "UTF-16"),
        (worker().replace("\n", "\r"), 1, "carriage return"),
        (CLEAN.replace('lines\n    """', "lines"), 7, "heredoc is never terminated"),
        (worker(body='@doc """\na\ndef f, do: 1\n@doc """\nb\n"""\n@doc """\nc\n'), 3, "heredoc"),
        (worker(body='@doc """\na\ndef f, do: 1\n@doc """\nb\ndef g, do: 2'), 3, "heredoc"),
        (worker(body="<<<<<<< HEAD\n@a 1\n=======\n@a 2\n>>>>>>> b"), 3, "merge-conflict markers"),
        (worker(body="\n\ndef f(a), do: 1 ] 2"), 5, "syntax error"),
        (worker() + "#" * MAX_FILE_BYTES, 1, "larger than the limit of 2 MB"),
        (nested(10_000, "[", "]"), 3, "nests deeper"),
        (nested(70_000, "", " |> f()"), 3, "nests deeper"),
        (nested(5000, '"#{', '}"'), 3, "nests deeper"),
    ],
    ids=range(13),
)
def test_a_bad_file_is_named_with_its_cause_and_the_rest_is_read(tmp_path, data, line, cause):
    app = read_folder(write_app(tmp_path, {"lib/bad.ex": data, "lib/good.ex": worker("Good")}))
    (note,) = app.notes
    assert (note.code, note.span.file, note.span.line) == ("unreadable_file", "lib/bad.ex", line)
    assert cause in note.message
    assert ([one.module for one in app.workers], app.unread_files) == (["Good"], ("lib/bad.ex",))


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ("", " |> then(& &1)")])
def test_nesting_just_inside_the_limit_is_read(opening, closing):
    app = read(nested(MAX_NESTING - 20, opening, closing))
    assert (len(app.inserts), app.unread_files) == (1, ())


def test_a_very_long_chain_of_values_is_unknown_and_no_crash():
    steps = "".join(f"x = x + {step}\n" for step in range(3000))
    body = f"def perform(_) do\nx = 0\n{steps}Oban.insert(new(%{{x: x}}))\nend"
    assert isinstance(read(worker(body=body)).inserts[0].jobs[0].args["x"], Unknown)


def test_options_that_build_their_own_job_are_unknown_and_no_crash():
    app = read(worker(options="queue: [new(%{}), new(%{})]"))
    assert isinstance(app.workers[0].options.queue, Unknown)


def test_a_file_that_cannot_be_opened(tmp_path):
    write_app(tmp_path, {"lib/good.ex": worker()})
    os.symlink("gone", tmp_path / "lib/bad.ex")
    (note,) = read_folder(tmp_path).notes
    assert note.message == "cannot read lib/bad.ex: no such file or directory"


def test_a_broken_file_with_no_oban_in_it_is_no_concern():
    assert read({"lib/w.ex": worker(), "priv/template.ex": "defmodule <%= name %> do"}).notes == ()
