"""The command line: flags, help and exit status."""

import gc
import io
import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from oban2ojs import __version__
from oban2ojs.model.findings import Refusal

# Each command imports its own module, so that it pays only for what it uses.
app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class Target(StrEnum):
    python = "python"
    go = "go"
    elixir = "elixir"


class ScanFormat(StrEnum):
    text = "text"
    json = "json"


class LintFormat(StrEnum):
    text = "text"
    json = "json"
    sarif = "sarif"
    github = "github"


class ExplainFormat(StrEnum):
    text = "text"
    markdown = "markdown"


class ChecklistFormat(StrEnum):
    markdown = "markdown"
    html = "html"


class Language(StrEnum):
    python = "python"
    go = "go"


PathArgument = Annotated[
    Path,
    typer.Argument(metavar="PATH", help="A repository, Mix project, umbrella, folder or file."),
]
EnvOption = Annotated[str, typer.Option("--env", help="The Mix environment whose config counts.")]
TargetOption = Annotated[Target, typer.Option("--target", help="The language to write.")]
OutOption = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="The generated project.  [default: ojs-TARGET]"),
]
PackageOption = Annotated[
    str | None,
    typer.Option("--package", metavar="NAME", help="Its package or module.  [default: APP_jobs]"),
]
ForceOption = Annotated[
    bool,
    typer.Option(
        "--force",
        help="Accept another PATH or --env than before; "
        "overwrite edits to the tool's files, and files in the way.",
    ),
]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"oban2ojs {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Move an Elixir application's Oban jobs to Open Job Spec (OJS).

    \b
    Examples:
      oban2ojs scan my_app
      oban2ojs convert my_app --target python --out jobs
      oban2ojs checklist my_app --out MIGRATION.md

    \b
    Exit status:
      0  done
      1  lint errors, a project that --check finds behind, a file that could not be read,
         or an edit for the bridge that is left to you
      2  could not run; nothing was written
    """


@app.command()
def scan(
    path: PathArgument,
    output: Annotated[ScanFormat, typer.Option("--format")] = ScanFormat.text,
    env: EnvOption = "prod",
) -> None:
    """List the workers, inserts and schedules, and what each becomes.

    \b
    Examples:
      oban2ojs scan my_app
      oban2ojs scan my_app --env dev --format json
    """
    from oban2ojs.commands.scan import run

    raise typer.Exit(run(path, env, output is ScanFormat.json))


@app.command()
def convert(
    path: PathArgument,
    target: TargetOption,
    out: OutOption = None,
    package: PackageOption = None,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing; exit 1 if the project is behind.")
    ] = False,
    force: ForceOption = False,
    reviewed: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE", help="An edited handler in DIR that matches its Elixir again."
        ),
    ] = None,
    retype: Annotated[
        list[str] | None,
        typer.Option(metavar="PORT", help="A port that is to take the signature now inferred."),
    ] = None,
    env: EnvOption = "prod",
) -> None:
    """Write a Python or Go project, or add the OJS bridge to the Elixir.

    Run it again whenever the Elixir changes: handlers and ports that you edited are kept.

    \b
    Examples:
      oban2ojs convert my_app --target python --out jobs
      oban2ojs convert my_app --target go --out jobs --check
      oban2ojs convert my_app --target elixir
    """
    from oban2ojs.commands.convert import run

    raise typer.Exit(
        run(
            path,
            env,
            target.value,
            out,
            package,
            check=check,
            force=force,
            reviewed=reviewed or (),
            retyped=retype or (),
        )
    )


@app.command()
def diff(
    path: PathArgument,
    target: TargetOption,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="Show only what comes from these Elixir files."),
    ] = None,
    out: OutOption = None,
    package: PackageOption = None,
    beside: Annotated[
        bool, typer.Option("--side-by-side", help="Show each worker beside its translation.")
    ] = False,
    force: ForceOption = False,
    env: EnvOption = "prod",
) -> None:
    """Print what convert would change, as a patch for `git apply` in DIR.

    \b
    Examples:
      oban2ojs diff my_app --target python --out jobs
      oban2ojs diff my_app lib/my_app/mailer.ex --target go --side-by-side
    """
    from oban2ojs.commands.diff import run

    raise typer.Exit(
        run(path, files or (), env, target.value, out, package, beside=beside, force=force)
    )


@app.command()
def lint(
    path: PathArgument,
    output: Annotated[LintFormat, typer.Option("--format")] = LintFormat.text,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on warnings too.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="List every info finding.")] = False,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Report only findings that FILE lacks.")
    ] = None,
    update_baseline: Annotated[
        bool, typer.Option("--update-baseline", help="Accept today's findings into the baseline.")
    ] = False,
    env: EnvOption = "prod",
) -> None:
    """Check the Oban code, and report what would change on OJS.

    Exits 1 on an error. To accept a finding, put `# oban2ojs:ignore CODE` above its line.

    \b
    Examples:
      oban2ojs lint my_app
      oban2ojs lint my_app --baseline accepted.json --update-baseline
      oban2ojs lint my_app --baseline accepted.json --strict --format github
    """
    from oban2ojs.commands.lint import run

    status = run(
        path,
        env,
        output.value,
        strict=strict,
        verbose=verbose,
        baseline_file=baseline,
        update_baseline=update_baseline,
    )
    raise typer.Exit(status)


@app.command()
def checklist(
    path: PathArgument,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write here, keeping the ticks it has.")
    ] = None,
    output: Annotated[
        ChecklistFormat | None, typer.Option("--format", help="[default: by the name of FILE]")
    ] = None,
    project: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The generated project.  [default: one close by]"),
    ] = None,
    target: Annotated[
        Language, typer.Option(help="The language to plan for, until there is a project.")
    ] = Language.python,
    env: EnvOption = "prod",
) -> None:
    """Plan the migration: its phases, and each worker's steps in order.

    \b
    Examples:
      oban2ojs checklist my_app --out MIGRATION.md
      oban2ojs checklist my_app --out MIGRATION.html --project jobs
    """
    from oban2ojs.commands.checklist import run

    raise typer.Exit(run(path, env, out, output, project, target.value))


@app.command()
def explain(
    code: Annotated[str | None, typer.Argument(help="Without it, every rule is listed.")] = None,
    output: Annotated[ExplainFormat, typer.Option("--format")] = ExplainFormat.text,
) -> None:
    """Explain a finding's code, with examples.

    \b
    Example:
      oban2ojs explain insert_in_transaction
    """
    from oban2ojs.commands.explain import run

    raise typer.Exit(run(code, output is ExplainFormat.markdown))


def main() -> None:
    # A run builds trees that live until it ends, so looking for garbage often only costs time.
    gc.set_threshold(700_000, 50)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # The same bytes in every locale.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="oban2ojs")
    except Refusal as refusal:
        _refuse(str(refusal))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        _refuse(f"{error.filename}: {cause}" if error.filename else cause)
    finally:
        # Nor is there any point in collecting them on the way out.
        gc.freeze()


def _refuse(cause: str) -> None:
    print(f"oban2ojs: {cause}", file=sys.stderr)
    sys.exit(2)
