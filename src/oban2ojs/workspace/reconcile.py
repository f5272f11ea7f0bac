"""Decides, file by file, how new output meets what is already in the folder."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from oban2ojs.model.files import OutputFile, Owner
from oban2ojs.model.findings import Refusal
from oban2ojs.parsing.python import bound_names
from oban2ojs.workspace import go_module, manifest, python_project, settings_file
from oban2ojs.workspace.changes import Change, Changes
from oban2ojs.workspace.folder import Folder
from oban2ojs.workspace.go_stubs import place_stubs
from oban2ojs.workspace.leftovers import still_used
from oban2ojs.workspace.manifest import Entry, Manifest, digest, translation_digest


def reconcile(
    files: Sequence[OutputFile],
    folder: Folder,
    record: Manifest,
    source_digests: Mapping[str, str],
    *,
    force: bool = False,
    reviewed: Collection[str] = (),
) -> Changes:
    """`record` is the new manifest, less its files; `source_digests` has each module's Elixir."""
    run = _Run(folder, record, source_digests, force, reviewed, still_used(files, folder))
    placed = (place_stubs(file, folder) if file.render_stubs else file for file in files)
    wanted = {file.path: file for file in placed if file}
    for file in wanted.values():
        run.meet(file)
    for path in sorted(folder.entries.keys() - wanted.keys()):
        run.leave_behind(path)
    return run.finish()


