"""The checklist as Markdown."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from oban2ojs.report.checklist import ticks
from oban2ojs.report.checklist.content import Checklist, Item, WorkerPage
from oban2ojs.report.checklist.ticks import Saved
from oban2ojs.report.markdown import code, fenced, prose, table, text


def render(checklist: Checklist, saved: Saved) -> str:
    blocks = [
        f"# Migration checklist: {text(checklist.name)}",
        prose(checklist.summary),
        "Tick items here, and run `oban2ojs checklist` again with the same `--out`: your ticks\n"
        "and the notes at the end are kept, and items that the tool can verify tick themselves.",
    ]
    for number, phase in enumerate(checklist.phases, 1):
        blocks += [f"## {number}. {phase.title}", prose(phase.introduction)]
        blocks.append(_items(phase.items, saved))
    if checklist.workers:
        blocks += ["## Workers, in the order to move them", _order(checklist.workers)]
    if checklist.edges:
        blocks += ["An arrow leads to a worker that the first enqueues.", _mermaid(checklist.edges)]
    for worker in checklist.workers:
        blocks += _worker(worker, saved)
    body = "\n\n".join([*filter(None, blocks), "## Notes"])
    absent = saved.ticks - {item.key for item in checklist.items()}
    return f"{body}\n\n{ticks.seal(body, absent)}\n{ticks.NOTES_MARK}\n{saved.notes}"


def _items(items: Sequence[Item], saved: Saved) -> str:
    lines = []
    for item in items:
        ticked = item.key in saved.ticks
        box = "x" if ticked or item.verified else " "
        doubt = " (ticked, but the tool finds it not done)" * (ticked and item.verified is False)
        lines.append(f"- [{box}] {prose(item.text)}{doubt} {ticks.label(item, saved)}")
        lines += [textwrap.indent(fenced(one.text, one.language), "  ") for one in item.snippets]
    return "\n".join(lines)


def _order(workers: Sequence[WorkerPage]) -> str:
    rows = [
        (
            str(number),
            f"[{text(worker.module)}](#{worker.anchor})",
            code(worker.queue),
            worker.rating.effort,
            worker.rating.risk,
            worker.waits_for,
            ", ".join(worker.rating.risks),
        )
        for number, worker in enumerate(workers, 1)
    ]
    return table(("Order", "Worker", "Queue", "Effort", "Risk", "Waits for", "Risks"), rows)


def _worker(worker: WorkerPage, saved: Saved) -> Iterator[str]:
    yield f"### {text(worker.module)}"
    yield prose(worker.summary)
    for heading, lines in worker.facts.items():
        yield f"{heading}:"
        yield "\n".join(f"- {prose(line)}" for line in lines)
    yield "Steps:"
    yield _items(worker.items, saved)
    for heading, snippet in worker.references.items():
        yield f"{heading}:"
        yield fenced(snippet.text, snippet.language)


def _mermaid(edges: Sequence[tuple[str, str]]) -> str:
    modules = sorted({module for edge in edges for module in edge})
    ids = {module: f"w{number}" for number, module in enumerate(modules, 1)}
    lines = [f'  {ids[module]}["{_mermaid_text(module)}"]' for module in modules]
    lines += [f"  {ids[source]} --> {ids[target]}" for source, target in edges]
    return fenced("\n".join(["flowchart LR", *lines]), "mermaid")


def _mermaid_text(name: str) -> str:
    return re.sub(r"[^\w.]", lambda mark: f"#{ord(mark[0])};", name)
