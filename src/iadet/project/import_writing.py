"""Storing an import as one batch, and taking it back."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from iadet.errors import InputError
from iadet.formats.labels import Numbering
from iadet.limits import MAX_CLASSES
from iadet.project.intake import Pairs, SourceClass
from iadet.project.merging import Merger, Outcome
from iadet.project.reports import ImportReport, counted, some
from iadet.project.undo import Undone, undo_batch
from iadet.records import Proposal, Revision, Split
from iadet.store import Store
from iadet.store.batches import Batches
from iadet.store.exchange import Exchange

LABELS, PROPOSALS = "import", "proposals"
"""The kinds of batch."""
RELEASED = "released_classes"


@dataclass
class Details:
    """What an import's batch remembers."""

    classes: list[int] = field(default_factory=list)
    class_names: list[str] = field(default_factory=list)
    """What `classes` were called then."""
    added_classes: list[int] = field(default_factory=list)
    earlier_splits: dict[int, Split | None] = field(default_factory=dict)
    skipped: list[int] = field(default_factory=list)
    numberings: list[Numbering] = field(default_factory=list)


def details_of(store: Store, batch_id: int) -> Details:
    return msgspec.convert(Batches(store.db).details(batch_id), Details, str_keys=True)


def batches_of(store: Store, source: str) -> list[Details]:
    """The imports of labels from `source` that stand, oldest first."""
    batches = reversed(Batches(store.db).all(LABELS))
    return [details_of(store, batch.id) for batch in batches if batch.source == source and not batch.undone]