class _Run:
    def __init__(
        self,
        folder: Folder,
        record: Manifest,
        source_digests: Mapping[str, str],
        force: bool,
        reviewed: Collection[str],
        in_use: set[str],
    ) -> None:
        self._in_use = in_use
        self._folder = folder
        self._record = record
        self._source_digests = source_digests
        self._force = force
        self._reviewed = reviewed
        self._entries: dict[str, Entry] = {}
        self._changes: list[Change] = []
        self._kept: list[str] = []
        self._behind: list[str] = []
        self._warnings: list[str] = []
        self._obstacles: list[str] = []

    def meet(self, file: OutputFile) -> None:
        path, fresh = file.path, file.text.encode(errors="surrogateescape")
        current, old = self._folder.read(path), self._folder.entries.get(path)
        if file.owner is Owner.APPLICATION:
            self._change(file, current, fresh, precious=True)
            return
        source = self._source_digests.get(file.worker or file.module or "")
        translation = translation_digest(file.text) if source else None
        digests = source, source, translation, translation
        entry = self._entries[path] = Entry(
            file.owner, (digest(fresh),), file.worker, *digests, module=file.module
        )
        if path.endswith(settings_file.NAME):
            self._entries[path] = replace(entry, settings=settings_file.digests(fresh))
        if current is not None and entry.wrote(current):
            return
        if current is None or (self._folder.untouched(path) and path not in self._in_use):
            self._change(file, current, fresh)
        elif old is None or file.owner is Owner.TOOL:
            self._overrule(path, "was edited" if old else "was not written by oban2ojs")
            self._change(file, current, fresh)
        else:
            self._keep(file, current, fresh, old)

    def leave_behind(self, path: str) -> None:
        """A file of an earlier run that this one does not generate."""
        current, old = self._folder.read(path), self._folder.entries[path]
        if current is None:
            return
        edited = self._folder.edited(path)
        if path in self._in_use or (edited and old.owner is not Owner.TOOL):
            self._entries[path] = replace(old, latest_source=None)
            self._kept += [path] if edited else []
            if old.worker and path not in self._reviewed and old.source:
                self._behind.append(path)
                self._warnings.append(
                    f"{path} is kept, but {old.worker} is gone from the Elixir and no longer served"
                )
            elif old.module and path not in self._reviewed and old.source:
                self._behind.append(path)
                self._warnings.append(
                    f"{path} is kept, but {old.module} is no longer translated, so only your own "
                    f"code can call it; delete it, or convert with --reviewed {path}"
                )
            elif old.worker or old.module:
                self._entries[path] = replace(old, source=None, latest_source=None)
            return
        if edited:
            self._overrule(path, "was edited, and is no longer generated")
        self._changes.append(Change(path, current, None))

    def finish(self) -> Changes:
        record = self._record
        if self._obstacles:
            raise Refusal(f"nothing written: {'; '.join(self._obstacles)} (--force overrides)")
        if unknown := sorted(set(self._reviewed) - self._entries.keys()):
            raise Refusal(f"{unknown[0]} is not a generated file of {self._folder.root}")
        before, after = self._folder.read(manifest.NAME), replace(record, files=self._entries)
        settled = self._folder.manifest == after
        return Changes(
            files=tuple(sorted(self._changes, key=lambda change: change.path)),
            record=None if settled else Change(manifest.NAME, before, after.encode()),
            journal=replace(record, files=self._journal()).encode(),
            kept=tuple(sorted(self._kept)),
            behind=tuple(sorted(self._behind)),
            warnings=tuple(self._warnings),
        )

    def _keep(self, file: OutputFile, current: bytes, fresh: bytes, old: Entry) -> None:
        path = file.path
        entry = replace(self._entries[path], written=old.written)
        if path not in self._reviewed:
            entry = replace(entry, source=old.source, translation=self._made_from(old, entry))
        self._entries[path] = entry
        self._kept += [path] if self._folder.edited(path) else []
        if entry.stale:
            self._behind.append(path)
            what = file.worker or f"what the handlers reach of {file.module}"
            self._warnings.append(
                f"{path} is kept as edited, but {what} has changed in the Elixir; "
                f"carry the change over, then convert with --reviewed {path}"
            )
        try:
            if path.endswith(settings_file.NAME):
                text = self._merged_settings(path, current, fresh, old)
            else:
                text = _with_additions(file, current, fresh)
            self._change(file, current, text, precious=True)
        except (SyntaxError, ValueError) as error:
            self._warnings.append(f"{path} does not parse ({error}), so nothing was added to it")

    def _merged_settings(self, path: str, current: bytes, fresh: bytes, old: Entry) -> bytes:
        entry = self._entries[path] = replace(self._entries[path], settings=old.settings)
        # A manifest of 0.1.0 has only the digest of the whole file.
        earlier = old.settings or (settings_file.digests(fresh) if old.wrote(fresh) else {})
        merged = settings_file.merge(current, fresh, earlier, path in self._reviewed)
        self._entries[path] = replace(entry, settings=merged.digests)
        if merged.behind:
            self._behind.append(path)
            self._warnings.append(
                f"{path} keeps your value of {', '.join(f'`{name}`' for name in merged.behind)}, "
                "but the Elixir now gives another; delete the key to take that, "
                f"or convert with --reviewed {path}"
            )
        return merged.text

    def _made_from(self, old: Entry, new: Entry) -> str | None:
        """The translation that an edited handler is up to date with.

        A new release may translate the same Elixir differently. That alone needs no review.
        """
        earlier = self._folder.manifest
        upgraded = earlier is not None and earlier.tool != self._record.tool
        was_current = old.translation == old.latest_translation
        return new.translation if upgraded and was_current else old.translation

    def _change(
        self, file: OutputFile, before: bytes | None, after: bytes, precious: bool = False
    ) -> None:
        if before != after:
            self._changes.append(Change(file.path, before, after, file.sources, precious))

    def _overrule(self, path: str, reason: str) -> None:
        if not self._force:
            self._obstacles.append(f"{path} {reason}")

    def _journal(self) -> dict[str, Entry]:
        """Accepts both the old and the new text of each file that is about to change."""
        entries = self._folder.entries | self._entries
        for change in self._changes:
            if change.before is not None and not change.precious:
                entry = entries[change.path]
                entries[change.path] = replace(
                    entry, written=(*entry.written, digest(change.before))
                )
            elif change.path.endswith(settings_file.NAME) and change.precious:
                # Until it is written, the values that are about to be refreshed are the tool's.
                entries[change.path] = self._folder.entries[change.path]
        return entries


def _with_additions(file: OutputFile, current: bytes, fresh: bytes) -> bytes:
    if file.owner is Owner.PORTS and file.path.endswith(".py"):
        if bound_names(fresh) <= bound_names(current):
            return current
        # libcst takes longer to import than most conversions take to run.
        from oban2ojs.workspace.python_stubs import add_stubs

        return add_stubs(current, fresh)
    if file.path in go_module.NAMES:
        return go_module.with_requirements(file.path, current, fresh)
    if file.path == python_project.NAME:
        return python_project.with_driver(current, fresh)
    return current
