"""Source changes, user edits and interrupted runs in any order."""

import os
import random
from contextlib import ExitStack, suppress
from unittest import mock

import pytest

from tests.workspace.shop import Shop

WORKERS = ["bill", "mail", "post"]
CALLS = [f"Shop.{module}.{name}" for module in ("Bank", "Desk") for name in ("one", "two", "three")]


class Killed(BaseException):
    pass


def convert_until_killed(shop, renames):
    """Stops before one of the renames, and cleans nothing up, as a killed process would not."""
    conversion, replace = shop.prepare(), os.replace
    left = iter(range(renames))

    def rename(source, destination):
        if next(left, None) is None:
            stack.enter_context(mock.patch("shutil.rmtree"))
            raise Killed
        replace(source, destination)

    with ExitStack() as stack, suppress(Killed):
        stack.enter_context(mock.patch("os.replace", rename))
        conversion.write()


def users_files(shop):
    files = [*map(shop.handler, WORKERS), *shop.ports("bank"), *shop.ports("desk")]
    return [path for path in files if path.exists()]


@pytest.mark.parametrize("target", ["python", "go"])
@pytest.mark.parametrize("seed", range(4))
def test_no_edit_is_lost(tmp_path, target, seed):
    seeded, shop, edits = random.Random(seed), Shop(tmp_path, target), {}
    shop.worker("always")
    for step in range(24):
        name = seeded.choice(WORKERS)
        if seeded.random() < 0.2 and (shop.app / f"lib/{name}.ex").exists():
            shop.drop(name)
        else:
            calls = seeded.sample(CALLS, seeded.randint(0, 3))
            shop.worker(name, *calls, attempts=seeded.randint(1, 9))
        if seeded.random() < 0.5:
            convert_until_killed(shop, seeded.randint(0, 6))
        else:
            shop.convert()
        if seeded.random() < 0.4 and (files := users_files(shop)):
            shop.annotate(path := seeded.choice(files), f"edit {step}")
            edits[path] = path.read_bytes().splitlines()
        for path, lines in edits.items():
            now = iter(path.read_bytes().splitlines())
            assert all(line in now for line in lines), f"step {step} lost an edit to {path}"
    shop.convert()
    assert edits
    assert shop.convert().visible() == []
    assert [path for path in shop.snapshot() if "staging" in path] == []
