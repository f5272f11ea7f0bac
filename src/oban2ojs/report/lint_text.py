"""`lint` for people: each rule once, with the places where it applies."""

from collections.abc import Mapping, Sequence

from oban2ojs.model.findings import Finding, Severity
from oban2ojs.model.quotes import SourceLines
from oban2ojs.report.terminal import Style, paragraph
from oban2ojs.report.words import grouped, place, printable, tally
from oban2ojs.rule import Rule

_INFO_SHOWN = 5
_LONGEST_QUOTE = 140


def render(
    findings: Sequence[Finding],
    rules: Mapping[str, Rule],
    source: SourceLines,
    *,
    colour: bool,
    verbose: bool,
) -> str:
    if not findings:
        return "No findings.\n"
    style, lines = Style(colour), []
    for group in grouped(findings):
        rule, severity = rules[group[0].code], group[0].severity
        label = style.severity(severity, f"{severity}[{rule.code}]")
        lines.append(f"{label} {style.bold(rule.summary)}")
        shown = group if verbose or severity is not Severity.INFO else group[:_INFO_SHOWN]
        for finding in shown:
            lines += _finding(finding, source, style)
        if len(shown) < len(group):
            lines.append(style.dim(f"  and {len(group) - len(shown)} more; --verbose lists them"))
        why = rule.explanation.strip().split("\n\n")[0]
        lines += [
            "",
            *paragraph(f"Why: {why}", "  "),
            *paragraph(f"To do: {rule.advice}", "  "),
            "",
        ]
    lines.append(f"{tally(findings)}. `oban2ojs explain CODE` gives examples.")
    return "\n".join(lines) + "\n"


def _finding(finding: Finding, source: SourceLines, style: Style) -> list[str]:
    lines = [f"  {style.bold(printable(place(finding.span)))}: {printable(finding.message)}"]
    if quote := source.shown(finding.span).strip():
        if len(quote) > _LONGEST_QUOTE:
            quote = f"{quote[:_LONGEST_QUOTE]}..."
        lines.append(f"  {style.dim(f'{finding.span.line:>5} |')} {printable(quote)}")
    return lines
