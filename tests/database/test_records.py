"""A Repo's writes, preloads and reloads do what real Ecto did."""

import os
from pathlib import Path

import pytest

from tests.database.harness import LANGUAGES, Application, Suite, read_cases
from tests.database.random_records import sequences

FOLDER = Path(__file__).with_name("records")
APP = Application.read(
    FOLDER,
    prelude="""import Ecto.Changeset
import Ecto.Query, only: [from: 2, order_by: 2]
alias Shop.{Address, Author, Comment, Event, Like, Post, Profile, Repo, Tag, Twin}""",
)
WRITTEN = [*read_cases(FOLDER / "writes.txt"), *read_cases(FOLDER / "preloads.txt")]
SUITE = Suite("records", APP, [*WRITTEN, *sequences(seed=1, count=150)])


@pytest.mark.parametrize("language", LANGUAGES)
def test_records_are_written_and_loaded_as_in_ecto(language, postgres, tmp_path):
    SUITE.compare(language, postgres, tmp_path).check()


@pytest.mark.live
def test_real_ecto_gives_the_recorded_answers(postgres, tmp_path):
    SUITE.check_recording(postgres, tmp_path)


@pytest.mark.live
@pytest.mark.parametrize("language", LANGUAGES)
def test_fresh_sequences_give_real_ectos_answers(language, postgres, tmp_path):
    cases = sequences(int(os.environ.get("SEED", "2")), int(os.environ.get("COUNT", "300")))
    Suite(None, APP, cases).compare(language, postgres, tmp_path).check()


@pytest.mark.live
def test_ecto_3_14_is_followed_where_it_differs(postgres, tmp_path):
    Suite(None, APP.on_ecto_3_14(), SUITE.cases).check_both(postgres, tmp_path)
