"""Checking and running generated Go projects."""

import json

from tests.support.projects import need, run

# Without the project's own path in them, projects can share compiled packages.
FLAGS = ("-trimpath", "-tags", "nosdk")


def assert_clean(project):
    need("go", "gofmt")
    assert run("gofmt", "-d", ".", cwd=project, check=False).stdout == ""
    run("go", "vet", *FLAGS, "./...", cwd=project, timeout=3000)


def assert_idiomatic(project):
    need("staticcheck")
    run(
        "staticcheck",
        "-tags",
        "nosdk",
        "./...",
        cwd=project,
        env={"GOFLAGS": "-trimpath"},
        timeout=3000,
    )


def runner(project):
    """Builds the project, and gives a function from a job's type and args to its outcome."""
    need("go")
    binary = project.with_suffix(".bin")
    run("go", "build", *FLAGS, "-o", binary, "./cmd/jobs", cwd=project)

    def outcome(job_type, **args):
        printed = run(binary, "run", job_type, json.dumps(args), check=False).stdout
        return json.loads(printed.splitlines()[-1])

    return outcome


def replace_in(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")
