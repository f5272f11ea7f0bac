"""Runs the cases in Elixir, Python and Go, and compares the answers.

For a longer campaign than the test's:  python -m tests.library.differential SAMPLES [SEED [MATCH]]
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from oban2ojs.stdlib import library
from tests.library.expansion import Case, expand_cases
from tests.support.paths import ROOT

DRIVERS = Path(__file__).with_name("drivers")
GO_TYPES = {"any": "any", "bool": "bool", "int": "int", "float": "float64", "list": "[]any"}
ENVIRONMENT = {"LIBRARY_SET": "yes", "LIBRARY_EMPTY": "", "TMPDIR": "/tmp", "TZ": "UTC"}


@dataclass
class Comparison:
    case: Case
    tree: list
    # The second, if there is one, is from the real function behind a `#=>` line.
    elixir: list[str]
    answers: dict[str, str]

    def agrees(self, answer):
        expected = self.elixir[0]
        if answer.startswith("not ported"):
            return self.case.may_refuse
        any_exception = self.case.misuse or self.case.source.startswith("canonical_json")
        return answer == expected or (any_exception and answer[0] == expected[0] == "!")

    def differences(self):
        answers = self.answers | {"the real function": self.elixir[-1]}
        return [
            f"{self.case.source}\n    Elixir: {self.elixir[0][:400]}\n    {name}: {answer[:400]}"
            for name, answer in answers.items()
            if not self.agrees(answer)
        ]


def own_functions():
    """The table, less the entries that the job runtime and the database package implement."""
    return [function for function in library.functions() if function.go_package == "ex"]


def _go_table():
    """Calls each function as the printer would, so that a wrong entry does not compile."""
    lines = []
    for function in own_functions():
        for arity in function.arities:
            names = [f"a{index}" for index in range(arity)]
            parameters = ", ".join(["ctx context.Context", *(f"{name} any" for name in names)])
            context = ["ctx"] * ("context" in function.traits)
            call = f"ex.{function.go_name}({', '.join(context + names)})"
            kind = GO_TYPES.get(function.result, "string")
            lines.append(
                f'"{function.name}/{arity}": func({parameters}) {kind} {{ return {call} }},'
            )
    head = ["package main", 'import "context"', 'import "app/internal/ex"']
    return "\n".join([*head, "var functions = map[string]any{", *lines, "}"])


def build_go(folder):
    shutil.copytree(ROOT / "templates/go/internal/ex", folder / "internal/ex")
    for name in ("main.go", "settings.json"):
        shutil.copy(DRIVERS / name, folder)
    for name in ("go.mod", "go.sum"):
        shutil.copy(ROOT / "templates/go" / name, folder)
    (folder / "table.go").write_text(_go_table())
    subprocess.run(["go", "build", "-o", "evaluate", "."], cwd=folder, check=True)
    return folder / "evaluate"


def _run(command, folder):
    # The cases that touch files do so in a folder of the language's own.
    folder.mkdir()
    paths = os.pathsep.join(str(ROOT / path) for path in ("templates/python", "src"))
    environment = os.environ | ENVIRONMENT | {"PYTHONPATH": paths}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=900)
    assert done.returncode == 0, done.stderr.decode(errors="replace")[-3000:]


def ask_elixir(cases, folder):
    """The syntax tree of each case, and its answers."""
    sources, rows = folder / "cases.txt", folder / "rows.jsonl"
    sources.write_text("".join(f"{case.source}\n" for case in cases))
    _run(["elixir", DRIVERS / "oracle.exs", sources, rows], folder / "elixir")
    return list(map(json.loads, rows.read_text().splitlines()))


def compare(cases, folder, recorded=()):
    """`recorded` has further cases, each with what another Elixir made of it."""
    rows = [*(ask_elixir(cases, folder) if cases else ()), *recorded]
    cases = [*cases, *(Case(*row["case"]) for row in recorded)]
    trees = folder / "trees.jsonl"
    trees.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    commands = {
        "Python": [sys.executable, "-B", DRIVERS / "evaluate.py"],
        "Go": [build_go(folder / "module")],
    }
    answers = {}
    for name, command in commands.items():
        _run([*command, trees, folder / f"{name}.json"], folder / name)
        answers[name] = json.loads((folder / f"{name}.json").read_text())
    return [
        Comparison(case, row["tree"], row["answers"], dict(zip(answers, given, strict=True)))
        for case, row, *given in zip(cases, rows, *answers.values(), strict=True)
    ]


def main(samples, seed="0", match=""):
    cases = [case for case in expand_cases(int(samples), int(seed)) if match in case.template]
    with tempfile.TemporaryDirectory() as folder:
        return report(compare(cases, Path(folder)))


def report(comparisons):
    differences = [text for comparison in comparisons for text in comparison.differences()]
    print(*differences, sep="\n")
    for name in ("Python", "Go"):
        refused = sum(found.answers[name].startswith("not ported") for found in comparisons)
        print(f"{name} refused {refused}")
    print(f"{len(comparisons)} cases, {len(differences)} differences")
    return bool(differences)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
