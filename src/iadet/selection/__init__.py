"""Which image comes next."""

from collections.abc import Callable, Collection
from typing import Protocol

from iadet import plugins
from iadet.errors import InputError
from iadet.store import Store

ORDERS = {
    "random": "iadet.selection.fixed:RandomOrder",
    "file": "iadet.selection.fixed:FileOrder",
}


class Order(Protocol):
    """Built from the project's store. An annotator is waiting, so it never runs a model."""

    def choose(self, count: int, without: Collection[int]) -> list[int]:
        """Ids of the next `count` images to label, or of all that are left, other than `without`."""


def find_order(name: str) -> Callable[[Store], Order]:
    orders = plugins.find("iadet.orders", ORDERS)
    if name not in orders:
        raise InputError(f"there is no order {name!r}; choose from {', '.join(orders)}")
    build: Callable[[Store], Order] = orders[name].load()
    return build
