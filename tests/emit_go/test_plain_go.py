"""Where handlers are plain Go: typed options, exceptions as errors, and Go's own functions."""

from pathlib import Path

import pytest

from tests.emit_go.building import assert_clean, replace_in, runner
from tests.support.projects import convert, keeping, write_app

pytestmark = pytest.mark.toolchain

SOURCE = Path(__file__).with_name("plain.ex").read_text(encoding="utf-8")
PORTS = {
    "internal/ports/shop_echo/ports.go": """// Package echo shows what it gets.
package echo

import (
	"context"

	"jobs/internal/ex"
)

func Shown(ctx context.Context, value any) (any, error) { return ex.Inspect(value), nil }
""",
    "internal/ports/shop_failed/ports.go": """// Package failed makes the exception.
package failed

import (
	"context"

	"jobs/internal/ex"
	"jobs/internal/model"
)

func Exception(ctx context.Context, opts []any) (*model.Failed, error) {
	step, reason := ex.Get(opts, ex.Atom("step")), ex.Get(opts, ex.Atom("error"))
	return &model.Failed{Message: step, Err: reason}, nil
}
""",
}
SHOWN = [
    '[zone: "a", id: 7]',
    "[limit: 1]",
    '%{"a" => [1], "b" => nil}',
    "[id: 7, limit: 2]",
    "Shop.S3",
    "[]",
]


def written(folder):
    app = write_app(folder / "app", {"lib/shop.ex": SOURCE} | keeping("Shop.Failed"))
    write_app(convert(app, "go", folder / "go"), PORTS)
    return app, convert(app, "go", folder / "go")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    _, project = written(tmp_path_factory.mktemp("plain"))
    assert_clean(project)
    return project


@pytest.fixture(scope="module")
def outcome(project):
    return runner(project)


def handler(project, name):
    return (project / f"internal/handlers/shop_{name}_handler.go").read_text(encoding="utf-8")


def test_a_port_gets_what_was_written_out(project, outcome):
    assert 'app.EchoShownZoneOpts{Zone: "a", ID: id}' in handler(project, "options")
    assert outcome("shop.options", id=7)["result"] == SHOWN


def test_a_new_job_keeps_its_keys(project, outcome):
    assert "app.NewOptionsJobWithID(1)" in handler(project, "jobs")
    args = ["%{}", "%{id: 1}", '%{"id" => 2, "n" => nil}']
    assert outcome("shop.jobs")["result"] == [f"%{{args: {one}}}" for one in args]


def test_sets_and_inserted_jobs_have_types(project, outcome):
    text = handler(project, "sets")
    assert "seen model.Set" in text and "seen.With(id)" in text and "ex.MapSet" not in text
    assert "(*model.Job, error)" in text and "ex.As" not in text
    assert outcome("shop.sets", id=7)["result"] == [[1, 7], False]


def test_an_exception_is_returned_as_an_error(project, outcome):
    assert "ex.Raise" not in handler(project, "raises")
    assert outcome("shop.raises")["reason"] == "(Shop.Failed) sync"
    assert outcome("shop.raises", rescue=True)["result"] == ["sync", 7]


def test_gos_own_functions_give_elixirs_answers(project, outcome):
    text = handler(project, "natives")
    assert "`SELECT 1\n" in text and "job.AttemptedAt" in text and "ex.Stream" not in text
    assert outcome("shop.natives")["result"] == [
        6,
        [129_600, -1, 120_000],
        -400,
        True,
        True,
        True,
        ["1", "a", "b"],
        "-a-1",
        str(10**20),
        "SELECT 1\n\tFROM \"orders\"\nWHERE a = '\\n'\n",
    ]


def test_an_edited_handler_keeps_its_options_when_the_elixir_changes_them(tmp_path):
    app, project = written(tmp_path)
    replace_in(project / "internal/handlers/shop_options_handler.go", '"a", ID', '"mine", ID')
    replace_in(project / "internal/handlers/shop_jobs_handler.go", "WithID(1)", "WithID(5)")
    changed = SOURCE.replace('zone: "a", id: id', "zone: 1, id: id, more: true")
    changed = changed.replace("%{id: 1}", '%{id: "one"}')
    changed = changed.replace("Echo.shown(n)", "Echo.shown(zone: n, at: 1)")
    write_app(app, {"lib/shop.ex": changed})
    for _ in range(2):
        convert(app, "go", project)
    assert_clean(project)
    outcome = runner(project)
    assert outcome("shop.options", id=7)["result"] == ['[zone: "mine", id: 7]', *SHOWN[1:]]
    assert outcome("shop.jobs")["result"][1] == "%{args: %{id: 5}}"
