"""A test skips when a program that it runs is missing. In CI, only for outside material."""

import os

import pytest

PROGRAMS = {"bash", "elixir", "elixirc", "git", "go", "gofmt", "mix", "openssl"}
_PASSED = "oban2ojs/passed"


def pytest_addoption(parser):
    parser.addoption(
        "--rest", action="store_true", help="Run only the tests that the last run did not pass."
    )


def pytest_collection_modifyitems(config, items):
    if config.getoption("rest"):
        passed = set(config.cache.get(_PASSED, []))
        config.hook.pytest_deselected(items=[item for item in items if item.nodeid in passed])
        items[:] = [item for item in items if item.nodeid not in passed]


def pytest_terminal_summary(terminalreporter, config):
    if hasattr(config, "cache") and not hasattr(config, "workerinput"):
        passed = terminalreporter.stats.get("passed", [])
        config.cache.set(_PASSED, [report.nodeid for report in passed])


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    report = yield
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"skip each test, so that none goes uncounted: {report.longrepr}"
    return report


def _missing_program(failure):
    """The tool itself needs none of them, so there a missing one stays a failure."""
    if failure and failure.errisinstance(FileNotFoundError) and failure.value.filename in PROGRAMS:
        modules = (entry.frame.f_globals.get("__name__", "") for entry in failure.traceback)
        if not any(module.startswith("oban2ojs") for module in modules):
            return failure.value.filename
    return None


def _needs_outside_material(item, report):
    return item.get_closest_marker("live") or "../shared/" in report.longrepr[2]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if program := _missing_program(call.excinfo):
        report.outcome = "skipped"
        report.longrepr = (str(item.path), item.location[1] + 1, f"{program} is not installed")
    skipped = report.skipped and not hasattr(report, "wasxfail")
    if skipped and os.environ.get("CI") and not _needs_outside_material(item, report):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report
