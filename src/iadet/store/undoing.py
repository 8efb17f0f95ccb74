"""Taking back an import or a bulk edit."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from iadet.records import Revision
from iadet.store.batches import CLASS_EDITS, IMPORTS, Batches
from iadet.store.class_changes import ClassChanges
from iadet.store.exchange import Exchange
from iadet.store.slicing import Slices

if TYPE_CHECKING:
    from iadet.store import Store


@dataclass(frozen=True)
class Undone:
    restored: int
    """Images that are as they were before the batch."""
    kept: int
    """Images left alone, because they were changed after it."""


def take_back(store: "Store", batch: int, slices: Slices) -> Undone:
    """Give each image of the batch a new revision that repeats its previous one. If cut short, it can be run again.

    Boxes of a class that was since merged follow it, and those of a deleted class stay deleted.
    """
    batches, exchange = Batches(store.db), Exchange(store.db)
    kind = batches.get(batch).kind
    with store.db.transaction():
        batches.set_undone(slices.begin(batch))
        if kind in CLASS_EDITS:
            ClassChanges(store.db).revive(batches.details(batch))
    heirs, is_restored = batches.heirs(), dict[int, bool]()

    def restore(newest: list[Revision]) -> list[Revision]:
        is_restored.update((revision.image_id, revision.batch == batch) for revision in newest)
        numbers = {revision.image_id: revision.number for revision in newest if revision.batch == batch}
        # Each keeps its own `batch`, so that an earlier batch can be undone in turn.
        earlier = store.revisions.standing(list(numbers))
        for before in earlier:
            before.number, before.shown, before.chosen_by = numbers[before.image_id] + 1, [], None
            before.boxes = [box for box in before.boxes if box.label in heirs]
            for box in before.boxes:
                box.label = heirs[box.label]
            before.rejected = [replace(p, label=heirs[p.label]) for p in before.rejected if p.label in heirs]
        return earlier

    for ids in slices:
        slices.rewrite(ids, restore)
    restored = sum(is_restored.values())
    undone = Undone(restored + exchange.images_with_proposals(batch), len(is_restored) - restored)
    if kind in IMPORTS:
        _take_back_the_rest_of_an_import(store, batch)
    slices.end()
    return undone


def _take_back_the_rest_of_an_import(store: "Store", batch: int) -> None:
    """Its splits, and the classes that it added if nothing else uses them."""
    exchange = Exchange(store.db)
    details = exchange.details(batch)
    standing = [exchange.details(other.id) for other in Batches(store.db).all(*IMPORTS) if not other.undone]
    with store.db.transaction():
        exchange.set_splits(details.earlier_splits)
        for image_id in store.images.still_open(details.skipped):
            store.images.set_state(image_id, "skipped")
        exchange.release_unused(set(details.added_classes).difference(*(other.classes for other in standing)))
