"""The generated project's README."""

from oban2ojs import resources
from oban2ojs.model.files import OutputFile, Owner


def readme(target: str, package: str) -> OutputFile:
    text = resources.render("report/project_readme.md.j2", target=target, package=package)
    return OutputFile("README.md", text, Owner.USER)
