"""`lint`: the findings, in four formats."""

from collections.abc import Sequence
from pathlib import Path

from oban2ojs.commands import console
from oban2ojs.commands.reading import read
from oban2ojs.model.findings import Finding, Refusal, Severity
from oban2ojs.model.quotes import SourceLines
from oban2ojs.pipeline import Analysis
from oban2ojs.report import github, lint_json, lint_text, sarif
from oban2ojs.report.words import count
from oban2ojs.rules.run import baseline
from oban2ojs.rules.run.catalog import all_rules
from oban2ojs.workspace.writing import write_file


def run(
    path: Path,
    env: str,
    output: str,
    *,
    strict: bool,
    verbose: bool,
    baseline_file: Path | None,
    update_baseline: bool,
) -> int:
    if update_baseline and not baseline_file:
        raise Refusal("--update-baseline needs --baseline FILE")
    if baseline_file and baseline_file.exists() and not baseline_file.is_file():
        raise Refusal(f"{baseline_file} is not a regular file")
    analysis = read(path, env, follows=False)
    findings: Sequence[Finding] = analysis.findings
    source = SourceLines(analysis.survey.sources)
    if baseline_file:
        if update_baseline:
            _record(baseline_file, analysis, source)
        findings = _beyond(baseline_file, findings, source)

    rules = all_rules()
    if output == "json":
        console.result(lint_json.render(findings))
    elif output == "sarif":
        console.result(sarif.render(findings, rules, _folder(path)))
    elif output == "text":
        colour = console.colour()
        console.result(lint_text.render(findings, rules, source, colour=colour, verbose=verbose))
    elif findings:
        console.result(github.render(findings, rules, _folder(path)))
    failing = (Severity.ERROR, Severity.WARNING) if strict else (Severity.ERROR,)
    return int(any(finding.severity in failing for finding in findings))


def _record(file: Path, analysis: Analysis, source: SourceLines) -> None:
    if file.exists() and (data := file.read_bytes()).strip():
        # Refuses a file that is something else, before it is overwritten.
        accepted = baseline.parse(data, str(file))
        known = {entry.file for entry in accepted if entry.code == "unreadable_file"}
        if unread := [path for path in analysis.survey.app.unread_files if path not in known]:
            # Its accepted findings would be dropped, and the damage accepted in their place.
            console.status(f"{file} stays as it is until {', '.join(unread)} can be read")
            return
    write_file(file, baseline.dump(analysis.findings, source))


def _beyond(file: Path, findings: Sequence[Finding], source: SourceLines) -> list[Finding]:
    if not file.exists():
        raise Refusal(f"{file} does not exist; --update-baseline creates it")
    accepted = baseline.parse(file.read_bytes(), str(file))
    new = baseline.new_findings(findings, accepted, source)
    excused = len(findings) - len(new)
    console.status(f"{file} accepts {count(excused, 'finding')}")
    if fixed := len(accepted) - excused:
        console.status(f"{fixed} more in it no longer occur; --update-baseline drops them")
    return new


def _folder(path: Path) -> str:
    """CI runs at a repository's root, and wants files named from there."""
    folder = path if path.is_dir() else path.parent
    outside = folder.is_absolute() or ".." in folder.parts
    return "" if outside else "".join(f"{part}/" for part in folder.parts)
