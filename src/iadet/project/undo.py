"""Taking back an import or a bulk edit."""

from dataclasses import dataclass, replace

from iadet.errors import InputError
from iadet.store import Store
from iadet.store.batches import Batches


@dataclass(frozen=True)
class Undone:
    restored: int
    """Images that are as they were before the batch."""
    kept: int
    """Images left alone, because they were changed after it."""


def undo_batch(store: Store, batch_id: int) -> Undone:
    """Give each image of the batch a new revision that repeats its previous one.

    Boxes of a class that was since merged follow it, and those of a deleted class stay deleted.
    """
    batches = Batches(store.db)
    with store.db.transaction():
        if batches.get(batch_id).undone:
            raise InputError(f"the import or bulk edit {batch_id} is already undone")
        batches.set_undone(batch_id)
        touched, heirs = batches.touched(batch_id), batches.heirs()
        restored, skipped = [], []
        for image_id, number, untouched in touched:
            if not untouched:
                continue
            # It keeps its own `batch`, so that an earlier batch can be undone in turn.
            before = store.revisions.get(image_id, batches.number_before(image_id))
            before.boxes = [replace(box, label=heirs[box.label]) for box in before.boxes if box.label in heirs]
            before.rejected = [replace(p, label=heirs[p.label]) for p in before.rejected if p.label in heirs]
            restored.append(replace(before, number=number + 1, shown=[], chosen_by=None))
            if before.state != "done" and store.images.get(image_id).state == "skipped":
                skipped.append(image_id)
        store.revisions.append(restored)
        for image_id in skipped:
            store.images.set_state(image_id, "skipped")
    return Undone(len(restored), len(touched) - len(restored))
