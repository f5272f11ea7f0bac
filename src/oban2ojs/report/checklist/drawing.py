"""Lays out who enqueues whom, for a page that can load no graph library."""

from collections.abc import Sequence
from dataclasses import dataclass

_LETTER, _PADDING, _HEIGHT, _ROW, _GAP = 7.3, 24, 28, 38, 70


@dataclass(frozen=True, slots=True)
class Box:
    module: str
    label: str
    x: int
    y: int
    width: int
    height: int = _HEIGHT


@dataclass(frozen=True, slots=True)
class Drawing:
    width: int
    height: int
    boxes: tuple[Box, ...]
    arrows: tuple[str, ...]  # SVG paths


def draw(edges: Sequence[tuple[str, str]]) -> Drawing:
    """A forest from left to right; a worker stands beside the first one that enqueues it."""
    cells = _cells(edges)
    namespace = min(cells).rpartition(".")[0]
    while namespace and not all(module.startswith(f"{namespace}.") for module in cells):
        namespace = namespace.rpartition(".")[0]
    labels = {module: module.removeprefix(f"{namespace}.") for module in cells}
    for module in {source for source, target in edges if source == target}:
        labels[module] += " ↻"
    widths = [0] * (max(column for column, _ in cells.values()) + 1)
    for module, (column, _) in cells.items():
        widths[column] = max(widths[column], round(len(labels[module]) * _LETTER) + _PADDING)
    lefts = [1]
    for width in widths:
        lefts.append(lefts[-1] + width + _GAP)
    boxes = {
        module: Box(module, labels[module], lefts[column], 1 + row * _ROW, widths[column])
        for module, (column, row) in cells.items()
    }
    arrows = tuple(_arrow(boxes[one], boxes[other]) for one, other in edges if one != other)
    height = max(box.y for box in boxes.values()) + _ROW
    return Drawing(lefts[-1], height, tuple(boxes.values()), arrows)


def _cells(edges: Sequence[tuple[str, str]]) -> dict[str, tuple[int, int]]:
    """Each worker's column and row."""
    targets: dict[str, list[str]] = {}
    for source, target in edges:
        targets.setdefault(source, []).append(target)
    enqueued = {target for source, target in edges if source != target}
    # Trees start where nobody enqueues; then come cycles, and last those that stand alone.
    starts = sorted(targets, key=lambda one: (targets[one] == [one], one in enqueued))
    pending = [(module, 0) for module in reversed(starts)]
    cells: dict[str, tuple[int, int]] = {}
    row, last_column = 0, -1
    while pending:
        module, column = pending.pop()
        if module not in cells:
            row += column <= last_column
            cells[module], last_column = (column, row), column
            pending += [(target, column + 1) for target in reversed(targets.get(module, ()))]
    return cells


def _arrow(source: Box, target: Box) -> str:
    forward = target.x > source.x
    # An arrow back leaves on the left and arrives on the right, clear of both boxes.
    back = target.x < source.x
    x1 = source.x if back else source.x + source.width
    x2 = target.x if forward else target.x + target.width
    y1, y2 = source.y + _HEIGHT // 2 + 6 * back, target.y + _HEIGHT // 2 + 6 * back
    bend = _GAP // 2
    out, into = -bend if back else bend, -bend if forward else bend
    return f"M{x1} {y1}C{x1 + out} {y1} {x2 + into} {y2} {x2} {y2}"
