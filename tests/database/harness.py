"""Runs cases on real Ecto and as generated, each from the same rows, and compares what they did.

An answer holds the value or the exception, every row that changed, and the jobs that were enqueued.
Ecto's answers are recorded in tests/oracle/ecto/, and `OBAN2OJS_RECORD=1` records them afresh.
"""

import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pytest

from oban2ojs.pipeline import analyse
from tests.database.cases import Application, Case, digest, read_cases
from tests.database.runners import ecto_runner, generated_runner
from tests.support.paths import ORACLE
from tests.support.projects import write_app

__all__ = ["LANGUAGES", "Application", "Case", "Report", "Suite", "read_cases"]

LANGUAGES = [pytest.param(name, marks=pytest.mark.toolchain) for name in ("python", "go")]
_LONGEST_RECORDED = 240


@dataclass
class Report:
    """Each list holds one paragraph for each case."""

    same: int = 0
    different: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)  # by the conversion, unexpectedly
    not_ported: list[str] = field(default_factory=list)  # at run time

    def check(self, *, refused=0, not_ported=0):
        """Fails on any difference, and on more refusals than these."""
        faults = [*self.different]
        faults += self.refused if len(self.refused) > refused else []
        faults += self.not_ported if len(self.not_ported) > not_ported else []
        if faults:
            pytest.fail("\n\n".join([str(self), *faults[:20]]), pytrace=False)

    def __str__(self):
        return (
            f"{self.same} as expected, {len(self.different)} different, "
            f"{len(self.refused)} refused, {len(self.not_ported)} not ported"
        )


def refusal(analysis, module):
    """Why a worker does not run alone, or nothing if it does."""
    program = analysis.survey.program
    body = program.workers[module]
    if body.runs == "alone":
        return ""
    told = (port.remains for port in program.ports.values() if module in port.callers)
    # A port of Ecto's gives the cause for each of its callers.
    of_others = re.compile(rf"`(?!{module}\.)Cases\.\S+` leaves Ecto.*?\)\.( |$)")
    reasons = dict.fromkeys(of_others.sub("", one) for one in told)
    return "; ".join([body.runs, *(hole.what for hole in body.holes), *body.ports, *reasons])


def _shortened(answer):
    if len(answer) <= _LONGEST_RECORDED:
        return answer
    return f"{answer[: _LONGEST_RECORDED - 80]}… #{digest(answer)}"


def _from_the_difference(*answers):
    same = next((at for at, pair in enumerate(zip(*answers, strict=False)) if len({*pair}) > 1), 0)
    return [one if same < 300 else f"…{one[same - 60 :]}" for one in answers]


class Suite:
    """With no `name` nothing is recorded, and every comparison needs real Ecto."""

    def __init__(self, name, application, cases, analysis=None):
        """`analysis` is of the application to convert, if that is more than `application` holds."""
        self.application, self.cases = application, list(cases)
        self._recording = name and ORACLE / "ecto" / f"{name}.txt"
        self._ecto, self._analysis = None, analysis

    @cached_property
    def _runnable(self):
        return [case for case in self.cases if case.refused is None]

    def _key(self, case):
        return digest(self.application.key, case.key)

    def on_ecto(self, server, folder):
        """{a case's key: real Ecto's answer, and what explains it}"""
        if self._ecto is None:
            app = self.application
            root = write_app(Path(folder, "ecto"), app.all_files)
            runner = ecto_runner(root, app.repo, app.libraries)
            requests = [(case, self._for_ecto(case)) for case in self._runnable]
            found = runner.answers(server, app, requests)
            self._ecto = dict(zip(map(self._key, self._runnable), found, strict=True))
            if self._recording and os.environ.get("OBAN2OJS_RECORD"):
                lines = (f"{key} {_shortened(text)}\n" for key, (text, _) in self._ecto.items())
                write_app(self._recording.parent, {self._recording.name: "".join(lines)})
        return self._ecto

    def _for_ecto(self, case):
        prelude = self.application.prelude
        # Evaluating is many times quicker than compiling a module.
        if case.is_body and "__MODULE__" not in case.code and "@" not in prelude:
            return {"source": f"{prelude}\nfn args ->\n{case.code}\nend"}
        return {"source": case.source(prelude), "module": case.module}

    def _recorded(self):
        text = self._recording.read_text(encoding="utf-8") if self._recording.exists() else ""
        recorded = dict(line.split(" ", 1) for line in text.split("\n") if line)
        missing = [case for case in self._runnable if self._key(case) not in recorded]
        assert not missing, f"run with OBAN2OJS_RECORD=1: no answer is recorded for\n{missing[0]}"
        return {key: (answer, "") for key, answer in recorded.items()}

    def check_recording(self, server, folder):
        """For the live tier: real Ecto still gives the recorded answers."""
        given, recorded = self.on_ecto(server, folder), self._recorded()
        assert {key: _shortened(text) for key, (text, _) in given.items()} == {
            key: text for key, (text, _) in recorded.items()
        }

    def analysis(self, folder):
        if self._analysis is None:
            app = self.application
            sources = {f"lib/cases/{c.job_type}.ex": c.source(app.prelude) for c in self.cases}
            self._analysis = analyse(write_app(Path(folder, "app"), app.all_files | sources))
        return self._analysis

    def check_both(self, server, folder):
        for language in ("python", "go"):
            report = self.compare(language, server, folder)
            print(f"{language}: {report}")
            report.check()

    def compare(self, language, server, folder):
        """Converts the application with all its cases, and runs those that run alone."""
        is_live = not self._recording or os.environ.get("OBAN2OJS_RECORD")
        expected = self.on_ecto(server, folder) if is_live else self._recorded()
        analysis, report, alone = self.analysis(folder), Report(), []
        for case in self.cases:
            why = refusal(analysis, case.module)
            if case.refused is None and not why:
                alone.append(case)
            elif case.refused is None:
                ecto = _shortened(expected[self._key(case)][0])
                report.refused.append(f"{case}\n  refused: {why}\n  Ecto: {ecto}")
            elif why and case.refused in why:
                report.same += 1
            else:
                report.different.append(f"{case}\n  is to be refused: {why or 'it runs alone'}")
        project = Path(folder, language)
        requests = [(case, {"type": case.job_type}) for case in alone]
        runner = generated_runner(analysis, language, project)
        found = runner.answers(server, self.application, requests)
        for case, (given, trace) in zip(alone, found, strict=True):
            wanted, note = expected[self._key(case)]
            if wanted in (given, _shortened(given)):
                report.same += 1
                continue
            wanted, given = _from_the_difference(wanted, given)
            lines = [case, f"  Ecto: {wanted}", note and f"    {note[:600]}"]
            lines += [f"  {language}: {given}", trace and f"    {trace[-1500:]}"]
            lines.append(f"  {case.job_type} in {project}")
            faults = report.not_ported if given.startswith("not ported") else report.different
            faults.append("\n".join(str(line) for line in lines if line))
        return report
