"""`scan`: the inventory."""

from pathlib import Path

from oban2ojs.commands import console
from oban2ojs.commands.reading import exit_status, read
from oban2ojs.report import scan_json, scan_text


def run(path: Path, env: str, as_json: bool) -> int:
    analysis = read(path, env)
    if as_json:
        console.result(scan_json.render(analysis.survey, analysis.findings))
    else:
        console.result(scan_text.render(analysis.survey, analysis.findings, console.colour()))
    return exit_status(analysis)
