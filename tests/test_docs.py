"""The commands and links in the documentation work."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from oban2ojs import ir, pipeline
from oban2ojs.ir.facts import walk
from tests.support.paths import EXAMPLES, ROOT
from tests.support.projects import run, write_app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def tool_commands(page):
    """A page's shell blocks that use the tool or its Python output, with `my_app` as the shop."""
    wanted = re.compile(r"^(oban2ojs|python -m shop_jobs) ", re.M)
    script = "".join(block for block in blocks(page, "sh") if wanted.search(block))
    return re.sub(r"\b(my_app|APP)\b", "examples/shop", script)


@pytest.fixture
def clone(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    return tmp_path


@pytest.mark.parametrize("page", [*filter(tool_commands, PAGES)], ids=lambda page: page.name)
def test_commands_run(page, clone):
    # `--strict` is shown to fail on warnings, and the shop has some.
    script = re.sub(r"^(oban2ojs lint \S+ --strict)", r"! \1", tool_commands(page), flags=re.M)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run("bash", "-eo", "pipefail", "-c", script, cwd=clone, env={"PATH": path})


def test_the_library_example_runs(clone):
    (example,) = blocks(ROOT / "docs/commands.md", "python")
    assert "shop.workers.receipt" in run(sys.executable, "-c", example, cwd=clone).stdout
    assert (clone / "from-library/MIGRATION_REPORT.md").exists()


@pytest.mark.parametrize("target", ["python", "go"])
def test_the_readme_shows_real_output(target):
    (before,), (after,) = (blocks(PAGES[0], language) for language in ("elixir", target))
    source = (EXAMPLES / "shop/lib/shop/workers/receipt.ex").read_text()
    assert " ".join(before.split()) in " ".join(source.split())
    files = pipeline.generate(pipeline.analyse(EXAMPLES / "shop"), target, "jobs").files
    assert any(after in file.text for file in files if file.worker == "Shop.Workers.Receipt")


def test_the_walk_through_the_architecture_is_real(tmp_path):
    page = ROOT / "docs/architecture.md"
    app = write_app(tmp_path / "app", {"lib/refund.ex": blocks(page, "elixir")[0]})
    analysis = pipeline.analyse(app)
    program = analysis.survey.program
    nodes = walk(program.workers["Shop.Refund"].perform.body)
    named = [word for word in re.findall(r"\w+", blocks(page, "text")[1]) if hasattr(ir, word)]
    leaves = ir.Var | ir.Atom | ir.Literal
    assert named == [type(node).__name__ for node in nodes if not isinstance(node, leaves)]
    (port,) = program.behind_ports().values()
    assert [*port.footprint.effects] == [
        ir.Effect.DATABASE, ir.Effect.TRANSACTION, ir.Effect.LIBRARY,
    ]  # fmt: skip
    for target in ("python", "go"):
        files = pipeline.generate(analysis, target, "jobs").files
        assert any(blocks(page, target)[0] in file.text for file in files)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)
    for path, anchor in links:
        text = (page.parent / path if path else page).read_text(encoding="utf-8")
        headings = re.findall(r"^#+ (.*)", text.lower(), re.M)
        assert anchor in ["", *(re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings)]
