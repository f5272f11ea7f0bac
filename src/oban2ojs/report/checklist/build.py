"""Puts the checklist together."""

from oban2ojs.report.checklist.content import Checklist
from oban2ojs.report.checklist.phases import phases
from oban2ojs.report.checklist.situation import Situation, ties_by_worker
from oban2ojs.report.checklist.workers import worker_page
from oban2ojs.report.scan_text import inventory
from oban2ojs.report.words import tally


def build_checklist(situation: Situation) -> Checklist:
    survey, ties = situation.survey, ties_by_worker(situation)
    workers = sorted(
        (worker_page(worker, ties[worker.module], situation) for worker in survey.app.workers),
        key=lambda page: (page.rating.rank, page.module),
    )
    edges = sorted((source, target) for target, one in ties.items() for source in one.enqueued_by)
    summary = f"In `{survey.env}`: {inventory(survey)}. Lint has {tally(situation.findings)}."
    if survey.app.unread_files:
        summary += " Some files could not be read, so there may be more."
    return Checklist(
        survey.app.name, summary, phases(situation, ties, workers), tuple(workers), tuple(edges)
    )
