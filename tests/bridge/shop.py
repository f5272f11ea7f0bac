"""examples/shop on real Oban, with its bridge and one of its converted workers."""

import os
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from tests.bridge.console import Console
from tests.scenarios.harness import connected, new_key, until
from tests.support.go_ports import answered
from tests.support.paths import EXAMPLES
from tests.support.projects import configure, convert, need, oban2ojs, run

ELIXIR = Path(__file__).parent / "elixir"
QUEUES = ("order_mail", "payments", "housekeeping")

# Shop.Mailer.deliver stays unwritten, so Reminder and Digest are never ready.
PYTHON_PORTS = {
    "Shop.Orders.get/1": 'return {ex.Atom.email: "a@shop.example"}',
    "Shop.Orders.mark_paid/1": "return ex.Atom.ok",
    "Shop.Payments.charge/2": 'return ex.Ok(effect(f"charge {order_id}"))',
    "Shop.Mailer.receipt/2": 'return ex.Ok(effect(f"receipt {order_id}"))',
    "Shop.Effects.record/1": "return effect(text)",
    "Shop.Effects.runner/0": 'return "ojs"',
}
PYTHON_EFFECT = """
import os
from .. import ex

def effect(text):
    with open(os.environ["EFFECTS"], "a") as file:
        file.write(f"ojs {text}\\n")
"""
GO_PORTS = {
    "Shop.Orders.get/1": (
        'return ex.NewStruct("Shop.Order", "state", nil, "email", "a@shop.example")'
    ),
    "Shop.Orders.mark_paid/1": 'return ex.Atom("ok")',
    "Shop.Payments.charge/2": 'return ex.Ok{Value: effect("charge " + ex.Text(orderID))}',
    "Shop.Mailer.receipt/2": 'return ex.Ok{Value: effect("receipt " + ex.Text(orderID))}',
    "Shop.Effects.record/1": 'effect(ex.Text(text))\nreturn ex.Atom("ok")',
    "Shop.Effects.runner/0": 'return "ojs"',
}
GO_EFFECT = """
import "os"

func effect(text string) any {
	file, _ := os.OpenFile(os.Getenv("EFFECTS"), os.O_APPEND|os.O_WRONLY, 0)
	defer file.Close()
	file.WriteString("ojs " + text + "\\n")
	return "done"
}
"""
READ_ONLY = ("Shop.Orders.get/1", "Shop.Effects.runner/0")
PRELUDE = """
import Ecto.Query, warn: false
alias Shop.{Orders, Repo}, warn: false
alias BRIDGE, warn: false
alias Shop.Workers.{Charge, Digest, Probe, Receipt, Reminder, Single, Tick}, warn: false
"""


def need_oban():
    need("elixir")
    for name in ("ERL_LIBS", "OBAN_DATABASE_URL", "OJS_URL"):
        if name not in os.environ:
            pytest.skip(f"{name} is not set")


