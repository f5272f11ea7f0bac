"""`lint --format json`."""

import json
from collections.abc import Sequence

from oban2ojs.model.findings import Finding
from oban2ojs.model.source import Json


def render(findings: Sequence[Finding]) -> str:
    return json.dumps({"version": 1, "findings": records(findings)}, indent=2) + "\n"


def records(findings: Sequence[Finding]) -> list[Json]:
    return [
        {
            "code": finding.code,
            "severity": finding.severity.value,
            "file": finding.span.file,
            "line": finding.span.line,
            "message": finding.message,
            "worker": finding.worker,
        }
        for finding in findings
    ]
