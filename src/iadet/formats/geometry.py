"""The upright box around other shapes. Angles are degrees, clockwise on the screen."""

import math
from collections.abc import Sequence

from iadet.records import Corners


def around(xs: Sequence[float], ys: Sequence[float]) -> Corners:
    return min(xs), min(ys), max(xs), max(ys)


def around_rotated(box: Corners, degrees: float, pivot: tuple[float, float] | None = None) -> Corners:
    """`box` is turned about `pivot`, by default its centre."""
    x1, y1, x2, y2 = box
    px, py = pivot or ((x1 + x2) / 2, (y1 + y2) / 2)
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    offsets = [(x - px, y - py) for x in (x1, x2) for y in (y1, y2)]
    return around([px + x * cos - y * sin for x, y in offsets], [py + x * sin + y * cos for x, y in offsets])


def around_ellipse(x: float, y: float, rx: float, ry: float, degrees: float = 0.0) -> Corners:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    across, down = math.hypot(rx * cos, ry * sin), math.hypot(rx * sin, ry * cos)
    return x - across, y - down, x + across, y + down
