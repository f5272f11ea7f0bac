"""The checklist as one page that loads nothing."""

from collections.abc import Mapping

from oban2ojs import resources
from oban2ojs.model.quotes import SourceLines
from oban2ojs.report.checklist.content import Checklist, Snippet
from oban2ojs.report.checklist.drawing import draw
from oban2ojs.report.checklist.highlight import tokens
from oban2ojs.report.checklist.ticks import Saved
from oban2ojs.report.words import place, split_code
from oban2ojs.survey import Survey

MARK = '<meta name="generator" content="oban2ojs checklist">'


def render(
    checklist: Checklist, saved: Saved, survey: Survey, handlers: Mapping[str, tuple[str, str]]
) -> str:
    """`handlers` has the path and the text of each worker's generated code."""
    source = SourceLines(survey.sources)
    listings = {
        worker.module: {place(worker.span): Snippet("elixir", source.whole(worker.span))}
        for worker in survey.app.workers
    }
    for module, (path, text) in handlers.items():
        listings[module][path] = Snippet("go" if path.endswith(".go") else "python", text)
    return resources.render(
        "report/checklist.html.j2",
        mark=MARK,
        checklist=checklist,
        ticks=saved.ticks,
        listings=listings,
        anchors={worker.module: worker.anchor for worker in checklist.workers},
        drawing=draw(checklist.edges) if checklist.edges else None,
        style=resources.read("report/checklist.css"),
        script=resources.read("report/checklist.js"),
        split_code=split_code,
        tokens=tokens,
    )
