"""What is printed around the bodies: holes, stubs, settings, Pro's args and the support files."""

from pathlib import Path

import pytest

from tests.emit_go.building import assert_clean, replace_in, runner
from tests.support.projects import convert, write_app
from tests.support.running import Project

APP = Path(__file__).with_name("app")
WRITTEN_PORTS = {
    "trap_mail": """
        type order struct{ Email string }
        if id == 0 { return (*order)(nil), nil }
        return &order{"a@b.c"}, nil""",
    "shop_mailer": """
        if typ == 1 { return nil, context.Canceled }
        return ex.Ok{Value: address}, nil""",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return convert(APP, "go", tmp_path_factory.mktemp("app") / "go")


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    """Runs a job in a copy whose query and mailer have been written, in plain Go values."""
    written = convert(APP, "go", tmp_path_factory.mktemp("written") / "go")
    for folder, body in WRITTEN_PORTS.items():
        path = written / f"internal/ports/{folder}/ports.go"
        [marker] = [line for line in path.read_text().splitlines() if "panic(ex.Not" in line]
        replace_in(path, marker.strip(), body)
    return runner(written)


def read(project, path):
    return (project / "internal" / path).read_text(encoding="utf-8")


@pytest.mark.toolchain
def test_awkward_module_names_build(project):
    assert_clean(project)


@pytest.mark.toolchain
def test_a_worker_calls_another_workers_function(outcome):
    assert outcome("trap.smoke_test", open=True)["result"] == "open"
    assert outcome("trap.smoke_test", open=1)["result"] == "shut"


@pytest.mark.toolchain
def test_a_hole_is_not_rescued(outcome):
    assert outcome("trap.hole", wait=True)["outcome"] == "not_ported"


def test_a_hole_quotes_its_elixir(project):
    lines = [line.strip() for line in read(project, "handlers/trap_hole_handler.go").splitlines()]
    start = lines.index("// receive do")
    assert lines[start + 1 : start + 3] == ["//   message -> message", "// end"]
    assert 'ex.NotPorted("receive' in lines[start + 3]


def test_a_stub_says_what_its_author_needs(project):
    stub = read(project, "ports/shop_mailer/ports.go")
    assert "func Deliver(ctx context.Context, address, typ any) (any, error) {" in stub
    assert "// Sends the */ receipt." in stub
    assert "//\tdeliver(String.t(), integer()) :: :ok | {:error, term()}" in stub
    assert "decides whether the job retries" in stub
    query = read(project, "ports/trap_mail/ports.go")
    assert "from(o in Shop.Order, where: o.id == ^id)" in query
    assert "//\t%{email: email}" in query
    assert "decides whether" not in query


@pytest.mark.toolchain
def test_a_port_may_return_plain_go_values(outcome):
    assert outcome("trap.mail", id=0)["outcome"] == "cancelled"
    assert outcome("trap.mail", id=1)["outcome"] == "failed"
    assert outcome("trap.mail", id=2)["result"] == "a@b.c"


@pytest.mark.toolchain
def test_settings_are_read(outcome):
    assert outcome("trap.settings")["result"] == 50


@pytest.mark.toolchain
def test_a_default_that_json_cannot_hold_is_no_hole(outcome):
    assert outcome("trap.defaults")["result"] is True


@pytest.mark.toolchain
def test_args_are_cast_to_their_schema(outcome):
    assert outcome("trap.typed", id="7")["result"] == [7, True, 0.5, [], None, None, None]
    given = {"id": 7, "mode": "fast", "ratio": "2", "tags": ["a"], "due": "2028-02-29"}
    given |= {"at": "2028-01-01T01:02:03.4+02:00", "owner": {"admin": "true"}}
    assert outcome("trap.typed", **given)["result"] == [
        *(7, False, 2.0, ["a"], "2028-02-29", "2027-12-31T23:02:03Z", True)
    ]


@pytest.mark.toolchain
@pytest.mark.parametrize(
    "args",
    [{}, {"id": " "}, {"id": 1.5}, {"id": 1, "mode": "slow"}, {"id": 1, "due": "2027-02-29"}],
)
def test_args_that_do_not_fit_fail_the_job(outcome, args):
    assert outcome("trap.typed", **args)["outcome"] == "failed"


def test_only_the_library_in_use_is_shipped(project):
    shipped = "".join(path.read_text() for path in (project / "internal/ex").iterdir())
    assert "func ApplicationGetEnv(" in shipped
    assert "func FileRead(" not in shipped
    assert "func Unpack(" not in shipped


@pytest.mark.toolchain
def test_a_very_long_string_is_printed_whole(tmp_path):
    text = "line\n" * 30_000
    source = f'defmodule Big do\nuse Oban.Worker\ndef perform(_), do: {{:ok, "{text}"}}\nend\n'
    project = Project(write_app(tmp_path / "app", {"big.ex": source}), "go", tmp_path / "go")
    assert project.run("big")["result"] == text
