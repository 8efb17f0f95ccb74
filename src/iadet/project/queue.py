"""Who labels which image next, and so what the worker should look at."""

import threading
import time
from collections import deque
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from iadet.project.folder import ImageFolder
from iadet.selection import find_order
from iadet.store import Store
from iadet.worker.mailbox import Mailbox

AHEAD = 4
LEASE_SECONDS = 30 * 60


@dataclass
class _Line:
    """An annotator's leased image, then those set aside to follow it."""

    ids: list[int] = field(default_factory=list)
    expires: float = 0.0


class Queue:
    def __init__(self, store: Store, folder: ImageFolder, mailbox: Mailbox) -> None:
        self._store, self._folder, self._mailbox = store, folder, mailbox
        self._lock = threading.Lock()
        self._lines: dict[str | None, _Line] = {}
        self._browsed: deque[int] = deque(maxlen=1)
        self._wanted: list[int] = []
        self.set_order("random")

    def set_order(self, name: str) -> None:
        order = find_order(name)(self._store)
        with self._lock:
            self.order_name, self._order = name, order
            for line in self._lines.values():
                del line.ids[1:]

    def lease(self, annotator: str | None) -> list[int]:
        """The annotator's image and those that will follow. Empty if none is free."""
        with self._lock:
            now = time.monotonic()
            line = self._lines.setdefault(annotator, _Line())
            line.expires = now + LEASE_SECONDS
            self._lines = {name: other for name, other in self._lines.items() if other.expires > now}
            self._drop_finished()
            self._top_up(line)
            self._browsed.clear()
            self._tell_worker()
            return list(line.ids)

    def line(self, annotator: str | None) -> list[int]:
        with self._lock:
            return list(self._lines.get(annotator, _Line()).ids)

    def note_browsed(self, image_id: int) -> None:
        """Someone opened an image out of turn, so it needs proposals first."""
        with self._lock:
            if image_id not in self._wanted:
                self._browsed.append(image_id)
                self._tell_worker()

    def _reserved(self) -> list[int]:
        """Everyone's current image, then everyone's next, and so on."""
        turns = zip_longest(*(line.ids for line in self._lines.values()))
        return [image_id for image_id in chain.from_iterable(turns) if image_id is not None]

    def _drop_finished(self) -> None:
        still_open = self._store.images.still_open(self._reserved())
        for line in self._lines.values():
            line.ids = [image_id for image_id in line.ids if image_id in still_open]

    def _top_up(self, line: _Line) -> None:
        while len(line.ids) <= AHEAD and (chosen := self._order.choose(1 + AHEAD - len(line.ids), self._reserved())):
            line.ids += [image_id for image_id in chosen if self._folder.measured(image_id).width]
            self._drop_finished()
        longest = max(self._lines.values(), key=lambda other: len(other.ids))
        if not line.ids and len(longest.ids) > 1:
            line.ids.append(longest.ids.pop())

    def _tell_worker(self) -> None:
        wanted = list(dict.fromkeys([*self._browsed, *self._reserved()]))
        if wanted != self._wanted:
            self._wanted = wanted
            self._mailbox.set_wanted(wanted)
