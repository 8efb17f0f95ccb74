"""Taking back a batch."""

from iadet.store import Store
from iadet.store.undoing import Undone

__all__ = ["Undone", "undo_batch"]


def undo_batch(store: Store, batch_id: int) -> Undone:
    return store.bulk.undo(batch_id)
