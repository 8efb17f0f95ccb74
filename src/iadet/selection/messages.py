"""What the queue asks of the worker, and what it gets back."""

from msgspec import Struct

from iadet.records import Corners


class Like(Struct, frozen=True):
    """The example of "more like this": an image, or a box in it."""

    image_id: int
    box: Corners | None = None


class Wish(Struct, frozen=True):
    order: str = "random"
    like: Like | None = None
    empties: bool = False
    """Someone asked for the likely-empty images, which need the pool scored under any order."""


class Ranking(Struct):
    wish: Wish
    picks: list[tuple[int, str]] = []
    """Ids, best first, each with the reason to show."""
    empty: list[int] = []
    """Ids, emptiest first."""
    scored: int = 0
    """How many open images it was chosen from."""
    problem: str | None = None
