"""The fewest ports that stand between the workers and all that cannot be translated."""

from collections import deque
from collections.abc import Collection, Container, Hashable, Iterable, Mapping
from typing import TypeVar

_Vertex = TypeVar("_Vertex", bound=Hashable)
# Each vertex is split in two, so that the edge between its halves can be cut.
_Half = tuple[_Vertex, bool]


def smallest_cut(
    roots: Collection[_Vertex],
    calls: Mapping[_Vertex, Iterable[_Vertex]],
    may_cut: Collection[_Vertex],
) -> set[_Vertex]:
    """The fewest of `may_cut` that part the roots from every vertex which is no key of `calls`.

    Of several such sets it gives the one farthest from the roots. There must be one.
    """
    spare: dict[_Half[_Vertex], dict[_Half[_Vertex], float]] = {}
    ends: set[_Half[_Vertex]] = set()

    def connect(start: _Half[_Vertex], end: _Half[_Vertex], capacity: float) -> None:
        spare.setdefault(start, {})[end] = capacity
        spare.setdefault(end, {}).setdefault(start, 0)

    vertices = reached(roots, calls)
    for vertex in vertices:
        connect((vertex, False), (vertex, True), 1 if vertex in may_cut else float("inf"))
        for callee in calls.get(vertex, ()):
            if callee != vertex:
                connect((vertex, True), (callee, False), float("inf"))
        if vertex not in calls:
            ends.add((vertex, True))

    cut_off: set[_Half[_Vertex]] = set()
    for root in roots:
        while path := _path((root, False), ends, spare, cut_off):
            assert any(spare[start][end] == 1 for start, end in path)
            for start, end in path:
                spare[start][end] -= 1
                spare[end][start] += 1

    beyond, pending = set(ends), list(ends)
    while pending:
        half = pending.pop()
        new = [other for other in spare[half] if other not in beyond and spare[other][half]]
        beyond.update(new)
        pending += new
    return {one for one in vertices if (one, True) in beyond and (one, False) not in beyond}


def _path(
    start: _Half[_Vertex],
    ends: Collection[_Half[_Vertex]],
    spare: Mapping[_Half[_Vertex], Mapping[_Half[_Vertex], float]],
    cut_off: set[_Half[_Vertex]],
) -> list[tuple[_Half[_Vertex], _Half[_Vertex]]]:
    """If there is none, all that it saw joins `cut_off`: no later path can lead from there."""
    before: dict[_Half[_Vertex], _Half[_Vertex] | None] = {start: None}
    pending = deque([start])
    while pending:
        half = pending.popleft()
        if half in ends:
            path = []
            while (earlier := before[half]) is not None:
                path.append((earlier, half))
                half = earlier
            return path
        for other, capacity in spare[half].items():
            if capacity and other not in before and other not in cut_off:
                before[other] = half
                pending.append(other)
    cut_off.update(before)
    return []


def reached(
    roots: Iterable[_Vertex],
    calls: Mapping[_Vertex, Iterable[_Vertex]],
    stops: Container[_Vertex] = (),
) -> dict[_Vertex, _Vertex | None]:
    """Each vertex with the one that leads to it, the nearest first. None goes on from `stops`."""
    found: dict[_Vertex, _Vertex | None] = dict.fromkeys(roots)
    pending = deque(found)
    while pending:
        vertex = pending.popleft()
        for callee in () if vertex in stops else calls.get(vertex, ()):
            if callee not in found:
                found[callee] = vertex
                pending.append(callee)
    return found
