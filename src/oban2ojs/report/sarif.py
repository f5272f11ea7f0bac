"""`lint --format sarif`: SARIF 2.1.0, for code scanning services."""

import json
from collections.abc import Mapping, Sequence
from urllib.parse import quote

from oban2ojs import __version__
from oban2ojs.model.findings import Finding, Severity
from oban2ojs.report.words import unwrapped
from oban2ojs.rule import Rule

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}


def render(findings: Sequence[Finding], rules: Mapping[str, Rule], folder: str) -> str:
    """`folder` leads from the repository's root to the scanned one; it ends in `/` or is empty."""
    codes = sorted({finding.code for finding in findings})
    driver = {
        "name": "oban2ojs",
        "version": __version__,
        "rules": [_rule(rules[code]) for code in codes],
    }
    results = [_result(finding, codes.index(finding.code), folder) for finding in findings]
    run = {"tool": {"driver": driver}, "results": results}
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule: Rule) -> dict[str, object]:
    advice = unwrapped(rule.advice)
    return {
        "id": rule.code,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": unwrapped(rule.explanation)},
        "help": {"text": advice, "markdown": advice},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
    }


def _result(finding: Finding, rule_index: int, folder: str) -> dict[str, object]:
    location = {
        "artifactLocation": {"uri": quote(folder + finding.span.file, errors="surrogateescape")},
        "region": {"startLine": finding.span.line},
    }
    return {
        "ruleId": finding.code,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": {"text": finding.message},
        "locations": [{"physicalLocation": location}],
    }
