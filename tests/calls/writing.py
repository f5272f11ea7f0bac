"""Writes ports of Lab as a user would, in either language."""

import re
from contextlib import ExitStack, contextmanager

from tests.support.go_ports import answered

BODIES = {
    "Lab.total/1": ("return 1000", "return 1000"),
    "Lab.tenant/0": ('return "other"', 'return "other"'),
    "Lab.put_tenant/1": ("return None", "return nil"),
    "Lab.Repo.insert/1": ("return None", "return nil"),
    "Lab.account/0": (
        'from ..models import Account; return Account(id=7, name="Bo", secret="hunter2")',
        'return ex.NewStruct("Lab.Account", "id", 7, "name", "Bo", "secret", "hunter2")',
    ),
}


@contextmanager
def having(project, written=(), read_only=()):
    """For a while, these ports are written, and those are marked as read-only."""
    ports = project.folder.glob(
        "jobs/ports/*.py" if project.target == "python" else "*/ports/*/*.go"
    )
    with ExitStack() as edits:
        for path in ports:
            before = text = path.read_text(encoding="utf-8")
            for label in read_only:
                text = _marked(text, label)
            for label in written:
                python, go = BODIES[label]
                text = re.sub(rf'raise NotPorted\("{_pattern(label)}"\)', python, text)
                text = answered(text, _pattern(label), go)
            if text != before:
                edits.enter_context(project.holding(path, text))
        yield


def _pattern(label):
    """A Repo's ports have a fingerprint of its hooks."""
    return re.escape(label).replace("/", r"(?:_\w{6})?/")


def _marked(text, label):
    text = text.replace(f'ex.Effect(ctx, "{label}")', "ex.ReadOnly(ctx)")
    return re.sub(rf'@port(?=\ndef .*\n    """{label}\b)', "@port(read_only=True)", text)
