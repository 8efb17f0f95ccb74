"""Who has done what."""

import threading
from dataclasses import dataclass, replace

from iadet.store import Store
from iadet.store.saves import Save, saves


@dataclass(slots=True)
class Member:
    name: str | None
    """None stands for everyone who gave no name."""
    images: int = 0
    """Those that they confirmed. A later correction leaves an image theirs; reopening it does not."""
    boxes: int = 0
    """In those images, when they confirmed them."""
    saves: int = 0
    last_saved_at: float = 0.0


class Team:
    """Revisions are only ever added, so each is read once."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock, self._mark = store, threading.Lock(), 0
        self._members: dict[str | None, Member] = {}
        self._confirmed: dict[int, Save] = {}

    def members(self) -> list[Member]:
        with self._lock:
            for save in saves(self._store.db, self._mark):
                self._count(save)
                self._mark = save.mark
            return sorted(map(replace, self._members.values()), key=lambda member: -member.images)

    def _count(self, save: Save) -> None:
        if not save.done and (undone := self._confirmed.pop(save.image_id, None)):
            self._members[undone.author].images -= 1
            self._members[undone.author].boxes -= undone.boxes
        if not save.is_personal:
            return
        member = self._members.setdefault(save.author, Member(save.author))
        member.saves += 1
        member.last_saved_at = save.saved_at
        if save.done and save.image_id not in self._confirmed:
            self._confirmed[save.image_id] = save
            member.images += 1
            member.boxes += save.boxes
