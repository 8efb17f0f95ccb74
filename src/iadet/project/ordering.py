"""Switching the order, and confirming many empty images at once."""

from collections.abc import Sequence
from dataclasses import dataclass

from iadet import selection
from iadet.errors import InputError, NotFoundError, StaleRevisionError
from iadet.project.annotating import Annotating
from iadet.project.checking import annotator_name, checked
from iadet.records import Corners, ImageRecord, Proposal, Revision
from iadet.selection.messages import Like
from iadet.store.batches import Batches
from iadet.store.pool import Pool
from iadet.store.undoing import Undone

EMPTY_BATCH = "empty"
RECENT, FEWEST_RECENT = 100, 10
"""How many of the latest done images say whether most are empty."""


@dataclass(slots=True)
class OrderStatus:
    name: str
    choices: list[str]
    like_image: int | None
    like_box: Corners | None
    scored: int
    """Open images that the worker has ranked."""
    ready: bool
    """False while a ranked order has no ranking yet, and serves random images."""
    mostly_empty: bool
    """Most of the images done lately hold no box, so `likely` would save time."""
    problem: str | None
    """Why the pool cannot be ranked."""


@dataclass(slots=True)
class EmptyImage:
    id: int
    path: str


@dataclass(slots=True)
class ConfirmedEmpty:
    batch: int
    """What `undo_empty` takes."""
    images: int


class Ordering(Annotating):
    def order(self) -> OrderStatus:
        wish, ranking = self.queue.wish, self.queue.ranking()
        done, empty = Pool(self.store.db).recently_empty(RECENT)
        ready = wish.order not in selection.RANKED or bool(ranking.picks)
        if not ready and not ranking.problem and self.model_status().phase in ("off", "failed"):
            ranking.problem = "no model is running, so the images come at random"
        return OrderStatus(
            name=wish.order,
            choices=list(selection.order_names()),
            like_image=wish.like.image_id if wish.like else None,
            like_box=wish.like.box if wish.like else None,
            scored=ranking.scored,
            ready=ready,
            mostly_empty=done >= FEWEST_RECENT and 2 * empty > done,
            problem=ranking.problem,
        )

    def set_order(self, name: str) -> OrderStatus:
        """Choose the images after the present ones by another order, for every annotator."""
        self.queue.set_order(name)
        return self.order()

    def more_like(self, image: int | str, box: Corners | None = None) -> OrderStatus:
        """Serve first the images that look like this one, or like a box in it, until the order is set again."""
        record = self._record(image)
        if not _is_usable(record):
            raise InputError(f"{record.path}: cannot be an example: {record.problem or 'the file is missing'}")
        inside = None if box is None else checked([Proposal("example", box, 1.0)], record)
        if inside == []:
            raise InputError(f"{record.path}: the box is outside its {record.width} x {record.height}")
        self.queue.set_order("likely", Like(record.id, inside[0].box if inside else None))
        return self.order()

    def likely_empty(self, limit: int = 48) -> list[EmptyImage]:
        """Unseen images that probably hold nothing, emptiest first. None until the worker has scored some."""
        self.queue.want_empties()
        reserved, ranked = set(self.queue.reserved()), self.queue.ranking().empty
        paths = Pool(self.store.db).untouched([image_id for image_id in ranked if image_id not in reserved])
        return [EmptyImage(image_id, paths[image_id]) for image_id in ranked if image_id in paths][:limit]

    def confirm_empty(self, images: Sequence[int | str], annotator: str | None = None) -> ConfirmedEmpty:
        """Mark images as done with no box, all or none. None of them may be done already, or hold a box."""
        ids = list(dict.fromkeys(self._record(image).id for image in images))
        if not ids:
            raise InputError("no image was chosen")
        with self.store.db.transaction():
            if not (covers := frozenset(self.store.classes.ids().values())):
                raise InputError("name a class first: an image is empty of the classes that exist")
            batch, revisions = Batches(self.store.db).add(EMPTY_BATCH, ""), []
            for record in map(self.store.images.get, ids):
                if not _is_usable(record):
                    raise InputError(f"{record.path}: cannot be labelled: {record.problem or 'the file is missing'}")
                if record.state == "done" or self.store.revisions.get(record.id, record.revision).boxes:
                    raise StaleRevisionError(f"{record.path} has been labelled meanwhile")
                number = record.revision + 1
                revisions.append(
                    Revision(record.id, number, "done", [], covers, author=annotator_name(annotator), batch=batch)
                )
            self.store.revisions.append(revisions)
        self._has_saved = True
        return ConfirmedEmpty(batch, len(ids))

    def undo_empty(self, batch: int) -> Undone:
        """Take back a `confirm_empty`. Images changed since then stay as they are."""
        with self.store.db.transaction():
            found = Batches(self.store.db).get(batch)
            if found.kind != EMPTY_BATCH or found.undone:
                raise NotFoundError(f"there is no confirmation {batch} to undo")
            return self.store.bulk.undo(batch)


def _is_usable(record: ImageRecord) -> bool:
    return bool(record.width) and not (record.problem or record.missing)
