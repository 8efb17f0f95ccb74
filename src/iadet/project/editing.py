"""Marks on an image, changes to classes, and changes to many images at once."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from iadet.errors import InputError, NotFoundError
from iadet.project.annotating import Annotating
from iadet.project.browsing import FoundBox, class_id_of
from iadet.project.checking import require_revision
from iadet.project.undo import Undone, undo_batch
from iadet.records import ImageView, Revision
from iadet.store.batches import Batches
from iadet.store.class_changes import ClassChanges
from iadet.store.classes import clean_name
from iadet.store.listing import Filter, Listing

CLASS_EDITS = ("merge", "delete")
BOX_EDITS = ("relabel", "remove")
IMAGES_AT_ONCE = 1000


@dataclass(frozen=True)
class BulkEdit:
    batch: int
    """What `undo_edit` takes."""
    boxes: int


class Editing(Annotating):
    def flag(self, image: int | str, flagged: bool = True) -> ImageView:
        """Mark an image as one that a person is unsure of, or take the mark off."""
        image_id = self._record(image).id
        self.store.images.set_flagged(image_id, flagged)
        return self._view(self.store.images.get(image_id))

    def reopen(self, image: int | str, *, revision: int | None = None, annotator: str | None = None) -> ImageView:
        """Take back the confirmation of a done image. Its boxes stay."""
        image_id = self._record(image).id
        with self.store.db.transaction():
            record = self.store.images.get(image_id)
            require_revision(record, revision)
            if record.state == "done":
                boxes = self.store.revisions.get(image_id, record.revision).boxes
                draft = Revision(image_id, record.revision + 1, "in_progress", boxes, author=annotator)
                self.store.revisions.append([draft])
        return self._view(self.store.images.get(image_id))

    def change_class(self, label: str, *, name: str | None = None, colour: str | None = None) -> None:
        """Rename or recolour a class. Its boxes, its ids in exports and what the model knows of it all stay."""
        if colour is not None and not re.fullmatch("#[0-9a-fA-F]{6}", colour):
            raise InputError(f"the colour {colour!r} is not of the form #rrggbb")
        changes = ClassChanges(self.store.db)
        with self.store.db.transaction():
            class_id = class_id_of(self.store, label)
            if name is not None:
                name = clean_name(name)
                if self.store.classes.ids().get(name, class_id) != class_id:
                    raise InputError(f"there is already a class {name!r}; merge the two instead")
                changes.rename(class_id, name)
            if colour is not None:
                changes.recolour(class_id, colour.lower())

    def merge_class(self, label: str, into: str, *, synonyms: bool = False) -> BulkEdit:
        """Give every box of `label` the class `into`, and retire `label`.

        An image finished when only one of the two existed counts as complete only if they were `synonyms`.
        """
        label, into, listing = clean_name(label), clean_name(into), Listing(self.store.db)
        with self.store.db.transaction():
            source, target = class_id_of(self.store, label), class_id_of(self.store, into)
            if source == target:
                raise InputError(f"the class {label!r} cannot be merged into itself")
            no_source, no_target = (listing.ids(Filter("unchecked", class_id)) for class_id in (source, target))
            half_checked = no_target - no_source if synonyms else no_source - no_target

            def merge(revision: Revision) -> None:
                revision.boxes = [replace(b, label=into) if b.label == label else b for b in revision.boxes]
                revision.rejected = [replace(p, label=into) if p.label == label else p for p in revision.rejected]
                if revision.image_id in half_checked:
                    revision.covers ^= {target}

            return self._retire("merge", label, target, half_checked, merge)

    def delete_class(self, label: str) -> BulkEdit:
        """Remove every box of a class, and retire it."""
        label = clean_name(label)

        def delete(revision: Revision) -> None:
            revision.boxes = [box for box in revision.boxes if box.label != label]

        with self.store.db.transaction():
            return self._retire("delete", label, None, set(), delete)

    def relabel_boxes(self, boxes: Sequence[FoundBox], label: str) -> BulkEdit:
        """Give boxes from `find_boxes` another class. If any of their images has changed since, none is."""
        label = clean_name(label)
        with self.store.db.transaction():
            chosen = self._by_image(boxes)
            self.store.classes.ensure([label])

            def relabel(revision: Revision) -> None:
                for index in chosen[revision.image_id]:
                    box = revision.boxes[index]
                    revision.boxes[index] = replace(
                        box, label=label, origin="drawn" if box.origin == "drawn" else "edited"
                    )

            return BulkEdit(self._rewrite("relabel", label, chosen, relabel), sum(map(len, chosen.values())))

    def remove_boxes(self, boxes: Sequence[FoundBox]) -> BulkEdit:
        """Remove boxes from `find_boxes`. If any of their images has changed since, none is."""
        with self.store.db.transaction():
            chosen = self._by_image(boxes)

            def remove(revision: Revision) -> None:
                revision.boxes = [box for at, box in enumerate(revision.boxes) if at not in chosen[revision.image_id]]

            return BulkEdit(self._rewrite("remove", "", chosen, remove), sum(map(len, chosen.values())))

    def undo_edit(self, batch: int) -> Undone:
        """Take back a merge, a deletion or an edit of many boxes. Images changed since then stay as they are."""
        batches = Batches(self.store.db)
        with self.store.db.transaction():
            edit = batches.get(batch)
            if edit.kind not in CLASS_EDITS + BOX_EDITS:
                raise NotFoundError(f"there is no bulk edit {batch}")
            if edit.undone:
                raise NotFoundError(f"the bulk edit {batch} is already undone")
            if edit.kind in CLASS_EDITS:
                if edit.source in self.store.classes.ids():
                    raise InputError(f"there is a new class {edit.source!r}; rename it to bring the old one back")
                ClassChanges(self.store.db).revive(batches.details(batch))
            return undo_batch(self.store, batch)

    def _by_image(self, boxes: Sequence[FoundBox]) -> dict[int, set[int]]:
        if not boxes:
            raise InputError("no box was chosen")
        chosen: defaultdict[tuple[int, int], set[int]] = defaultdict(set)
        for box in boxes:
            chosen[box.image_id, box.revision].add(box.index)
        for (image_id, number), indices in chosen.items():
            require_revision(record := self.store.images.get(image_id), number)
            if absent := indices.difference(range(len(self.store.revisions.get(image_id, number).boxes))):
                raise NotFoundError(f"{record.path} has no box {min(absent)}")
        return {image_id: indices for (image_id, _), indices in chosen.items()}

    def _retire(
        self, kind: str, label: str, heir: int | None, also: set[int], change: Callable[[Revision], None]
    ) -> BulkEdit:
        class_id, listing = class_id_of(self.store, label), Listing(self.store.db)
        boxes, images = listing.boxes_of(class_id), listing.ids(Filter(class_id=class_id)) | also
        batch = self._rewrite(kind, label, images, change, class_id)
        ClassChanges(self.store.db).retire(class_id, heir)
        return BulkEdit(batch, boxes)

    def _rewrite(
        self, kind: str, source: str, images: Iterable[int], change: Callable[[Revision], None], details: object = None
    ) -> int:
        """Append a changed copy of each image's newest revision, all under one new batch."""
        batch, live, ids = Batches(self.store.db).add(kind, source, details), self.store.classes.ids(), sorted(images)
        for start in range(0, len(ids), IMAGES_AT_ONCE):
            records = [self.store.images.get(image_id) for image_id in ids[start : start + IMAGES_AT_ONCE]]
            revisions = [self.store.revisions.get(record.id, record.revision) for record in records]
            for revision in revisions:
                change(revision)
                revision.number, revision.batch = revision.number + 1, batch
                revision.shown, revision.author, revision.chosen_by = [], None, None
                revision.rejected = [proposal for proposal in revision.rejected if proposal.label in live]
            self.store.revisions.append(revisions)
            for record in records:
                if record.state == "skipped":
                    self.store.images.set_state(record.id, "skipped")
        return batch
