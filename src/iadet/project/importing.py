"""Taking labels in from other tools' files."""

from collections.abc import Sequence
from pathlib import Path

from iadet import formats
from iadet.errors import InputError, NotFoundError
from iadet.formats.coco import read_numbering
from iadet.formats.labels import Labels, Numbering, Progress, silent
from iadet.formats.naming import stem
from iadet.formats.source import Hints, Source, name_of
from iadet.project import intake
from iadet.project.base import AnyPath, ProjectBase
from iadet.project.collector import collector_paused
from iadet.project.exporting import EXPORTED_COCO
from iadet.project.import_again import follow_class_changes, successors_of
from iadet.project.import_sizes import VIEWS, check_sizes, turn_stored_boxes
from iadet.project.import_writing import ImportWriter
from iadet.project.reports import ImportReport, picture_notes
from iadet.store.batches import IMPORTS, Batch, Batches
from iadet.store.exchange import Exchange
from iadet.store.undoing import Undone

MIN_SCORE = 0.2
HASH_SECONDS, MOST_HASHED = 0.25, 2000
"""A larger import leaves its hashing to the server."""


class Importing(ProjectBase):
    def import_labels(
        self,
        source: AnyPath,
        *,
        format: str | None = None,
        replace: bool = False,
        unfinished: bool = False,
        as_proposals: bool = False,
        min_score: float = MIN_SCORE,
        classes: Sequence[str] = (),
        ids_from: AnyPath | None = None,
        boxes_on: str | None = None,
        encoding: str = "utf-8",
        progress: Progress = silent,
    ) -> ImportReport:
        """Take the labels in `source`, a file, a folder or a zip: all of them, or on any fault none.

            print(project.import_labels("labels/instances.json"))

        `replace` also overrides what a person labelled. `unfinished` leaves the images to be confirmed.
        `as_proposals` takes a model's boxes for review, from `min_score` up.
        `classes` names the ids of files that hold only numbers; `ids_from` is the COCO file that explains a list
        of results. `boxes_on` is the view that was labelled, "displayed" or "stored", of photos that EXIF turns.
        """
        if as_proposals and (replace or unfinished):
            raise InputError(
                "proposals change no labels, so --as-proposals goes with neither --replace nor --unfinished"
            )
        if boxes_on not in (None, *VIEWS):
            raise InputError(f"--boxes-on is {' or '.join(VIEWS)}, not {boxes_on!r}")
        root = self.layout.images
        hints = Hints(root, encoding, as_proposals, classes, self.classes, progress=progress)
        hints.numberings = lambda: self._numberings(ids_from, hints)
        with self.store.bulk.turn(), collector_paused():  # what it reads must be no half of another job
            try:
                with Source(Path(source), hints) as files:
                    reader = formats.find(formats.READERS, format) if format else formats.detect(files)
                    successors = successors_of(self.store, files.path)
                    hints.earlier_names = list(successors)
                    progress("Finding images", 0, 0)
                    found = self.folder.scan().usable
                    progress("Finding images", found, found)
                    labels = reader.read(files)
            except OSError as error:
                raise InputError(f"{error.filename or source}: cannot be read ({error.strerror})") from error
            if not labels.entries:
                passed_over = "".join(f"; it has only {what}" for what in list(labels.left_out)[:1])
                raise InputError(f"{files.path}: holds no {reader.title} labels{passed_over}")
            follow_class_changes(labels, successors, set(self.store.classes.ids()), replace=replace)
            report = _report(reader.title, labels, as_proposals)
            pairs = intake.pair_with_images(labels, self.store, self.folder, report, progress)
            if not as_proposals and (scored := intake.first_scored(pairs)):
                raise InputError(f"{scored.file}: its boxes have scores, so they are a model's; give --as-proposals")
            if boxes_on == "stored":
                turn_stored_boxes(pairs, labels, root, report)
            check_sizes(pairs, labels, root, boxes_on, report)
            intake.place_shapes(pairs, labels, report)
            listed = intake.source_classes(labels, pairs, files.path)
            report.classes = [item.name for item in listed]
            progress("Saving", 0, len(pairs))
            writer = ImportWriter(self.store, files.path, listed, report, progress)
            if as_proposals:
                writer.write_proposals(pairs, min_score)
            else:
                writer.write_labels(pairs, labels.numberings, replace=replace, unfinished=unfinished)
            report.notes += picture_notes(record for record, _ in pairs) + self.folder.summary().remarks()
            del labels, pairs
        if report.images <= MOST_HASHED:
            self.folder.hash_labelled(HASH_SECONDS)
        return report

    def imports(self) -> list[Batch]:
        """Every import so far, newest first."""
        return Batches(self.store.db).all(*IMPORTS)

    def undo_import(self, batch: int | None = None) -> Undone:
        """Take back an import, by default the latest that stands. Images changed since are left as they are."""
        with self.store.bulk.turn(), collector_paused():
            standing = [found.id for found in self.imports() if not found.undone]
            if not standing or batch not in (None, *standing):
                raise NotFoundError(f"there is no import {'' if batch is None else f'{batch} '}to undo")
            return self.store.bulk.undo(standing[0] if batch is None else batch)

    def _numberings(self, ids_from: AnyPath | None, hints: Hints) -> list[Numbering]:
        if ids_from is not None:
            with Source(Path(ids_from), hints) as file:
                return [read_numbering(file.path, file.text(file.path))]
        paths = {str(record.id): record.path for record in self.store.images.all()}
        names = {str(item.coco_id): item.name for item in self.classes}
        exported = self.store.settings.get(EXPORTED_COCO)
        known = [Numbering("this project's COCO export", paths, names)] if exported else []
        for batch in self.imports():
            if not batch.undone:
                known += [Numbering(**fields) for fields in Exchange(self.store.db).details(batch.id).numberings]
        # Ultralytics gives an image the id that its file is named by. Which file of that name is decided later.
        stems = {stem(name_of(path)) for path in paths.values()}
        by_name = {name: name for name in (*stems, *paths.values(), *map(name_of, paths.values()))}
        by_name |= {name.lstrip("0") or "0": name for name in stems if name.isdecimal()}
        return [*known, Numbering("the images' names and the project's classes", by_name, names)]


def _report(title: str, labels: Labels, as_proposals: bool) -> ImportReport:
    notes = list(dict.fromkeys(labels.notes))
    return ImportReport(title, as_proposals, converted=labels.converted, left_out=labels.left_out, notes=notes)
