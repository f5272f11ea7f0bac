"""What the Elixir says of the application's structs, and what handlers expect of its ports."""

import json
from pathlib import Path

from .values import Term

_DEFINITIONS = json.loads(Path(__file__).with_suffix(".json").read_bytes())

STRUCTS: dict[str, dict[str, Term]] = _DEFINITIONS["structs"]
PORTS: dict[str, dict[str, Term]] = _DEFINITIONS["ports"]

_REPOS = Path(__file__).with_name("repo_results.json")
# What a Repo's function gives for the schema `*` that it is asked about, by port.
REPO_RESULTS: dict[str, str] = json.loads(_REPOS.read_bytes()) if _REPOS.exists() else {}
