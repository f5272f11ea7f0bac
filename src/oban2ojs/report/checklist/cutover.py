"""One worker's way through the bridge's routes, as lines to paste."""

import shlex

from oban2ojs.model.bridge import bridge_home
from oban2ojs.model.oban import Application
from oban2ojs.report.checklist.content import Snippet
from oban2ojs.report.checklist.situation import Project, Ties

_MINUTE = "~U[YYYY-MM-DD HH:MM:00Z]"


class Cutover:
    def __init__(self, app: Application, project: Project, module: str, ties: Ties) -> None:
        self._home = bridge_home(app)
        self._project = project
        self._module = module
        self._scheduled = any(not schedule.held for schedule in ties.schedules)
        self._has_ports = bool(ties.ports)

    def steps(self) -> dict[str, tuple[str, tuple[Snippet, ...]]]:
        shadow = "Mark the ports that only read, then shadow" if self._has_ports else "Shadow"
        steps: dict[str, tuple[str, tuple[Snippet, ...]]] = {
            "dual-write": ("Dual-write", (self._route("dual_write"),)),
            "shadow": (shadow, (self._route("shadow"),)),
            "compare": ("Compare the outcomes", (self._task("compare"),)),
            "cutover": ("Cut over", (self._route("ojs"),)),
        }
        if self._scheduled:
            steps["cron"] = (
                "Register its schedule, then hand it over from a minute after the deploy ends",
                (Snippet("sh", self._project.command("cron")), self._cron_owner("ojs")),
            )
        steps["move"] = (
            "Only when Oban is about to be removed, move the jobs that are not due yet",
            (self._task("move", dry_run=True), self._task("move")),
        )
        return steps

    def rollback(self) -> Snippet:
        lines = [self._route("oban").text]
        if self._scheduled:
            lines += ["# If its schedule was handed over:", self._cron_owner("oban").text]
        return Snippet("elixir", "\n".join(lines))

    def _route(self, route: str) -> Snippet:
        return self._setting("routes", f":{route}")

    def _cron_owner(self, owner: str) -> Snippet:
        return self._setting("cron", f"{{:{owner}, {_MINUTE}}}")

    def _setting(self, key: str, value: str) -> Snippet:
        start = f"config :{self._home.otp_app}, {self._home.module}"
        return Snippet("elixir", f"{start}, {key}: [{{{self._module}, {value}}}]")

    def _task(self, name: str, dry_run: bool = False) -> Snippet:
        mix = shlex.join(("mix", f"ojs.{name}", self._module, *["--dry-run"] * dry_run))
        call = f"{self._home.module}.{name}({self._module}{', dry_run: true' * dry_run})"
        release = shlex.join((f"bin/{self._home.otp_app}", "rpc", call))
        return Snippet("sh", f"{mix}\n# in a release: {release}")
