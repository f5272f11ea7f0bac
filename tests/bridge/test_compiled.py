"""The bridge on plain Elixir."""

import random

import pytest

from oban2ojs.emit.elixir.literals import Fields, literal
from tests.bridge.shop import Shop
from tests.bridge.standalone import NO_OBAN, bridge_files, evaluate
from tests.support.projects import need, oban2ojs, run, write_app

pytestmark = pytest.mark.toolchain


SECRET = """defmodule Shop.Secret do
  use Oban.Pro.Worker, encrypted: [key: {System, :fetch_env!, ["KEY"]}]
  def process(_job), do: :ok
end
"""


def test_what_needs_no_oban(tmp_path):
    shop = Shop(tmp_path, SECRET)
    output = evaluate(shop.root, shop.bridge, "bridge_test.exs", f"otp_app = :{shop.name}")
    assert " tests, 0 failures" in output


@pytest.mark.parametrize("otp_app", ["a", "an_application_with_a_very_long_name_indeed"])
def test_it_is_formatted_whatever_the_names(tmp_path, otp_app):
    need("mix")
    workers = "".join(
        f"defmodule W{'x' * n} do\n"
        f'  use Oban.Worker, queue: "Q_{"q" * n}", unique: [period: 500_000]\n'
        "  def perform(_job), do: :ok\nend\n"
        for n in (1, 38, 39, 40, 41, 42, 43, *range(78, 92))
    )
    config = "import Config\n" + "".join(
        f"config :{otp_app}, {name}, name: {name}, repo: R, engine: Oban.Engines.{name}\n"
        for name in ("Basic", "Lite", "Dolphin")
    ).replace(", name", ".Oban, name")
    write_app(tmp_path, {"lib/w.ex": workers, "config/config.exs": config})
    oban2ojs("convert", tmp_path, "--target", "elixir", check=False)
    assert any(path.name == "peer.ex" for path in bridge_files(tmp_path))
    run("mix", "format", "--check-formatted", *bridge_files(tmp_path), cwd=tmp_path)


def test_any_text_stays_text(tmp_path):
    need("elixir")
    draw = random.Random(7)
    pieces = ['"', "\\", "#", "{", "}", "#{1}", "\n", "\r", "\0", "é", "\u202e", "😀", '"""', "a"]
    texts = ["".join(draw.choices(pieces, k=draw.randrange(8))) for _ in range(200)]
    pairs = [Fields(text=text, hex=text.encode().hex()) for text in texts]
    script = tmp_path / "texts.exs"
    script.write_text(
        f"IO.puts(Enum.count({literal(pairs)}, &(Base.encode16(&1.text, case: :lower) == &1.hex)))"
    )
    assert run("elixir", script, env=NO_OBAN).stdout == "200\n"
