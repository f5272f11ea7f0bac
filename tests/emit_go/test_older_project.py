"""A project of release 0.5.0, with written ports and an edited handler, still runs as it did.

Its folder has that release's manifest, handlers and ports. Never generate them again.
"""

import shutil
from pathlib import Path

import pytest

from tests.emit_go.building import assert_clean, runner
from tests.support.projects import convert

pytestmark = pytest.mark.toolchain

STORED = Path(__file__).with_name("release-0.5.0")
# What that release's own build gave.
ANSWERS = {
    ("shop.plain", 1): ("completed", "to ada@shop.example"),
    ("shop.plain", 2): ("cancelled", None),
    ("shop.edited", 0): ("not_ported", None),
    ("shop.edited", 1): ("completed", [100, "many", "ada@shop.example"]),
    ("shop.edited", 3): ("completed", "the port Shop.Orders.charge!/1 failed: declined"),
}


def test_it_gives_the_same_answers_after_converting_again(tmp_path):
    project = convert(STORED / "app", "go", shutil.copytree(STORED / "go", tmp_path / "go"))
    assert_clean(project)
    regenerated = (project / "internal/handlers/shop_plain_handler.go").read_text()
    assert "args ShopPlainArgs) error {" in regenerated
    outcome = runner(project)
    ended = {(job_type, id): outcome(job_type, id=id) for job_type, id in ANSWERS}
    assert {run: (one["outcome"], one.get("result")) for run, one in ended.items()} == ANSWERS
