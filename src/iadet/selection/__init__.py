"""Which image comes next."""

import functools
from collections.abc import Callable, Collection
from typing import Protocol

from iadet import plugins
from iadet.errors import InputError
from iadet.store import Store

GROUP = "iadet.orders"
ORDERS = {
    "random": "iadet.selection.fixed:RandomOrder",
    "file": "iadet.selection.fixed:FileOrder",
    "likely": "iadet.selection.fixed:RandomOrder",
    "informative": "iadet.selection.fixed:RandomOrder",
}
RANKED = ("likely", "informative")
"""Orders that follow the worker's ranking. Their entries in ORDERS draw the sample, and stand in for the ranking."""


class Order(Protocol):
    """Built from the project's store. An annotator is waiting, so it never runs a model."""

    def choose(self, count: int, without: Collection[int]) -> list[int]:
        """Ids of the next `count` images to label, or of all that are left, other than `without`."""


def find_order(name: str) -> Callable[[Store], Order]:
    orders = plugins.find(GROUP, ORDERS)
    if name not in orders:
        raise InputError(f"there is no order {name!r}; choose from {', '.join(orders)}")
    build: Callable[[Store], Order] = orders[name].load()
    return build


@functools.cache
def order_names() -> tuple[str, ...]:
    """Kept, since a page polls for them and finding plug-ins reads the disk."""
    return tuple(plugins.find(GROUP, ORDERS))
