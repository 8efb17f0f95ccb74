"""Orders that need no model."""

from collections.abc import Collection
from dataclasses import dataclass

from iadet.store import Store


@dataclass
class RandomOrder:
    """The paper's order. The project's seed fixes it."""

    store: Store

    def choose(self, count: int, without: Collection[int]) -> list[int]:
        return self.store.images.first_open("shuffle_key", count, without)


@dataclass
class FileOrder:
    store: Store

    def choose(self, count: int, without: Collection[int]) -> list[int]:
        return self.store.images.first_open("sort_key", count, without)
