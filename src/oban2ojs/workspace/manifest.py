"""The record of what was generated into a folder, which tells the tool's text from the user's."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from oban2ojs.ir import Signature, Use
from oban2ojs.ir.modules import shared_modules
from oban2ojs.ir.type_data import decode, encode
from oban2ojs.ir.types import ANY
from oban2ojs.model.files import Owner
from oban2ojs.model.findings import Refusal
from oban2ojs.model.source import Span
from oban2ojs.survey import Survey

NAME = ".oban2ojs-manifest.json"
_VERSION = 1
# What can change in a handler that does the same: comments, places, and how lines are wrapped.
_LAYOUT = re.compile(r"^[ \t]*(?://|#).*|\S+\.exs?\b(?::\d+)?|[\s,()]", re.M)

# The name that each port was given, by Elixir module and then by `function/arity`.
PortNames = dict[str, dict[str, str]]


@dataclass(frozen=True, slots=True)
class Entry:
    owner: Owner
    # Digests of the texts that the tool wrote here. There are two while a write is under way.
    written: tuple[str, ...]
    worker: str | None = None
    # Digests of a handler's Elixir: what the file was made from, and what was last seen.
    source: str | None = None
    latest_source: str | None = None
    # The same for its translation, which also follows wrappers, macros and compile-time settings.
    translation: str | None = None
    latest_translation: str | None = None
    # For settings.json: the digest of the tool's value for each key.
    settings: dict[str, str] | None = None
    module: str | None = None  # for a shared module, which has the digests that a handler has

    @property
    def stale(self) -> bool:
        return (self.source, self.translation) != (self.latest_source, self.latest_translation)

    def wrote(self, data: bytes) -> bool:
        return digest(data) in self.written


@dataclass(frozen=True, slots=True)
class Origin:
    """What a run read. It holds no path of the machine, and None is what cannot be told."""

    env: str | None
    scope: str | None  # PATH, relative to its Mix project
    application: str | None
    workers: tuple[str, ...]
    sources: tuple[str, ...]  # the files with workers, inserts and Oban's configuration
    unread: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Types:
    """What code was generated with, and so what code may have been written against."""

    signatures: dict[str, Signature]  # of ports, and of the functions that other files may call
    models: dict[str, frozenset[str]]  # each with its fields whose values have no type


@dataclass(frozen=True, slots=True)
class Manifest:
    target: str
    package: str
    ports: PortNames = field(default_factory=dict)
    files: dict[str, Entry] = field(default_factory=dict)
    origin: Origin | None = None
    tool: str | None = None  # the release that translated the handlers
    types: Types | None = None  # None if that release gave nothing a type

    def encode(self) -> bytes:
        files = {path: _encode_entry(entry) for path, entry in sorted(self.files.items())}
        stored = {
            "version": _VERSION,
            "target": self.target,
            "package": self.package,
            "tool": self.tool,
            "origin": asdict(self.origin) if self.origin else None,
            "ports": self.ports,
            **({"types": _encode_types(self.types)} if self.types else {}),
            "files": files,
        }
        return (json.dumps(stored, indent=1) + "\n").encode()


def digest(data: bytes) -> str:
    """Ignores what a checkout or an editor changes unasked: line endings and a BOM."""
    plain = data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    return hashlib.sha256(plain).hexdigest()[:20]


def translation_digest(handler: str) -> str:
    return digest(_LAYOUT.sub("", handler).encode(errors="surrogateescape"))


def source_digests(survey: Survey) -> dict[str, str]:
    """Of each worker's module, and of what is translated of each shared one.

    Moving it, or indenting it anew, changes nothing.
    """
    files = {source.path: source.data for source in survey.sources.files}

    def text(span: Span) -> bytes:
        return b" ".join(files[span.file][span.start : span.end].split())

    return {module: digest(text(job.span)) for module, job in survey.plan.jobs.items()} | {
        name: digest(b" ".join(sorted(text(one.span) for one in module.functions)))
        for name, module in shared_modules(survey.program).items()
    }


def load(folder: Path) -> Manifest | None:
    path = folder / NAME
    if not path.is_file():
        return None
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] != _VERSION:
            raise Refusal(f"{path} has format {stored['version']}, which needs a newer oban2ojs")
        files = {name: _decode_entry(entry) for name, entry in stored["files"].items()}
        ports = {module: dict(names) for module, names in stored["ports"].items()}
        origin = _decode_origin(stored["origin"]) if stored.get("origin") else None
        types = _decode_types(stored["types"]) if "types" in stored else None
        target, package = stored["target"], stored["package"]
        return Manifest(target, package, ports, files, origin, stored.get("tool"), types)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise Refusal(
            f"{path} is damaged ({error}); restore it, or take either side of a merge conflict"
        ) from error


def _encode_entry(entry: Entry) -> dict[str, object]:
    fields = {
        "owner": entry.owner,
        "written": " ".join(entry.written),
        "worker": entry.worker,
        "module": entry.module,
        "source": entry.source,
        "latest_source": entry.latest_source,
        "translation": entry.translation,
        "latest_translation": entry.latest_translation,
        "settings": entry.settings,
    }
    return {key: value for key, value in fields.items() if value is not None}


def _decode_entry(stored: dict[str, Any]) -> Entry:
    return Entry(
        Owner(stored["owner"]),
        tuple(stored["written"].split()),
        stored.get("worker"),
        stored.get("source"),
        stored.get("latest_source"),
        stored.get("translation"),
        stored.get("latest_translation"),
        dict(stored["settings"]) if "settings" in stored else None,
        stored.get("module"),
    )


def _encode_types(types: Types) -> dict[str, dict[str, str]]:
    """Each on one line, so that a diff shows which changed."""

    def line(one: Signature) -> str:
        data = [[*map(encode, one.params)], encode(one.result), one.use.name.lower()]
        return (
            f"untyped/{len(one.params)}"
            if one.is_untyped
            else json.dumps(data, separators=(",", ":"))
        )

    return {
        "signatures": {name: line(one) for name, one in sorted(types.signatures.items())},
        "models": {name: " ".join(sorted(fields)) for name, fields in types.models.items()},
    }


def _decode_types(stored: dict[str, dict[str, str]]) -> Types:
    def signature(line: str) -> Signature:
        if line.startswith("untyped/"):
            return Signature((ANY,) * int(line.removeprefix("untyped/")), is_untyped=True)
        params, result, use = json.loads(line)
        return Signature(tuple(map(decode, params)), decode(result), Use[use.upper()])

    return Types(
        {name: signature(line) for name, line in stored["signatures"].items()},
        {name: frozenset(fields.split()) for name, fields in stored["models"].items()},
    )


def _decode_origin(stored: dict[str, str]) -> Origin:
    env, scope, application = (
        None if stored[key] is None else str(stored[key]) for key in ("env", "scope", "application")
    )
    lists = (tuple(map(str, stored[key])) for key in ("workers", "sources", "unread"))
    return Origin(env, scope, application, *lists)
