"""Runs the same workers in Elixir and, translated, in Python and Go.

All the workers of a batch share one conversion, one build and one process for each language.
"""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from oban2ojs.model.naming import snake
from tests.support.projects import convert, run, write_app

END_OF_RUN = "-- end of run --\n"
COMPARED = ("outcome", "result", "seconds")

PYTHON_DRIVER = f"""
import json, sys
from jobs.registry import PROJECT
from jobs.runtime.cli import main

for arguments in json.load(sys.stdin):
    sys.argv[1:] = arguments
    main(PROJECT)
    print({END_OF_RUN!r}, end="")
"""
GO_DRIVER = f"""package main

import (
	"encoding/json"
	"os"

	"jobs/internal/cli"
	"jobs/internal/registry"
)

func main() {{
	var commands [][]string
	if err := json.NewDecoder(os.Stdin).Decode(&commands); err != nil {{
		panic(err)
	}}
	for _, arguments := range commands {{
		cli.Main(&registry.Project, arguments)
		os.Stdout.WriteString({json.dumps(END_OF_RUN)})
	}}
}}
"""


@dataclass(frozen=True)
class Run:
    args: dict
    attempt: int = 1


@dataclass(frozen=True)
class Case:
    module: str
    source: str
    runs: tuple[Run, ...]

    @property
    def job_type(self):
        return ".".join(map(snake, self.module.split(".")))


def read_cases(path):
    """Top-level modules, each after its `# run: ARGS` lines. ARGS may end in `attempt N`."""
    cases = []
    for text in re.split(r"(?<=\nend\n)\n", Path(path).read_text(encoding="utf-8")):
        runs = re.findall(r"^# run: (.*?)(?: attempt (\d+))?$", text, re.MULTILINE)
        module = re.search(r"^defmodule (\S+)", text, re.MULTILINE)[1]
        made = tuple(Run(json.loads(args), int(attempt or 1)) for args, attempt in runs)
        cases.append(Case(module, text, made or (Run({}),)))
    return cases


def elixir_term(value):
    match value:
        case None:
            return "nil"
        case float():
            mantissa, _, exponent = repr(value).partition("e")
            return f"{float(mantissa)}e{exponent or 0}"
        case list():
            return f"[{', '.join(map(elixir_term, value))}]"
        case dict():
            pairs = (f"{elixir_term(key)} => {elixir_term(item)}" for key, item in value.items())
            return f"%{{{', '.join(pairs)}}}"
    return json.dumps(value, ensure_ascii=False).replace("#", "\\#")


def answers(cases, output):
    """{module: what each run printed, then its outcome}. As text, so that 1 is not 1.0."""
    chunks = output.split(END_OF_RUN)[:-1]
    assert len(chunks) == sum(len(case.runs) for case in cases), output[-2000:]
    found = []
    for chunk in chunks:
        *printed, last = chunk.rstrip("\n").split("\n")
        line = json.loads(last)
        shown = COMPARED + ("reason",) * (line["outcome"] in ("invalid", "not_ported"))
        outcome = json.dumps({key: line[key] for key in shown if key in line}, sort_keys=True)
        found.append([*filter(None, printed), outcome])
    remaining = iter(found)
    return {case.module: [next(remaining) for _ in case.runs] for case in cases}


class Batch:
    def __init__(self, cases, folder):
        self.cases = cases
        self.folder = Path(folder)
        files = {f"lib/{case.module.lower()}.ex": case.source for case in cases}
        self.app = write_app(self.folder / "app", {"mix.exs": "", **files})

    def elixir(self, *before):
        """`before` are cases with no runs, which the others need in order to compile."""

        def entry(case):
            runs = (f"{{{case.module}, {elixir_term(r.args)}, {r.attempt}}}" for r in case.runs)
            return f"{{{elixir_term(case.source)}, [{', '.join(runs)}]}}"

        listing = self.folder / "workers.exs"
        listing.write_text(f"[{', '.join(map(entry, [*before, *self.cases]))}]", encoding="utf-8")
        env = {"ELIXIR_ERL_OPTIONS": "+fnu +sbwt none"}
        done = run("elixir", Path(__file__).with_name("oracle.exs"), listing, env=env)
        return answers(self.cases, done.stdout)

    def python(self, env=None):
        project = convert(self.app, "python", self.folder / "python")
        return self._drive(project, sys.executable, "-c", PYTHON_DRIVER, env=env)

    def go(self, env=None):
        project = convert(self.app, "go", self.folder / "go")
        write_app(project, {"cmd/batch/main.go": GO_DRIVER})
        binary = self.folder / "batch"
        quickly = ("-trimpath", "-gcflags=jobs/internal/handlers=-N -l", "-ldflags=-s -w")
        run("go", "build", "-tags", "nosdk", *quickly, "-o", binary, "./cmd/batch", cwd=project)
        return self._drive(project, binary, env=env)

    def _drive(self, project, *command, env):
        commands = [
            ["run", case.job_type, json.dumps(r.args), f"--attempt={r.attempt}"]
            for case in self.cases
            for r in case.runs
        ]
        done = run(*command, cwd=project, stdin=json.dumps(commands), env=env)
        return answers(self.cases, done.stdout)


def differences(cases, expected, actual):
    """One line for each run whose answers differ."""
    return [
        f"{case.module} {json.dumps(each.args)}: Elixir {wanted}, translation {given}"
        for case in cases
        for each, wanted, given in zip(
            case.runs, expected[case.module], actual[case.module], strict=True
        )
        if wanted != given
    ]
