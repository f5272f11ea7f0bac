"""The worked port of docs/go.md builds and runs."""

import pytest

from tests.emit_go.building import assert_clean, runner
from tests.support.paths import ROOT
from tests.support.projects import convert, write_app
from tests.test_docs import blocks


@pytest.mark.toolchain
def test_the_worked_port_runs(tmp_path):
    (source,), (handler, ports) = (blocks(ROOT / "docs/go.md", one) for one in ("elixir", "go"))
    (config,) = blocks(ROOT / "docs/go.md", "toml")
    app = write_app(tmp_path / "app", {"lib/shop.ex": source, "oban2ojs.toml": config})
    project = convert(app, "go", tmp_path / "go")
    assert handler in (project / "internal/handlers/shop_receipt_handler.go").read_text()
    write_app(project, {"internal/ports/shop_orders/ports.go": ports})
    assert_clean(project)
    outcome = runner(project)
    assert outcome("shop.receipt", order_id=7) == {"outcome": "completed"}
    assert outcome("shop.receipt", order_id=8) == {"outcome": "failed", "reason": ":bounced"}
    assert "get!/1 failed: no order 9" in outcome("shop.receipt", order_id=9)["reason"]
