"""A rule's own text: in the terminal for `explain`, and as the page docs/rules.md."""

import textwrap
from collections.abc import Mapping

from oban2ojs.report import markdown
from oban2ojs.report.terminal import Style, paragraph
from oban2ojs.report.words import unwrapped
from oban2ojs.rule import Rule

_INTRODUCTION = """\
# Rules

Every finding of `oban2ojs lint`; `oban2ojs explain CODE` prints one. [lint.md](lint.md) tells how
to suppress a finding or change its severity. In the examples, a comment that holds only a path
starts that file.

This page is made from the files in `src/oban2ojs/rules/`, by
`oban2ojs explain --format markdown > docs/rules.md`."""


def rule_text(rule: Rule, colour: bool) -> str:
    style = Style(colour)
    label = style.severity(rule.severity, f"{rule.severity}[{rule.code}]")
    blocks = [f"{label} {style.bold(rule.summary)}"]
    blocks += ["\n".join(paragraph(text)) for text in _paragraphs(rule)]
    for title, example in _examples(rule):
        blocks += [style.bold(title), textwrap.indent(example, "    ")]
    return "\n\n".join(blocks) + "\n"


def index_text(rules: Mapping[str, Rule], colour: bool) -> str:
    rows = [(rule.code, rule.severity, rule.summary) for rule in rules.values()]
    return "\n".join(Style(colour).table(("Code", "Severity", "Summary"), rows)) + "\n"


def rule_markdown(rule: Rule) -> str:
    blocks = [f"## {rule.code}", f"{rule.summary} ({rule.severity})."]
    blocks += ["\n".join(paragraph(text)) for text in _paragraphs(rule)]
    for title, example in _examples(rule):
        blocks += [title, markdown.fenced(example, "elixir")]
    return "\n\n".join(blocks) + "\n"


def index_markdown(rules: Mapping[str, Rule]) -> str:
    rows = [
        (f"[`{code}`](#{code})", rule.severity, markdown.prose(rule.summary))
        for code, rule in rules.items()
    ]
    index = markdown.table(("Code", "Severity", "Summary"), rows)
    return "\n".join([f"{_INTRODUCTION}\n\n{index}\n", *map(rule_markdown, rules.values())])


def _paragraphs(rule: Rule) -> list[str]:
    return [*rule.explanation.strip().split("\n\n"), f"To do: {unwrapped(rule.advice)}"]


def _examples(rule: Rule) -> list[tuple[str, str]]:
    examples = {"Reported:": rule.fires, "Not reported:": rule.silent}
    return [(title, textwrap.dedent(text).strip("\n")) for title, text in examples.items()]