def substitute(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text, f"{old} is not in {path}"
    path.write_text(text.replace(old, new), encoding="utf-8")


class Shop:
    """Its OTP application and OJS queues have names of their own, so runs can share a server."""

    def __init__(self, folder, more_workers=""):
        self.folder = folder
        self.root = folder / "shop"
        self.name = f"shop{new_key()[:8]}"
        self.bridge = f"{self.name.capitalize()}.OJS"
        self.effects_file = folder / "effects"
        self.effects_file.touch()
        self.log = folder / "elixir.log"
        self._console = None
        self._write()
        (self.root / "lib/more.ex").write_text(more_workers, encoding="utf-8")
        oban2ojs("convert", self.root, "--target", "elixir")

    def _write(self):
        root = self.root
        shutil.copytree(EXAMPLES / "shop", root)
        (root / "lib/shop/payments.ex").unlink()
        (root / "lib/shop/mailer.ex").unlink()
        for name in ("effects.ex", "probes.ex"):
            shutil.copy(ELIXIR / name, root / "lib")
        substitute(root / "oban2ojs.toml", "port = [", 'port = ["Shop.Effects", ')
        # Oban and its dependencies come from ERL_LIBS.
        substitute(root / "mix.exs", "deps: deps()", "deps: Enum.take(deps(), 0)")
        substitute(root / "mix.exs", ":logger", ":logger, :ecto, :ecto_sql, :jason, :oban")
        tick = 'crontab: [\n       {"* * * * *", Shop.Workers.Tick},'
        substitute(root / "config/config.exs", "crontab: [", tick)
        for path in [*root.rglob("*.ex"), *root.rglob("*.exs")]:
            path.write_text(re.sub(r":shop\b", f":{self.name}", path.read_text(encoding="utf-8")))
        queues = "".join(f'{queue} = "{self.queue(queue)}"\n' for queue in QUEUES)
        configure(root, f"[queues]\n{queues}")

    def queue(self, name):
        return f"{self.name}-{name.replace('_', '-')}"

    def worker(self, target, sdk=True):
        """The converted project, with its ports written."""
        project = convert(self.root, target, self.folder / target)
        write_ports = _write_python_ports if target == "python" else _write_go_ports
        write_ports(project)
        return connected(project, target, python_sdk=sdk)

    def environment(self, url):
        return {
            "PRELUDE": PRELUDE.replace("BRIDGE", self.bridge),
            "DATABASE_URL": f"{os.environ['OBAN_DATABASE_URL'].rpartition('/')[0]}/{self.name}",
            "EFFECTS": str(self.effects_file),
            "OJS_URL": url,
        }

    def start(self, url):
        warnings = run("mix", "compile", cwd=self.root).stderr
        assert "/ojs" not in warnings, warnings
        command = ["mix", "run", "--no-start", ELIXIR / "console.exs"]
        self._console = Console(command, self.root, self.environment(url), self.log)

    def kill(self):
        self._console.kill()

    def close(self):
        self.eval(f"Application.stop(:{self.name}); Repo.__adapter__().storage_down(Repo.config())")
        self.kill()

    def eval(self, code):
        return self._console.eval(code)

    @property
    def printed(self):
        return self._console.printed

    def configure(self, **settings):
        options = ", ".join(f"{key}: {value}" for key, value in settings.items())
        self.eval(f"Application.put_env(:{self.name}, OJS, [{options}])")

    def route(self, stack, **routes):
        """Sets every route, and waits until the server has them."""
        entries = ", ".join(f"{{{worker}, :{route}}}" for worker, route in routes.items())
        self.configure(routes=f"[{entries}]")
        wanted = self.eval('OJS.Link.routes(Oban.config(), nil)["ojs"]')
        until(lambda: self.published(stack).get("ojs") == wanted)

    def published(self, stack):
        entry = stack.crons().get(f"oban2ojs-routes.{self.name}")
        return entry["job_template"]["args"][0] if entry else {}

    def unregister(self, stack):
        for name, entry in stack.crons().items():
            if self.name in str(entry):
                stack.request("DELETE", f"/v1/cron/{name}")

    def row(self, job_id):
        fields = "~w(state attempt max_attempts meta scheduled_at)a"
        return self.eval(f"Map.take(Repo.get!(Oban.Job, {job_id}), {fields})")

    def effects(self, containing=""):
        """How often each line was written. Its first word says which side ran the job."""
        lines = self.effects_file.read_text().splitlines()
        return Counter(line for line in lines if containing in line)


def _write_python_ports(project):
    for path in project.glob("jobs/ports/shop_*.py"):
        text = path.read_text(encoding="utf-8")
        for name, body in PYTHON_PORTS.items():
            text = text.replace(f'raise NotPorted("{name}")', body)
        for name in READ_ONLY:
            function = re.split("[./]", name)[-2]
            text = text.replace(
                f"@port\ndef {function}(", f"@port(read_only=True)\ndef {function}("
            )
        path.write_text(text + PYTHON_EFFECT, encoding="utf-8")


def _write_go_ports(project):
    for path in project.glob("internal/ports/shop_*/ports.go"):
        text = path.read_text(encoding="utf-8")
        for name, body in GO_PORTS.items():
            text = answered(text, re.escape(name), body)
        for name in READ_ONLY:
            text = text.replace(f'ex.Effect(ctx, "{name}")', "ex.ReadOnly(ctx)")
        path.write_text(text, encoding="utf-8")
        package = re.search(r"^package \w+\n", text, re.MULTILINE)[0]
        path.with_name("effect.go").write_text(package + GO_EFFECT)
