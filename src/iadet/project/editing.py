"""Marks on an image, changes to classes, and changes to many images at once."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from iadet.errors import InputError, NotFoundError, StaleRevisionError
from iadet.project.annotating import Annotating
from iadet.project.browsing import FoundBox, class_id_of
from iadet.project.checking import annotator_name, require_revision
from iadet.project.collector import collector_paused
from iadet.records import ImageView, Revision
from iadet.store.batches import BOX_EDITS, CLASS_EDITS, Batches
from iadet.store.class_changes import ClassChanges
from iadet.store.classes import clean_name
from iadet.store.listing import Filter, Listing
from iadet.store.slicing import Plan, Slices
from iadet.store.undoing import Undone

Change = Callable[[Revision], None]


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
                done = self.store.revisions.get(image_id, record.revision)
                draft = Revision(image_id, done.number + 1, "in_progress", done.boxes, author=annotator_name(annotator))
                live = self.store.classes.ids()
                draft.rejected = [proposal for proposal in done.rejected if proposal.label in live]
                self.store.revisions.append([draft])
        return self._view(self.store.images.get(image_id))

    def change_class(self, label: str, *, name: str | None = None, colour: str | None = None) -> None:
        """Rename or recolour a class. Its boxes, its ids in exports and what the model knows of it all stay."""
        if colour is not None and not re.fullmatch("#[0-9a-fA-F]{6}", colour):
            raise InputError(f"the colour {colour!r} is not of the form #rrggbb")
        changes = ClassChanges(self.store.db)
        with self.store.bulk.turn(), self.store.db.transaction():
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
        with self.store.bulk.turn():
            source, target = class_id_of(self.store, label), class_id_of(self.store, into)
            if source == target:
                raise InputError(f"the class {label!r} cannot be merged into itself")
            has, lacks = (source, target) if synonyms else (target, source)
            half_checked = listing.ids(Filter("unchecked", lacks)) - listing.ids(Filter("unchecked", has))

            def merge(revision: Revision) -> None:
                revision.boxes = [replace(b, label=into) if b.label == label else b for b in revision.boxes]
                revision.rejected = [replace(p, label=into) if p.label == label else p for p in revision.rejected]
                if revision.state == "done" and has in revision.covers and lacks not in revision.covers:
                    revision.covers ^= {target}

            return self._retire("merge", label, target, half_checked, merge)

    def delete_class(self, label: str) -> BulkEdit:
        """Remove every box of a class, and retire it."""
        label = clean_name(label)

        def delete(revision: Revision) -> None:
            revision.boxes = [box for box in revision.boxes if box.label != label]

        with self.store.bulk.turn():
            return self._retire("delete", label, None, set(), delete)

    def relabel_boxes(self, boxes: Sequence[FoundBox], label: str) -> BulkEdit:
        """Give boxes from `find_boxes` another class. If any of their images has changed since, none is."""
        label = clean_name(label)

        def relabel(revision: Revision, chosen: set[int]) -> None:
            for box in map(revision.boxes.__getitem__, chosen):
                box.label, box.origin = label, "drawn" if box.origin == "drawn" else "edited"

        return self._edit_boxes("relabel", label, boxes, relabel)

    def remove_boxes(self, boxes: Sequence[FoundBox]) -> BulkEdit:
        """Remove boxes from `find_boxes`. If any of their images has changed since, none is."""

        def remove(revision: Revision, chosen: set[int]) -> None:
            revision.boxes = [box for index, box in enumerate(revision.boxes) if index not in chosen]

        return self._edit_boxes("remove", "", boxes, remove)

    def undo_edit(self, batch: int) -> Undone:
        """Take back a merge, a deletion or an edit of many boxes. Images changed since then stay as they are."""
        with self.store.bulk.turn(), collector_paused():
            edit = Batches(self.store.db).get(batch)
            if edit.kind not in CLASS_EDITS + BOX_EDITS:
                raise NotFoundError(f"there is no bulk edit {batch}")
            if edit.undone:
                raise NotFoundError(f"the bulk edit {batch} is already undone")
            if edit.kind in CLASS_EDITS and edit.source in self.store.classes.ids():
                raise InputError(f"there is a new class {edit.source!r}; rename it to bring the old one back")
            return self.store.bulk.undo(batch)

    def _edit_boxes(
        self, kind: str, label: str, boxes: Sequence[FoundBox], edit: Callable[[Revision, set[int]], None]
    ) -> BulkEdit:
        if not boxes:
            raise InputError("no box was chosen")
        chosen: defaultdict[tuple[int, int], set[int]] = defaultdict(set)
        for box in boxes:
            chosen[box.image_id, box.revision].add(box.index)

        def change(revision: Revision) -> None:
            if not (indices := chosen.get((revision.image_id, revision.number))):
                raise StaleRevisionError(f"{self.store.images.get(revision.image_id).path} has changed meanwhile")
            edit(revision, indices)

        with self.store.bulk.turn():
            records = {key: self.store.images.get(key[0]) for key in chosen}
            counts = Listing(self.store.db).boxes_in([record.id for record in records.values()])
            for (image_id, number), record in records.items():
                require_revision(record, number)
                if absent := chosen[image_id, number].difference(range(counts[image_id])):
                    raise NotFoundError(f"{record.path} has no box {min(absent)}")
            with self.store.bulk.job(counts) as slices:
                self.store.classes.ensure([label] if label else [])
                batch, _ = self._rewrite(slices, kind, label, change)
                slices.end()
        return BulkEdit(batch, sum(map(len, chosen.values())))

    def _retire(self, kind: str, label: str, heir: int | None, also: set[int], change: Change) -> BulkEdit:
        class_id, listing = class_id_of(self.store, label), Listing(self.store.db)
        boxes, images = listing.boxes_of(class_id), sorted(also.union(listing.holding(class_id)))
        with collector_paused(), self.store.bulk.job(listing.boxes_in(images)) as slices:
            batch, plan = self._rewrite(slices, kind, label, change, class_id)
            with self.store.db.transaction():
                slices.rewrite(listing.holding(class_id), plan)  # what people gave the class meanwhile
                ClassChanges(self.store.db).retire(class_id, heir)
                slices.end()
        return BulkEdit(batch, boxes)

    def _rewrite(
        self, slices: Slices, kind: str, source: str, change: Change, details: object = None
    ) -> tuple[int, Plan]:
        """Append a changed copy of each image's newest revision, all under one new batch."""
        with self.store.db.transaction():
            batch = slices.begin(Batches(self.store.db).add(kind, source, details))

        def plan(revisions: list[Revision]) -> list[Revision]:
            live = self.store.classes.ids()
            for revision in revisions:
                change(revision)
                revision.number, revision.batch = revision.number + 1, batch
                revision.shown, revision.author, revision.chosen_by = [], None, None
                revision.rejected = [proposal for proposal in revision.rejected if proposal.label in live]
            return revisions

        for ids in slices:
            slices.rewrite(ids, plan)
        return batch, plan
