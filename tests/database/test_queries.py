"""Compiled queries give the answer that real Ecto gave, and change the same rows."""

import os
from pathlib import Path

import pytest

from tests.database.harness import LANGUAGES, Application, Suite, read_cases
from tests.database.random_queries import queries

FOLDER = Path(__file__).with_name("queries")
APP = Application.read(
    FOLDER, prelude="import Ecto.Query\nalias Shop.{Author, Comment, Post, Repo, Tag}"
)
SUITE = Suite("queries", APP, [*read_cases(FOLDER / "cases.txt"), *queries(seed=1, count=300)])


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_query_gives_ectos_answer(language, postgres, tmp_path):
    SUITE.compare(language, postgres, tmp_path).check()


@pytest.mark.live
def test_real_ecto_gives_the_recorded_answers(postgres, tmp_path):
    SUITE.check_recording(postgres, tmp_path)


@pytest.mark.live
def test_fresh_queries_give_real_ectos_answers(postgres, tmp_path):
    cases = queries(int(os.environ.get("SEED", "2")), int(os.environ.get("COUNT", "2000")))
    Suite(None, APP, cases).check_both(postgres, tmp_path)


@pytest.mark.live
def test_ecto_3_14_gives_the_same_answers(postgres, tmp_path):
    Suite(None, APP.on_ecto_3_14(), SUITE.cases).check_both(postgres, tmp_path)
