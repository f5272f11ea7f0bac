"""`.oban_doctor.exs`, which speaks only of ObanDoctor's own checks."""

from collections.abc import Iterator

from oban2ojs.model.findings import Override, Severity
from oban2ojs.model.source import PartialJson, Span

DOCTOR_CODES = (
    "insert_trigger_enabled",
    "missing_pruner",
    "missing_queue",
    "no_max_attempts",
    "no_reindexer",
    "state_group_usage",
    "unique_without_keys",
    "uniqueness_missing_states",
)
_FILE = Span(".oban_doctor.exs", 1)


def doctor_overrides(settings: PartialJson) -> Iterator[Override]:
    for code in DOCTOR_CODES:
        own = _get(_get(settings, "checks"), code)
        severity = _get(own, "severity")
        if isinstance(severity, str) and severity in list(Severity):
            yield Override(_FILE, Severity(severity), code)
        if _get(own, "enabled") is False:
            yield Override(_FILE, code=code)
        for scope in (settings, own):
            for worker in _names(scope, "excluded_workers"):
                yield Override(_FILE, code=code, worker=worker)
            for instance in _names(scope, "excluded_instances"):
                yield Override(_FILE, code=code, instance=instance)
            for part in _names(scope, "excluded_files"):
                yield Override(_FILE, code=code, path_part=part)


def _get(keywords: PartialJson, key: str) -> PartialJson:
    return keywords.get(key) if isinstance(keywords, dict) else None


def _names(keywords: PartialJson, key: str) -> list[str]:
    names = _get(keywords, key)
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []
