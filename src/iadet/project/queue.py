"""Who labels which image next, and so what the worker should look at."""

import threading
import time
from collections import deque
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from msgspec.structs import replace

from iadet.project.folder import ImageFolder
from iadet.selection import RANKED, find_order
from iadet.selection.messages import Like, Ranking, Wish
from iadet.store import Store
from iadet.worker.mailbox import AHEAD, Mailbox

LEASE_SECONDS = 30 * 60
SAMPLE_EVERY = 8
"""In a ranked order, one image in this many is a uniform draw, which explores and keeps estimates honest."""
SAMPLE = "sample"
REASONS = {
    "random": "Drawn at random",
    "file": "Next by name",
    SAMPLE: "Drawn at random, to check on the model",
}


@dataclass(frozen=True)
class _Choice:
    image_id: int
    chosen_by: str
    reason: str | None
    stopgap: bool = False
    """It gives way to a ranked image, unless its turn has come by then."""


@dataclass
class _Line:
    """An annotator's leased image, then those set aside to follow it."""

    choices: list[_Choice] = field(default_factory=list)
    expires: float = 0.0
    ranked: int = 0
    """Ranked images since the last sample."""
    loads_ahead: bool = False
    """The annotator opens images before their turn, as the page does, which then shows the second without asking."""

    @property
    def spare(self) -> int:
        """How many of the last may go to someone who has none."""
        return len(self.choices) - (2 if self.loads_ahead else 1)

    @property
    def ids(self) -> list[int]:
        return [choice.image_id for choice in self.choices]


