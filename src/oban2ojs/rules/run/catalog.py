"""Every rule, found by listing the files beside this package."""

import difflib
from functools import cache
from importlib import import_module
from pathlib import Path

from oban2ojs.model.findings import Refusal
from oban2ojs.rule import Rule

# Rules that are gone, which users' settings and comments may still name.
RETIRED = {"cron_reboot": "`@reboot` runs as it does on Oban"}


@cache
def all_rules() -> dict[str, Rule]:
    """By code, sorted."""
    codes = sorted(path.stem for path in Path(__file__).parents[1].glob("[a-z]*.py"))
    return {code: import_module(f"oban2ojs.rules.{code}").RULE for code in codes}


def find_rule(code: str) -> Rule:
    if code not in all_rules():
        raise Refusal(no_such_rule(code))
    return all_rules()[code]


def no_such_rule(code: str) -> str:
    if code in RETIRED:
        return f"`{code}` is no longer a rule: {RETIRED[code]}"
    nearest = difflib.get_close_matches(code.lower(), all_rules(), n=1)
    return f"no rule is named `{code}`" + (f"; did you mean `{nearest[0]}`?" if nearest else "")
