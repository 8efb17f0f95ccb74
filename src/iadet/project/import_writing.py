"""Storing an import as one batch, within a turn of `store.bulk`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import msgspec

from iadet.errors import InputError
from iadet.formats.labels import Numbering, Progress
from iadet.limits import MAX_CLASSES
from iadet.project.intake import Pairs, SourceClass
from iadet.project.merging import Merger
from iadet.project.reports import ImportReport, counted, some
from iadet.records import Proposal, Revision
from iadet.store import Store
from iadet.store.batches import LABELS, PROPOSALS, Batches
from iadet.store.exchange import Exchange, ImportDetails
from iadet.store.slicing import Slices


def batches_of(store: Store, source: str) -> list[ImportDetails]:
    """The imports of labels from `source` that stand, oldest first."""
    batches = reversed(Batches(store.db).all(LABELS))
    return [Exchange(store.db).details(batch.id) for batch in batches if batch.source == source and not batch.undone]


class ImportWriter:
    def __init__(
        self, store: Store, source: str, classes: list[SourceClass], report: ImportReport, progress: Progress
    ) -> None:
        self._store, self._source, self._classes = store, source, classes
        self._report, self._progress = report, progress
        self._batches, self._exchange = Batches(store.db), Exchange(store.db)
        self._details = ImportDetails()

    def write_labels(self, pairs: Pairs, numberings: list[Numbering], *, replace: bool, unfinished: bool) -> None:
        store, report, details = self._store, self._report, self._details
        entries, earlier = {record.id: entry for record, entry in pairs}, batches_of(self._store, self._source)
        if earlier and not replace:
            self._keep_splits(pairs)
        details.earlier_splits = {r.id: r.split for r, entry in pairs if entry.split not in (None, r.split)}
        details.skipped = [record.id for record, _ in pairs if record.state == "skipped"]
        details.numberings = msgspec.to_builtins(numberings)
        changed = {record.id for record, _ in pairs if record.changed}
        kept, written = set[int](), dict[int, tuple[bool, bool, bool]]()

        def plan(newest: list[Revision]) -> list[Revision]:
            revisions = []
            for before in newest:
                written.pop(before.image_id, None)
                kept.discard(before.image_id)
                if isinstance(after := merger.merge(before, entries[before.image_id]), Revision):
                    written[after.image_id] = after.state == "done", bool(after.boxes), bool(before.boxes)
                    after.batch = report.batch
                    revisions.append(after)
                elif after == "kept":
                    kept.add(before.image_id)
            return revisions

        with self._batch(LABELS, {key: len(entry.shapes) for key, entry in entries.items()}) as (batch, slices):
            merger = self._merger(earlier, replace, unfinished)
            for ids in self._tracked(slices, len(entries)):
                with slices.rewriting(ids, plan, keep_skipped=False):
                    self._exchange.set_splits({key: entries[key].split for key in ids if key in details.earlier_splits})
            with store.db.transaction():
                for key in changed.intersection(written):  # last, since no undo brings the mark back
                    store.images.set_reviewed(key)
                if not (written or details.earlier_splits or details.added_classes):
                    self._batches.remove(batch)
                    report.batch = None
                slices.end()
        report.images, report.boxes = len(written), sum(len(entries[key].shapes) for key in written)
        report.empty = sum(done and not has_boxes for done, has_boxes, _ in written.values())
        report.unfinished = sum(not done for done, _, _ in written.values())
        report.replaced = sum(had_boxes for _, _, had_boxes in written.values())
        report.kept = [record.path for record, _ in pairs if record.id in kept]
        report.unchanged = len(pairs) - len(written) - len(kept)
        report.splits.update(entry.split for _, entry in pairs if entry.split)

    def write_proposals(self, pairs: Pairs, min_score: float) -> None:
        report, proposals = self._report, {}
        any_earlier, names = bool(self._batches.all(PROPOSALS)), self._store.revisions.present_names()
        for record, entry in pairs:
            found = [Proposal(s.label, s.box, 1.0 if s.score is None else s.score) for s in entry.shapes]
            if wrong := [proposal.score for proposal in found if not 0 <= proposal.score <= 1]:
                raise InputError(
                    f"{entry.file}: a box of {record.path} has the score {wrong[0]:g}, not one from 0 to 1"
                )
            kept = sorted((p for p in found if p.score >= min_score), key=lambda p: -p.score)
            report.left_out[f"boxes that score under {min_score:g} (see --min-score)"] += len(found) - len(kept)
            if any_earlier and kept == self._store.revisions.imported_proposals(record.id, names):
                report.unchanged += 1
            else:
                proposals[record.id] = kept
        if done := sum(record.state == "done" for record, _ in pairs):
            report.notes.append(f"Images that are done show no proposals: {done:,} of these.")
        if proposals:
            with self._batch(PROPOSALS, {key: len(found) for key, found in proposals.items()}) as (batch, slices):
                class_ids = self._store.classes.ids()
                for ids in self._tracked(slices, len(proposals)):
                    self._exchange.add_proposals(batch, {key: proposals[key] for key in ids}, class_ids)
                slices.end()
        report.images, report.boxes = len(proposals), sum(map(len, proposals.values()))

    @contextmanager
    def _batch(self, kind: str, boxes: Mapping[int, int]) -> Iterator[tuple[int, Slices]]:
        with self._store.bulk.job(boxes) as slices:
            with self._store.db.transaction():
                self._add_classes()
                self._report.batch = batch = slices.begin(self._batches.add(kind, self._source, self._details))
            yield batch, slices

    def _tracked(self, slices: Slices, total: int) -> Iterator[list[int]]:
        done = 0
        for ids in slices:
            yield ids
            self._progress("Saving", done := done + len(ids), total)

    def _keep_splits(self, pairs: Pairs) -> None:
        """A source that is imported again does not take back a later division."""
        differing = [(r, entry) for r, entry in pairs if r.split and entry.split not in (None, r.split)]
        for record, entry in differing:
            entry.split = record.split
        if differing:
            kept = counted(len(differing), "image")
            self._report.notes.append(f"The stored split of {kept} stays; --replace takes the source's.")

    def _add_classes(self) -> None:
        known = self._store.classes.ids()
        new = [item for item in self._classes if item.name not in known]
        if len(known) + len(new) > MAX_CLASSES:
            raise InputError(f"{self._source}: a project holds at most {MAX_CLASSES:,} classes")
        self._exchange.add_classes([(item.name, item.coco_id, item.yolo_id) for item in new])
        now = {item.name: item for item in self._store.classes.all()}
        self._details.classes = [now[item.name].id for item in self._classes]
        self._details.class_names = [item.name for item in self._classes]
        self._details.added_classes = [now[item.name].id for item in new]
        if other := [c.name for c in self._classes if c.given and getattr(c, c.given) != getattr(now[c.name], c.given)]:
            self._report.notes.append(
                f"The project's class ids stay, so these differ from the source's: {some(other)}."
            )

    def _merger(self, earlier: list[ImportDetails], replace: bool, unfinished: bool) -> Merger:
        ids = self._store.classes.ids()
        # A source with no class at all is a set of empty images.
        covers = frozenset(self._details.classes) or frozenset(ids.values())
        superseded = covers.union(*(details.classes for details in earlier))
        named = {name: class_id for name, class_id in ids.items() if class_id in superseded}
        return Merger(covers, named, {batch.id for batch in self._batches.all(LABELS)}, replace, unfinished)
