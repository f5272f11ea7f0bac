import re

import pytest

from oban2ojs.config import parse_config
from oban2ojs.model.findings import Refusal
from tests.support.paths import ROOT


def test_the_example_in_the_manual_is_valid():
    manual = (ROOT / "docs/configuration.md").read_text(encoding="utf-8")
    config = parse_config(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    assert config.types and config.queues and config.env and config.workers and config.overrides


def test_lint_choices_keep_their_lines():
    config = parse_config(
        '[lint]\ndisable = ["a"]\nseverity.b = "info"\n[[lint.ignore]]\npath = "lib/x"\n'
        'reason = "old"'
    )
    assert [(one.span.line, one.code, one.severity, one.path) for one in config.overrides] == [
        (2, "a", None, None),
        (3, "b", "info", None),
        (5, None, None, "lib/x"),
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("exlude = []", "unknown key `exlude`; did you mean `exclude`?"),
        ("text = 'a'", "unknown key `text`"),
        ("[workers.W]\nretries = 1", 'unknown key `workers."W".retries`'),
        ("[workers.My.Worker]\nqueue = 'a'", "in quotes"),
        ("[types]\nMy.Worker = 'a'", "in quotes"),
        ("[lint]\nenable = []", "unknown key `lint.enable`"),
        ("[types]\nW = 'Email-Send'", '`types."W"` must be a job type'),
        ("[queues]\na = 'a_b'", "must be an OJS queue"),
        ("priorities = [1, 2]", "ten integers"),
        ("exclude = 'priv'", "a list of strings"),
        ("[limits]\na = true", "a positive integer"),
        ("[values]\na = 1979-05-27", "a string, number"),
        ("[lint.severity]\na = 'fatal'", '"error", "warning" or "info"'),
        ("[[lint.ignore]]\nreason = 'a'", "needs a `code`"),
        ("a = ", "not valid TOML"),
        ("a = " + "[" * 5000, "not valid TOML"),
    ],
)
def test_a_mistake_is_refused_by_name(text, said):
    with pytest.raises(Refusal) as refusal:
        parse_config(text)
    assert said in str(refusal.value)
    assert "\n" not in str(refusal.value)
