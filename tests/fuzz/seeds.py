"""The Elixir that mutants start from."""

import os
import re
import textwrap
from functools import cache
from pathlib import Path

from oban2ojs.rules.run.catalog import all_rules
from tests.support.paths import EXAMPLES, ROOT

_OWN = (
    "tests/bodies/cases/*.ex",
    "tests/emit_*/traps.ex",
    "tests/emit_go/app/*/*.ex*",
    "tests/fuzz/elixir/*",
    "tests/scenarios/app/*/*.ex*",
)
_WORKER = re.compile(r"use Oban\.(Pro\.)?Worker")
_BETWEEN_MODULES = re.compile(r"(?<=\nend\n)\n(?=# run|defmodule Trap)")
_FILE_HEADER = re.compile(r"^# [\w./-]+\.(?:exs?|toml)\n", re.MULTILINE)
_RUN_COMMENT = re.compile(r"^# run: .*\n", re.MULTILINE)


def is_config(text):
    return text.lstrip().startswith("import Config")


@cache
def all_seeds():
    """Each is one file. OBAN2OJS_CORPUS, a list of folders, adds the workers found there."""
    paths = [*EXAMPLES.rglob("*.ex*"), *(path for glob in _OWN for path in ROOT.glob(glob))]
    texts = [part for path in sorted(paths) for part in _BETWEEN_MODULES.split(_read(path))]
    for rule in all_rules().values():
        texts += _FILE_HEADER.split(textwrap.dedent(rule.fires))
    for folder in filter(None, os.environ.get("OBAN2OJS_CORPUS", "").split(os.pathsep)):
        texts += filter(_WORKER.search, map(_read, sorted(Path(folder).rglob("*.ex"))))
    wanted = (text for text in texts if "Oban" in text and ("defmodule" in text or is_config(text)))
    return list(dict.fromkeys(_RUN_COMMENT.sub("", text).lstrip() for text in wanted))


def _read(path):
    return path.read_text(encoding="utf-8", errors="replace")
