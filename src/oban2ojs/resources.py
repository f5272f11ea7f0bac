"""The templates that ship with the tool."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment

_PACKAGED = Path(__file__).parent / "templates"
# A wheel holds them inside the package; a checkout, at its top level.
_ROOT = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "templates"


def render(template: str, /, **values: object) -> str:
    """Fills in a Jinja template. Only `.html.j2` files escape values by themselves."""
    return _environment().get_template(template).render(values)


def read(path: str) -> str:
    return (_ROOT / path).read_text(encoding="utf-8")


def read_folder(folder: str, wanted: Callable[[str], bool]) -> dict[str, str]:
    """The wanted files below `folder`, by their path from there."""
    paths = (path.relative_to(_ROOT / folder).as_posix() for path in (_ROOT / folder).rglob("*"))
    return {path: read(f"{folder}/{path}") for path in sorted(paths) if wanted(path)}


@cache
def _environment() -> "Environment":
    # Imported here because `scan` and `lint` never need it.
    from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

    return Environment(
        loader=FileSystemLoader(_ROOT),
        undefined=StrictUndefined,
        autoescape=select_autoescape(["html.j2"]),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
