"""Changesets come out as real Ecto's did."""

import os
from pathlib import Path

import pytest

from tests.database.harness import LANGUAGES, Application, Suite, read_cases
from tests.database.random_changesets import changesets

FOLDER = Path(__file__).with_name("changesets")
APP = Application.read(
    FOLDER,
    prelude="import Ecto.Changeset\nalias Shop.{Item, Maker, Note, Part, Place, Repo, Samples}",
)
RECORDED = Suite("changesets", APP, [*read_cases(FOLDER / "cases.txt"), *changesets(1, 400)])


@pytest.mark.parametrize("language", LANGUAGES)
def test_changesets_give_the_recorded_answers(language, postgres, tmp_path):
    RECORDED.compare(language, postgres, tmp_path).check()


@pytest.mark.live
def test_real_ecto_gives_the_recorded_answers(postgres, tmp_path):
    RECORDED.check_recording(postgres, tmp_path)


@pytest.mark.live
def test_fresh_changesets_give_real_ectos_answers(postgres, tmp_path):
    cases = changesets(int(os.environ.get("SEED", "2")), int(os.environ.get("COUNT", "2000")))
    Suite(None, APP, cases).check_both(postgres, tmp_path)


@pytest.mark.live
def test_ecto_3_14_is_followed_where_it_differs(postgres, tmp_path):
    Suite(None, APP.on_ecto_3_14(), RECORDED.cases).check_both(postgres, tmp_path)
