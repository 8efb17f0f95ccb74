"""Which images and boxes an export holds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from iadet.boxes import clamp
from iadet.formats.labels import LabelledImage, Shape
from iadet.project.proposals import undecided
from iadet.project.reports import ExportReport, counted, picture_notes
from iadet.records import Box, ImageRecord, LabelClass, Revision
from iadet.store import Store
from iadet.store.model_boxes import ModelBoxes


@dataclass(frozen=True)
class Choice:
    unfinished: bool
    """Also images that have boxes but are not confirmed."""
    model_boxes: bool
    every_image: bool
    needs_files: bool


def gather(store: Store, choice: Choice, report: ExportReport) -> tuple[list[LabelClass], list[LabelledImage]]:
    """The labels as they were at one moment, though people go on saving."""
    while True:
        classes = store.classes.all()
        names, class_ids = {item.name for item in classes}, {item.id for item in classes}
        saved = {r.image_id: _Saved.of(r, names, class_ids, choice) for r in _with_model_boxes(store)}
        if store.classes.all() == classes:
            break
    images = list(_chosen(store, saved, choice, report))
    report.images, report.boxes = len(images), sum(len(image.shapes) for image in images)
    report.empty = sum(image.state == "done" and not image.shapes for image in images)
    return classes, images


def _with_model_boxes(store: Store) -> Iterator[Revision]:
    """Each image's newest revision, with the boxes of `label_rest` that a person has not decided on."""
    mark = store.bulk.settled_mark()
    pending = dict(ModelBoxes(store.db).all(store.revisions.present_names()))

    def joined(revision: Revision) -> Revision:
        if (found := pending.pop(revision.image_id, None)) and revision.state != "done":
            found = undecided(found, [*revision.boxes, *revision.rejected])
            revision.boxes += [Box(proposal.label, proposal.box, "model") for proposal in found]
        return revision

    yield from map(joined, store.revisions.newest(until=mark))
    yield from (joined(Revision(image_id, 0, "unseen", [])) for image_id in list(pending))


@dataclass(slots=True)
class _Saved:
    shapes: list[Shape]
    done: bool = False
    covers_all: bool = True
    by_model: int = 0
    """How many of its boxes no person has accepted."""

    @staticmethod
    def of(revision: Revision, names: set[str], class_ids: set[int], choice: Choice) -> "_Saved":
        boxes, takes_all = revision.boxes, choice.model_boxes or revision.state == "done"
        shapes = [
            Shape(box.label, box.box, box.difficult, box.iscrowd)
            for box in boxes
            if box.label in names and (takes_all or box.origin != "model")
        ]
        by_model = len([box for box in boxes if box.origin == "model"])
        return _Saved(shapes, revision.state == "done", class_ids <= revision.covers, by_model)


def _chosen(store: Store, saved: dict[int, _Saved], choice: Choice, report: ExportReport) -> Iterator[LabelledImage]:
    nothing, partly, absent, noted = _Saved([]), 0, 0, []
    for record in store.images.all():
        labels = saved.get(record.id, nothing)
        if record.changed:
            labels = _on_new_pixels(labels, record)
        unusable = record.missing or record.problem is not None
        if not choice.model_boxes:
            report.left_out["boxes of a model that nobody has accepted (see --model-boxes)"] += labels.by_model
        if choice.every_image:
            yield _image(record, labels)
        elif unusable and not (labels.done or labels.shapes):
            continue
        elif not _is_wanted(record, labels, choice):
            report.unfinished += 1
            report.left_out["among them, images whose pixels changed after they were labelled"] += record.changed
        elif not record.width or (unusable and choice.needs_files):
            report.left_out["labelled images whose files are missing or cannot be read"] += 1
        else:
            partly += labels.done and not labels.covers_all
            absent += unusable
            noted += [record] if record.note and choice.needs_files else []
            yield _image(record, labels)
    report.notes += picture_notes(noted)
    if partly:
        report.notes.append(f"Confirmed for only some of the classes: {counted(partly, 'image')}.")
    if absent:
        report.notes.append(f"Exported although their files are missing or cannot be read: {counted(absent, 'image')}.")


def _on_new_pixels(labels: _Saved, record: ImageRecord) -> _Saved:
    """Nobody has confirmed the boxes on them, and the image may now be smaller."""
    inside = ((shape, clamp(shape.box, record.width, record.height)) for shape in labels.shapes)
    shapes = [Shape(shape.label, box, shape.difficult, shape.iscrowd) for shape, box in inside if box]
    return replace(labels, shapes=shapes, done=False)


def _is_wanted(record: ImageRecord, labels: _Saved, choice: Choice) -> bool:
    """An image with no box is exported only if confirmed, since trainers take it for background."""
    if labels.done:
        return True
    return bool(labels.shapes) and (choice.unfinished or (choice.model_boxes and labels.by_model > 0))


def _image(record: ImageRecord, labels: _Saved) -> LabelledImage:
    state = "done" if labels.done else "in_progress" if record.state == "done" else record.state
    size = record.width, record.height
    return LabelledImage(record.id, record.path, *size, labels.shapes, record.split, state, record.captured_at)
