"""What an import does to one image that may already have boxes."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Literal

from iadet.formats.labels import Entry
from iadet.records import Box, Revision, State

SAME_WITHIN_PIXELS = 0.51
"""A person's boxes that went through a format of whole pixels are still the same boxes."""

Outcome = Revision | Literal["unchanged", "kept"]


@dataclass(frozen=True)
class Merger:
    covers: frozenset[int]
    """The ids of the source's classes."""
    superseded: Mapping[str, int]
    """Those classes, and the ones of earlier imports of the same source, by name."""
    imports: Set[int]
    """The batches that were imports."""
    replace: bool
    unfinished: bool

    def merge(self, before: Revision, entry: Entry) -> Outcome:
        boxes = [Box(s.label, s.box, "imported", None, s.difficult, s.iscrowd) for s in entry.shapes]
        done = not (self.unfinished or entry.unfinished)
        covers = self.covers if done else frozenset()
        if self._is_a_persons(before):
            if not self.replace:
                return "unchanged" if _alike(before.boxes, boxes, SAME_WITHIN_PIXELS) else "kept"
        elif before.batch in self.imports and not self.replace:
            # An earlier import's boxes of other classes stay, unless these are the same boxes under a new name.
            places = {box.box for box in boxes}
            boxes += [box for box in before.boxes if box.label not in self.superseded and box.box not in places]
            covers |= before.covers.difference(self.superseded.values())
        state: State = "done" if done else "in_progress" if boxes else "unseen"
        if (state, covers) == (before.state, before.covers) and _alike(before.boxes, boxes, 0):
            return "unchanged"
        return Revision(before.image_id, before.number + 1, state, boxes, covers)

    def _is_a_persons(self, revision: Revision) -> bool:
        if revision.batch in self.imports:
            return False
        # A later draft with no box is what remains when a person removes them all.
        emptied = revision.state == "in_progress" and revision.number > 1 and not revision.rejected
        return bool(revision.boxes) or emptied or revision.state == "done"


def _alike(a: Sequence[Box], b: Sequence[Box], pixels: float) -> bool:
    if len(a) != len(b):
        return False
    return a == b or _in_step(a, b, pixels) or _in_step(sorted(a, key=_order), sorted(b, key=_order), pixels)


def _order(box: Box) -> tuple[object, ...]:
    return box.label, [round(value) for value in box.box]


def _in_step(a: Sequence[Box], b: Sequence[Box], pixels: float) -> bool:
    return all(
        (x.label, x.difficult, x.iscrowd) == (y.label, y.difficult, y.iscrowd)
        and all(abs(p - q) <= pixels for p, q in zip(x.box, y.box, strict=True))
        for x, y in zip(a, b, strict=True)
    )
