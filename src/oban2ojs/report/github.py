"""`lint --format github`: workflow commands, which GitHub Actions shows on the changed lines."""

from collections.abc import Mapping, Sequence

from oban2ojs.model.findings import Finding, Severity
from oban2ojs.report.words import printable, unwrapped
from oban2ojs.rule import Rule

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "notice"}
_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def render(findings: Sequence[Finding], rules: Mapping[str, Rule], folder: str) -> str:
    lines = []
    for finding in findings:
        file = printable(folder + finding.span.file).translate(_PROPERTY)
        properties = f"file={file},line={finding.span.line},title={finding.code}"
        message = f"{printable(finding.message)}\n{unwrapped(rules[finding.code].advice)}"
        lines.append(
            f"::{_COMMANDS[finding.severity]} {properties}::{message.translate(_MESSAGE)}\n"
        )
    return "".join(lines)
