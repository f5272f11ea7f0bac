"""Schemas that are declared in less usual ways are read as Ecto compiles them, or refused."""

from dataclasses import replace
from pathlib import Path

import pytest

from tests.database.harness import LANGUAGES, Application, Case, Suite, read_cases, refusal

FOLDER = Path(__file__).with_name("declarations")
# Its libraries are those of ERL_LIBS, and ecto_enum 1.4.
_UNLOCKED = Application.read(
    FOLDER, prelude="import Ecto.Changeset\nalias Shop.{Repo, User}", libraries="ERL_LIBS_ECTO_ENUM"
)


def locked(version):
    entry = f'  "ecto_enum": {{:hex, :ecto_enum, "{version}", "", [:mix], [], "hexpm", ""}},\n'
    lock = _UNLOCKED.all_files["mix.lock"].replace("%{\n", f"%{{\n{entry}")
    return replace(_UNLOCKED, files=_UNLOCKED.files | {"mix.lock": lock})


SUITE = Suite("declarations", locked("1.4.0"), read_cases(FOLDER / "cases.txt"))


@pytest.mark.parametrize("language", LANGUAGES)
def test_they_give_the_recorded_answers(language, postgres, tmp_path):
    SUITE.compare(language, postgres, tmp_path).check()


@pytest.mark.live
def test_real_ecto_gives_the_recorded_answers(postgres, tmp_path):
    SUITE.check_recording(postgres, tmp_path)


def test_another_version_of_ecto_enum_is_refused(tmp_path):
    case = Case("Repo.insert(%User{prefs: nil})")
    analysis = Suite(None, locked("1.3.2"), [case]).analysis(tmp_path)
    assert "whose type is Shop." in refusal(analysis, case.module)
