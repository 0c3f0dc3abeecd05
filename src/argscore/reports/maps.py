"""Where the boxes and arrows of an argument map go, in the units of its SVG."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

WIDTH = 360
BOX_HEIGHT = 30
ROW_HEIGHT = 40
MARGIN = 4


class Box(NamedTuple):
    x: float
    y: float
    width: float


class Arrow(NamedTuple):
    source: int
    target: int
    is_attack: bool
    path: str


class Map(NamedTuple):
    boxes: list[Box]
    arrows: list[Arrow]

    @property
    def height(self) -> float:
        return max((box.y for box in self.boxes), default=0) + BOX_HEIGHT + MARGIN


def column_map(count: int, edges: Iterable[tuple[int, int, bool]]) -> Map:
    """Stack the boxes in reading order, with supports curving on the left and attacks on the right."""
    edges = list(edges)
    left, right = 72, WIDTH - (60 if any(is_attack for *_, is_attack in edges) else MARGIN)
    boxes = [Box(left, MARGIN + ROW_HEIGHT * row, right - left) for row in range(count)]
    arrows = []
    for source, target, is_attack in edges:
        # Arrows leave below a box's middle and arrive above it, so that the two stay apart.
        start, end = boxes[source].y + 0.7 * BOX_HEIGHT, boxes[target].y + 0.35 * BOX_HEIGHT
        distance = abs(source - target)
        side, reach = (right, 74) if is_attack else (left, -90)
        bend = side + reach * (0.2 + 0.8 * distance / (distance + 3))
        path = f"M{side},{start:.0f} C{bend:.0f},{start:.0f} {bend:.0f},{end:.0f} {side},{end:.0f}"
        arrows.append(Arrow(source, target, is_attack, path))
    return Map(boxes, arrows)


def facing_map(is_left: Sequence[bool], attacks: Iterable[tuple[int, int]]) -> Map:
    """Put each side's boxes in a column of its own, with the attacks crossing between them."""
    width, rows, boxes = 124, {True: 0, False: 0}, []
    for side in is_left:
        boxes.append(Box(MARGIN if side else WIDTH - MARGIN - width, MARGIN + ROW_HEIGHT * rows[side], width))
        rows[side] += 1
    arrows = []
    for source, target in attacks:
        x1, x2 = (boxes[end].x + width * is_left[end] for end in (source, target))
        y1, y2 = boxes[source].y + 0.7 * BOX_HEIGHT, boxes[target].y + 0.35 * BOX_HEIGHT
        path = f"M{x1},{y1:.0f} C{WIDTH / 2},{y1:.0f} {WIDTH / 2},{y2:.0f} {x2},{y2:.0f}"
        arrows.append(Arrow(source, target, True, path))
    return Map(boxes, arrows)
