"""A source that is imported again does not take back what a person did to its classes."""

from iadet.formats.labels import Labels
from iadet.project.import_writing import batches_of
from iadet.project.reports import some
from iadet.store import Store
from iadet.store.class_changes import ClassChanges

Successors = dict[str, str | None]
"""What each class of a source's earlier imports is called now; None if it was deleted."""


def successors_of(store: Store, source: str) -> Successors:
    classes = {entry.id: entry for entry in ClassChanges(store.db).entries()}
    successors: Successors = {}
    for details in batches_of(store, source):
        for name, class_id in zip(details.class_names, details.classes, strict=False):
            now = classes[class_id]
            while now.merged_into is not None:
                now = classes[now.merged_into]
            successors[name] = None if now.retired else now.name
    return successors


def follow_class_changes(labels: Labels, successors: Successors, in_use: set[str], *, replace: bool) -> None:
    """Give the labels their classes' present names, and unless told to `replace`, drop those of deleted classes."""
    changed = {old: new for old, new in successors.items() if old not in in_use and (new or not replace)}
    if not changed:
        return
    for entry in labels.entries:
        before, shapes = len(entry.shapes), []
        for shape in entry.shapes:
            if name := changed.get(shape.label, shape.label):
                shape.label = name
                shapes.append(shape)
        entry.shapes = shapes
        labels.left_out["boxes of classes that were deleted since (see --replace)"] += before - len(shapes)
    for ids in (labels.yolo_ids, labels.coco_ids):
        for old in changed.keys() & ids.keys():
            key = ids.pop(old)
            if new := changed[old]:
                ids.setdefault(new, key)
    if followed := [f"{old} is now {new}" for old, new in changed.items() if new]:
        labels.notes.append(f"Classes keep the names that they were given since: {some(followed)}.")
