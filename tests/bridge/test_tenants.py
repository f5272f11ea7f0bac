"""Two instances of real Oban, with one bridge and one server."""

import os
import re
import shutil
from collections import Counter

import pytest

from tests.bridge.bench import DoubleWithQueues
from tests.bridge.shop import ELIXIR, need_oban
from tests.scenarios.harness import new_key
from tests.support.paths import CASES
from tests.support.projects import oban2ojs, run


@pytest.mark.live
def test_each_tenants_jobs_are_sent_and_come_back_to_its_own_table(tmp_path):
    need_oban()
    app = shutil.copytree(CASES / "tenant-prefixes", tmp_path / "depot")
    oban2ojs("convert", app, "--target", "elixir", check=False)
    database = f"{os.environ['OBAN_DATABASE_URL'].rpartition('/')[0]}/depot{new_key()}"
    with DoubleWithQueues() as double:
        env = {"DATABASE_URL": database, "OJS_URL": double.url}
        output = run("elixir", ELIXIR / "tenants.exs", cwd=app, env=env, timeout=120).stdout
    queues = Counter(job["queue"] for job in double.jobs.values() if job["type"] == "depot.bill")
    assert list(queues.values()) == [2, 2]
    assert re.findall("^(?:north|south): .*", output, re.MULTILINE) == ["north: 1 2", "south: 1 3"]
