"""Changesets come out as real Ecto's did."""

import os
from dataclasses import replace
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
_LOCK = APP.all_files["mix.lock"].replace("3.13.6", "3.14.2").replace("2.4.1", "3.0.0")
NEWER = replace(APP, files=APP.files | {"mix.lock": _LOCK}, libraries="ERL_LIBS_NEWER")


@pytest.mark.parametrize("language", LANGUAGES)
def test_changesets_give_the_recorded_answers(language, postgres, tmp_path):
    RECORDED.compare(language, postgres, tmp_path).check()


@pytest.mark.live
def test_real_ecto_gives_the_recorded_answers(postgres, tmp_path):
    RECORDED.check_recording(postgres, tmp_path)


def _compare_both(suite, postgres, folder):
    for language in ("python", "go"):
        report = suite.compare(language, postgres, folder)
        print(f"{language}: {report}")
        report.check()


@pytest.mark.live
def test_fresh_changesets_give_real_ectos_answers(postgres, tmp_path):
    cases = changesets(int(os.environ.get("SEED", "2")), int(os.environ.get("COUNT", "2000")))
    _compare_both(Suite(None, APP, cases), postgres, tmp_path)


@pytest.mark.live
def test_ecto_3_14_is_followed_where_it_differs(postgres, tmp_path):
    _compare_both(Suite(None, NEWER, RECORDED.cases), postgres, tmp_path)
