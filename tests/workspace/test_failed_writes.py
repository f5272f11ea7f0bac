import errno
import resource
import signal
import subprocess
import sys
from unittest import mock

import pytest

from oban2ojs import cli
from oban2ojs.model.findings import Refusal


def test_a_disk_that_fills_up_changes_nothing(shop):
    def allow_only_small_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    shop.worker("post", "Shop.Desk.stamp")
    before = shop.snapshot()
    command = ["-m", "oban2ojs", "convert", shop.app, "--target", shop.target, "--out", shop.out]
    done = subprocess.run(
        [sys.executable, *command],
        preexec_fn=allow_only_small_files,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2 and done.stderr.count("\n") == 1
    assert "File too large" in done.stderr
    assert shop.snapshot() == before


@pytest.mark.parametrize(
    ("number", "cause"),
    [(errno.EROFS, "Read-only file system"), (errno.ENOSPC, "No space left on device")],
)
def test_a_folder_that_takes_no_files_is_named(shop, capsys, number, cause):
    # Permissions do not stop root, so the refusal comes from the call that creates files.
    shop.worker("post")
    arguments = ["oban2ojs", "convert", shop.app, "--target", shop.target, "--out", shop.out]
    with (
        mock.patch("sys.argv", list(map(str, arguments))),
        mock.patch("pathlib.Path.mkdir", side_effect=OSError(number, cause)),
        pytest.raises(SystemExit) as stopped,
    ):
        cli.main()
    assert stopped.value.code == 2
    assert f"cannot write to {shop.out}: {cause}" in capsys.readouterr().err


def test_an_edit_made_during_the_run_is_not_overwritten(shop):
    shop.worker("mail", "Shop.Desk.stamp")
    conversion = shop.prepare()
    shop.annotate(shop.handler("mail"), "just now")
    before = shop.snapshot()
    with pytest.raises(Refusal, match="changed during the run"):
        conversion.write()
    assert shop.snapshot() == before