class ImportWriter:
    """All that can be is worked out before the transaction, because a server's saves wait for it."""

    def __init__(self, store: Store, source: str, classes: list[SourceClass], report: ImportReport) -> None:
        self._store, self._source, self._classes, self._report = store, source, classes, report
        self._batches, self._exchange = Batches(store.db), Exchange(store.db)
        self._details = Details()

    def write_labels(self, pairs: Pairs, numberings: list[Numbering], *, replace: bool, unfinished: bool) -> None:
        store, report = self._store, self._report
        entries = {record.id: entry for record, entry in pairs}

        def plan(ids: dict[str, int], earlier: dict[int, Revision]) -> dict[int, Outcome]:
            merger = self._merger(ids, replace, unfinished)
            return {key: merger.merge(revision, entries[key]) for key, revision in earlier.items()}

        def current() -> dict[int, Revision]:
            saved = {r.image_id: r for r in store.revisions.newest() if r.image_id in entries}
            return {key: saved.get(key) or Revision(key, 0, "unseen", []) for key in entries}

        if not replace and batches_of(store, self._source):
            self._keep_splits(pairs)
        mark, expected = store.revisions.last_change(), self._expected_ids()
        before = current()
        outcomes = plan(expected, before)
        with store.db.transaction():
            if (ids := self._add_classes()) != expected:
                since = current()
            else:
                since = {r.image_id: r for r in store.revisions.newest(mark) if r.image_id in entries}
            before |= since
            outcomes |= plan(ids, since) if since else {}
            revisions = [outcome for outcome in outcomes.values() if isinstance(outcome, Revision)]
            moved = [(record, entry.split) for record, entry in pairs if entry.split not in (None, record.split)]
            if revisions or moved or self._details.added_classes:
                self._details.earlier_splits = {record.id: record.split for record, _ in moved}
                self._details.skipped = [record.id for record, _ in pairs if record.state == "skipped"]
                self._details.numberings = numberings
                report.batch = self._add_batch(LABELS)
                for revision in revisions:
                    revision.batch = report.batch
                store.revisions.append(revisions)
                self._exchange.set_splits({record.id: split for record, split in moved})
                for record, _ in pairs:
                    if record.changed and isinstance(outcomes[record.id], Revision):
                        store.images.set_reviewed(record.id)
        report.images, report.boxes = len(revisions), sum(len(entries[r.image_id].shapes) for r in revisions)
        report.empty = sum(r.state == "done" and not r.boxes for r in revisions)
        report.unfinished = sum(r.state != "done" for r in revisions)
        report.replaced = sum(bool(before[r.image_id].boxes) for r in revisions)
        report.kept = [record.path for record, _ in pairs if outcomes[record.id] == "kept"]
        report.unchanged = len(pairs) - len(revisions) - len(report.kept)
        report.splits.update(entry.split for _, entry in pairs if entry.split)

    def write_proposals(self, pairs: Pairs, min_score: float) -> None:
        report, proposals = self._report, {}
        any_earlier = bool(self._batches.all(PROPOSALS))
        for record, entry in pairs:
            found = [Proposal(s.label, s.box, 1.0 if s.score is None else s.score) for s in entry.shapes]
            if wrong := [proposal.score for proposal in found if not 0 <= proposal.score <= 1]:
                raise InputError(
                    f"{entry.file}: a box of {record.path} has the score {wrong[0]:g}, not one from 0 to 1"
                )
            kept = sorted((p for p in found if p.score >= min_score), key=lambda p: -p.score)
            report.left_out[f"boxes that score under {min_score:g} (see --min-score)"] += len(found) - len(kept)
            if any_earlier and kept == self._store.revisions.imported_proposals(record.id):
                report.unchanged += 1
            else:
                proposals[record.id] = kept
        if done := sum(record.state == "done" for record, _ in pairs):
            report.notes.append(f"Images that are done show no proposals: {done:,} of these.")
        if proposals:
            with self._store.db.transaction():
                ids = self._add_classes()
                report.batch = self._add_batch(PROPOSALS)
                self._exchange.add_proposals(report.batch, proposals, ids)
        report.images, report.boxes = len(proposals), sum(map(len, proposals.values()))

    def _keep_splits(self, pairs: Pairs) -> None:
        """A source that is imported again does not take back a later division."""
        differing = [(r, entry) for r, entry in pairs if r.split and entry.split not in (None, r.split)]
        for record, entry in differing:
            entry.split = record.split
        if differing:
            kept = counted(len(differing), "image")
            self._report.notes.append(f"The stored split of {kept} stays; --replace takes the source's.")

    def _add_batch(self, kind: str) -> int:
        details: Any = msgspec.to_builtins(self._details)
        return self._batches.add(kind, self._source, details)

    def _expected_ids(self) -> dict[str, int]:
        """The class ids as they will be, if nobody changes a class meanwhile."""
        ids, last = self._store.classes.ids(), max(self._store.classes.names(), default=0)
        new = [item.name for item in self._classes if item.name not in ids]
        return ids | {name: last + place for place, name in enumerate(new, start=1)}

    def _add_classes(self) -> dict[str, int]:
        store = self._store
        known = store.classes.ids()
        new = [item for item in self._classes if item.name not in known]
        if len(known) + len(new) > MAX_CLASSES:
            raise InputError(f"{self._source}: a project holds at most {MAX_CLASSES:,} classes")
        released = store.settings.get(RELEASED, [])
        self._exchange.add_classes([(item.name, item.coco_id, item.yolo_id) for item in new], released)
        now = {item.name: item for item in store.classes.all()}
        self._details.classes = [now[item.name].id for item in self._classes]
        self._details.class_names = [item.name for item in self._classes]
        self._details.added_classes = [now[item.name].id for item in new]
        if other := [c.name for c in self._classes if c.given and getattr(c, c.given) != getattr(now[c.name], c.given)]:
            self._report.notes.append(
                f"The project's class ids stay, so these differ from the source's: {some(other)}."
            )
        return {name: item.id for name, item in now.items()}

    def _merger(self, ids: dict[str, int], replace: bool, unfinished: bool) -> Merger:
        imports = self._batches.all(LABELS)
        # A source with no class at all is a set of empty images.
        covers = frozenset(ids[item.name] for item in self._classes) or frozenset(ids.values())
        superseded = covers.union(*(details.classes for details in batches_of(self._store, self._source)))
        named = {name: class_id for name, class_id in ids.items() if class_id in superseded}
        return Merger(covers, named, {batch.id for batch in imports}, replace, unfinished)


def undo_import(store: Store, batch_id: int) -> Undone:
    """Also takes back the import's splits, and the classes that it added if nothing else uses them."""
    batches, exchange = Batches(store.db), Exchange(store.db)
    with store.db.transaction():
        undone, details = undo_batch(store, batch_id), details_of(store, batch_id)
        exchange.set_splits(details.earlier_splits)
        for image_id in store.images.still_open(details.skipped):
            store.images.set_state(image_id, "skipped")
        standing = [batch.id for batch in batches.all(LABELS, PROPOSALS) if not batch.undone]
        unused = set(details.added_classes).difference(*(details_of(store, other).classes for other in standing))
        store.settings.set(RELEASED, store.settings.get(RELEASED, []) + exchange.retire_unused(unused))
        return Undone(undone.restored + exchange.images_with_proposals(batch_id), undone.kept)
