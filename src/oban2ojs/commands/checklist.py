"""`checklist`: the plan of the migration, as Markdown or as a page."""

from pathlib import Path

from oban2ojs import conversion
from oban2ojs.commands import console
from oban2ojs.commands.reading import exit_status, read
from oban2ojs.model.findings import Refusal
from oban2ojs.model.naming import fingerprint
from oban2ojs.model.oban import Application
from oban2ojs.pipeline import Analysis, generate
from oban2ojs.report.checklist import html_page, markdown_page, ticks
from oban2ojs.report.checklist.build import build_checklist
from oban2ojs.report.checklist.situation import Project, Situation
from oban2ojs.report.checklist.ticks import Saved
from oban2ojs.workspace.folder import Folder
from oban2ojs.workspace.writing import write_file


def run(
    path: Path, env: str, out: Path | None, output: str | None, folder: Path | None, target: str
) -> int:
    home = path if path.is_dir() else path.parent

    def chosen(app: Application) -> Path | None:
        """The project asked for, or else one of this application's that lies close by."""
        return folder or next(conversion.projects_near(home, app), None)

    def written(app: Application) -> frozenset[str]:
        return conversion.written_in(root) if (root := chosen(app)) else frozenset()

    analysis = read(path, env, written)
    project = _project(analysis, chosen(analysis.survey.app), target)
    checklist = build_checklist(Situation(analysis.survey, analysis.findings, project))
    earlier = _text(out) if out else ""
    if output == "html" or (not output and out and out.suffix.lower() in (".html", ".htm")):
        if earlier.strip() and html_page.MARK not in earlier:
            raise Refusal(f"{out} is not a checklist page, so it was left alone")
        # The page starts from the ticks of a Markdown checklist of the same name.
        saved = (out and ticks.read(_text(out.with_suffix(".md")))) or Saved()
        text = html_page.render(checklist, saved, analysis.survey, _handlers(analysis, project))
    else:
        saved = _saved(out, earlier) if out and earlier.strip() else Saved()
        text = markdown_page.render(checklist, saved)

    if out:
        write_file(out, text.replace("\n", "\r\n") if "\r\n" in earlier else text)
        done = sum(bool(item.verified) or item.key in saved.ticks for item in checklist.items())
        console.status(f"Wrote {out}: {done} of {len(list(checklist.items()))} items are done.")
    else:
        console.result(text)
    if not project.progress:
        console.status(
            "No generated project was found; --project DIR lets its items tick themselves."
        )
    return exit_status(analysis)


def _project(analysis: Analysis, folder: Path | None, target: str) -> Project:
    source, env = str(analysis.path), analysis.survey.env
    if folder is None:
        package = analysis.config.package or "jobs"
        return Project(source, f"ojs-{target}", target, package, None, env)
    progress = conversion.progress(analysis, folder)
    if progress is None:
        raise Refusal(f"{folder} holds no project written by `convert --target python` or `go`")
    if cause := conversion.other_input(analysis, progress.target, Folder(folder)):
        console.status(f"warning: {cause}")
    return Project(source, str(folder), progress.target, progress.package, progress, env)


def _handlers(analysis: Analysis, project: Project) -> dict[str, tuple[str, str]]:
    """The code as it stands on disk, or else as `convert` would write it."""
    if project.progress:
        return {module: (one.path, one.text) for module, one in project.progress.handlers.items()}
    with console.progress("Converting"):
        files = generate(
            analysis, "go" if project.target == "go" else "python", project.package
        ).files
    return {file.worker: (file.path, file.text) for file in files if file.worker}


def _saved(out: Path, earlier: str) -> Saved:
    saved = ticks.read(earlier)
    if saved is None:
        raise Refusal(f"{out} is not a Markdown checklist, so it was left alone")
    if saved.edited:
        backup = out.with_name(f"{out.name}.{fingerprint(earlier)}.bak")
        write_file(backup, earlier)
        console.status(f"warning: {out} was edited above its notes; that text is now in {backup}")
    return saved


def _text(file: Path) -> str:
    if file.exists() and not file.is_file():
        raise Refusal(f"{file} is not a regular file")
    try:
        return file.read_bytes().decode("utf-8-sig") if file.exists() else ""
    except UnicodeDecodeError:
        raise Refusal(f"{file} is not UTF-8, so it was left alone") from None