class Queue:
    def __init__(self, store: Store, folder: ImageFolder, mailbox: Mailbox) -> None:
        self._store, self._folder, self._mailbox = store, folder, mailbox
        self._lock = threading.Lock()
        self._lines: dict[str | None, _Line] = {}
        self._browsed: deque[int] = deque(maxlen=1)
        self._wanted: list[int] = []
        self._drawn: set[int] = set()
        """Open images that were drawn at random. One that left its line comes back only as a draw: the worker has
        seen it early, and a ranking that took the good ones would leave the sample the bad."""
        self.set_order("random")

    @property
    def order_name(self) -> str:
        return self.wish.order

    def set_order(self, name: str, like: Like | None = None) -> None:
        order = find_order(name)(self._store)
        with self._lock:
            self.wish, self._order = Wish(name, like), order
            # A teammate's page shows the second image of its line without asking, so that must stay theirs.
            for line in self._lines.values():
                del line.choices[1 if len(self._lines) == 1 else 2 :]
            if self._lines:  # until then this may be a second process, about to be refused
                self._tell_worker()

    def ranking(self) -> Ranking:
        return self._mailbox.ranking(self.wish)

    def want_empties(self) -> None:
        """Have the worker score the pool, whatever the order."""
        with self._lock:
            self.wish = replace(self.wish, empties=True)
            self._tell_worker()

    def lease(self, annotator: str | None) -> list[int]:
        """The annotator's image and those that will follow. Empty if none is free."""
        with self._lock:
            now = time.monotonic()
            self._lines = {name: line for name, line in self._lines.items() if name == annotator or line.expires > now}
            line = self._lines.setdefault(annotator, _Line())
            line.expires = now + LEASE_SECONDS
            self._drop_finished()
            if picks := self._free_picks():
                line.choices[1:] = [choice for choice in line.choices[1:] if not choice.stopgap]
            self._top_up(line, picks)
            self._browsed.clear()
            self._tell_worker()
            return line.ids

    def renew(self, annotator: str | None) -> None:
        """The annotator is still at work, if only on drafts."""
        with self._lock:
            if line := self._lines.get(annotator):
                line.expires = time.monotonic() + LEASE_SECONDS

    def line(self, annotator: str | None) -> list[int]:
        with self._lock:
            return self._lines.get(annotator, _Line()).ids

    def reserved(self) -> list[int]:
        """The images in anyone's line, and those kept for the sample."""
        with self._lock:
            return [*self._reserved(), *self._drawn]

    # These two take no lock, so they can be called inside a transaction while a lease waits for the store.
    def chosen_by(self, annotator: str | None, image_id: int) -> str | None:
        """The order that gave the image to this annotator, or "sample" for a ranked order's uniform draw."""
        choices = list(self._lines.get(annotator, _Line()).choices)
        return next((choice.chosen_by for choice in choices if choice.image_id == image_id), None)

    def reason(self, image_id: int) -> str | None:
        """Why the image is in someone's line, in words for that person."""
        choices = [choice for line in list(self._lines.values()) for choice in list(line.choices)]
        return next((choice.reason for choice in choices if choice.image_id == image_id), None)

    def note_browsed(self, image_id: int, annotator: str | None = None) -> None:
        """Someone opened an image. One that is in nobody's line needs proposals first."""
        with self._lock:
            if (line := self._lines.get(annotator)) and image_id in line.ids[1:]:
                line.loads_ahead = True
            if image_id not in self._wanted:
                self._browsed.append(image_id)
                self._tell_wanted()

    def _reserved(self) -> list[int]:
        """Everyone's current image, then everyone's next, and so on."""
        turns = zip_longest(*(line.ids for line in self._lines.values()))
        return [image_id for image_id in chain.from_iterable(turns) if image_id is not None]

    def _drop_finished(self) -> None:
        still_open = self._store.images.still_open([*self._reserved(), *self._drawn])
        self._drawn &= still_open
        for line in self._lines.values():
            line.choices = [choice for choice in line.choices if choice.image_id in still_open]

    def _free_picks(self) -> list[_Choice]:
        if self.order_name not in RANKED:
            return []
        picks = dict(self.ranking().picks)
        free = self._store.images.still_open(picks).difference(self._reserved(), self._drawn)
        return [_Choice(image_id, self.order_name, reason) for image_id, reason in picks.items() if image_id in free]

    def _choose(self, line: _Line, picks: list[_Choice]) -> _Choice | None:
        reserved = self._reserved()
        picks[:] = [pick for pick in picks if pick.image_id not in reserved]
        if picks and line.ranked < SAMPLE_EVERY - 1:
            line.ranked += 1
            return picks.pop(0)
        if not (drawn := self._order.choose(1, reserved)):
            return None
        if self.order_name in ("random", *RANKED):
            self._drawn.add(drawn[0])
        if self.order_name not in RANKED:
            return _Choice(drawn[0], self.order_name, REASONS.get(self.order_name))
        if not picks:
            return _Choice(drawn[0], SAMPLE, "Drawn at random, until the model has ranked some images", stopgap=True)
        line.ranked = 0
        return _Choice(drawn[0], SAMPLE, REASONS[SAMPLE])

    def _top_up(self, line: _Line, picks: list[_Choice]) -> None:
        while len(line.choices) <= AHEAD and (choice := self._choose(line, picks)):
            record = self._folder.measured(choice.image_id)
            if record.width and self._store.images.still_open([record.id]):
                line.choices.append(choice)
        longest = max(self._lines.values(), key=lambda other: other.spare)
        if not line.choices and longest.spare > 0:
            line.choices.append(longest.choices.pop())

    def _tell_worker(self) -> None:
        """The mailbox is read first: a script beside the server may have written to it, or someone deleted it."""
        if self.wish != self._mailbox.wish():
            self._mailbox.set_wish(self.wish)
        self._tell_wanted()

    def _tell_wanted(self) -> None:
        before, told = self._wanted, self._mailbox.wanted()
        self._wanted = list(dict.fromkeys([*self._browsed, *self._reserved()]))
        # With nobody in line this may be such a script, and the other images the editor's.
        others = [] if self._lines else [i for i in told if i not in before and i not in self._wanted]
        if self._wanted + others != told:
            self._mailbox.set_wanted(self._wanted + others)
