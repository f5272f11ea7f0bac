"""The application's own functions give what they gave in Elixir, however they are reached."""

from pathlib import Path

import pytest

from tests.database.harness import LANGUAGES, Application, Suite, read_cases

FOLDER = Path(__file__).parent / "shared_code"
PRELUDE = "import Shop.Trail\nalias Shop.{Defaults, Front, Price, Repo, Sms}"
SUITE = Suite(
    "shared_code", Application.read(FOLDER, prelude=PRELUDE), read_cases(FOLDER / "cases.txt")
)


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_case_gives_elixir_s_answer(language, postgres, tmp_path):
    SUITE.compare(language, postgres, tmp_path).check()


@pytest.mark.live
def test_the_recording_is_elixir_s(postgres, tmp_path):
    SUITE.check_recording(postgres, tmp_path)
