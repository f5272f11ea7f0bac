"""Queries that are built and run across functions, and under conditions."""

from pathlib import Path

import pytest

from tests.database.harness import LANGUAGES, Application, Suite, read_cases

FOLDER = Path(__file__).parent / "following"
TABLES = """
CREATE TABLE customers (id bigserial PRIMARY KEY, name text);
CREATE TABLE orders (id bigserial PRIMARY KEY, total int, state text, customer_id bigint);
"""
ROWS = """
INSERT INTO customers (name) VALUES ('Ada'), ('Bo');
INSERT INTO orders (total, state, customer_id)
VALUES (100, 'placed', 1), (200, 'paid', 1), (300, 'paid', 2), (50, 'placed', NULL);
"""
SHOP = Application(
    {"lib/shop.ex": (FOLDER / "shop.ex").read_text()},
    ddl=TABLES,
    seed=ROWS,
    prelude="import Ecto.Query\nalias Shop.{Order, Orders, Repo, Reports}",
)
SUITE = Suite("following", SHOP, read_cases(FOLDER / "cases.txt"))


@pytest.mark.toolchain
@pytest.mark.parametrize("language", LANGUAGES)
def test_each_case_gives_ecto_s_answer(language, postgres, tmp_path):
    SUITE.compare(language, postgres, tmp_path).check()


@pytest.mark.live
def test_the_recording_is_ecto_s(postgres, tmp_path):
    SUITE.check_recording(postgres, tmp_path)
