"""`explain`: one rule, or the list of them."""

from oban2ojs.commands import console
from oban2ojs.report import reference
from oban2ojs.rules.run.catalog import all_rules, find_rule


def run(code: str | None, as_markdown: bool) -> int:
    colour = console.colour()
    if code is None:
        rules = all_rules()
        text = (
            reference.index_markdown(rules) if as_markdown else reference.index_text(rules, colour)
        )
    else:
        rule = find_rule(code)
        text = reference.rule_markdown(rule) if as_markdown else reference.rule_text(rule, colour)
    console.result(text)
    return 0
