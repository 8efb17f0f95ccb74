"""From what a source says to boxes on this project's images. It reads the project, and writes no label."""

from dataclasses import dataclass
from itertools import accumulate, chain, count

import numpy as np
from numpy.typing import NDArray

from iadet.errors import InputError
from iadet.formats.labels import DECIMALS, HIGHEST_SHARE, Entry, Labels, Progress, Shape, corners_of
from iadet.formats.matching import match
from iadet.formats.source import name_of
from iadet.limits import MAX_BOXES_PER_IMAGE, MAX_CLASSES
from iadet.project.folder import ImageFolder
from iadet.project.reports import ImportReport
from iadet.records import ImageRecord
from iadet.store import Store
from iadet.store.classes import clean_name
from iadet.store.files import Files

Pairs = list[tuple[ImageRecord, Entry]]
IMAGES_A_CHUNK = 2000
LEAST_ASTRAY = 10
"""So many boxes that are inside out or off their image, if they are most of all, are no slips of the hand."""


@dataclass(frozen=True)
class SourceClass:
    name: str
    coco_id: int
    yolo_id: int
    given: str | None
    """Which of the two ids the source gave, if any."""


def measure(folder: ImageFolder, ids: list[int], progress: Progress) -> None:
    done = 0

    def advance(more: int) -> None:
        nonlocal done
        done += more
        progress("Reading image sizes", done, len(ids))

    folder.measure_all(ids, advance)


def pair_with_images(
    labels: Labels, store: Store, folder: ImageFolder, report: ImportReport, progress: Progress
) -> Pairs:
    """Each entry with its image, whose size is known."""
    files = Files(store.db)
    ids = {path: stamp[0] for page in files.stamps() for path, stamp in page.items() if not stamp[3]}
    matches = match(labels.entries, folder.root.as_posix(), ids)
    if faulty := next((entry for entry in matches.entries.values() if entry.fault), None):
        raise InputError(faulty.fault)
    report.unmatched = [_name(entry) for entry in matches.unmatched if not entry.fault]
    report.left_out["text files that are not labels"] = len(matches.unmatched) - len(report.unmatched)
    wanted = sorted(ids[path] for path in matches.entries)
    measure(folder, wanted, progress)
    pairs = []
    for record in files.records(wanted):
        if record.width and not record.problem and record.path in matches.entries:
            pairs.append((record, matches.entries[record.path]))
        else:
            report.left_out[f"images that cannot be read ({record.problem or 'the file is missing'})"] += 1
    if not pairs:
        entry = labels.entries[0]
        cause = f"none of the images that it labels, such as {_name(entry)}, is a usable image in {folder.root}"
        raise InputError(entry.fault or f"{entry.file}: {cause}")
    return pairs


def place_shapes(pairs: Pairs, labels: Labels, report: ImportReport) -> None:
    """Give the shapes clean names and corners in pixels inside their image, and drop those that have no area there."""
    names, astray, total = _clean_names(pairs), [], sum(len(entry.shapes) for _, entry in pairs)
    for record, entry in pairs:
        if len(entry.shapes) > MAX_BOXES_PER_IMAGE:
            raise InputError(f"{entry.file}: {record.path} has over {MAX_BOXES_PER_IMAGE:,} boxes")
    if not labels.fractions and (entry_in_shares := _in_shares(pairs)):
        raise InputError(f"{entry_in_shares.file}: its boxes are shares of the image, and this format needs pixels")
    for start in range(0, len(pairs), IMAGES_A_CHUNK):
        chunk = pairs[start : start + IMAGES_A_CHUNK]
        lengths = [len(entry.shapes) for _, entry in chunk]
        corners = corners_of(entry.shapes for _, entry in chunk)
        sizes = np.array([(record.width, record.height) * 2 for record, _ in chunk]).repeat(lengths, axis=0)
        if not (finite := np.isfinite(corners).all(axis=1)).all():
            record, entry = chunk[int(np.searchsorted(list(accumulate(lengths)), finite.argmin(), side="right"))]
            raise InputError(f"{entry.file}: a box of {record.path} is not four finite numbers")
        corners = corners.clip(-1e9, 1e9) * (sizes if labels.fractions else 1)
        inside = corners.clip(0, sizes).round(DECIMALS) + 0.0
        sound, kept = _has_area(corners.round(DECIMALS)), _has_area(inside)
        report.left_out["boxes with no area"] += int((~sound).sum())
        report.left_out["boxes wholly outside their image"] += int((sound & ~kept).sum())
        report.converted["boxes cut to their image"] += int((kept & (abs(inside - corners) > 1).any(axis=1)).sum())
        shapes = chain.from_iterable(entry.shapes for _, entry in chunk)
        for shape, box in zip(shapes, zip(*inside.T.tolist(), strict=True), strict=True):
            shape.label, shape.box = names[shape.label], box
        if not kept.all():
            inside_out = (corners[:, :2] > corners[:, 2:] + 1).any(axis=1)
            astray += _drop(chunk, kept.tolist(), (inside_out | (sound & ~kept)).tolist())
    if len(astray) >= LEAST_ASTRAY and 2 * len(astray) > total:
        record, entry = astray[0]
        cause = f"{len(astray):,} of {total:,} boxes are inside out or off their image, the first on {record.path}"
        raise InputError(f"{entry.file}: {cause}; the numbers may be in another order or scale than the file says")


def source_classes(labels: Labels, pairs: Pairs, file: str) -> list[SourceClass]:
    """The listed classes, then the others by name, each with the ids that it would like."""
    yolo_ids = {_cleaned(name, file): place for name, place in labels.yolo_ids.items()}
    coco_ids = {_cleaned(name, file): key for name, key in labels.coco_ids.items()}
    unlisted = sorted({shape.label for _, entry in pairs for shape in entry.shapes} - yolo_ids.keys())
    places = yolo_ids | dict(zip(unlisted, count(max(yolo_ids.values(), default=-1) + 1)))
    if max(places.values(), default=0) >= MAX_CLASSES:
        raise InputError(f"{file}: a project holds at most {MAX_CLASSES:,} classes")
    ordered = sorted(places.items(), key=lambda item: item[1])
    given = dict.fromkeys(yolo_ids, "yolo_id") | dict.fromkeys(coco_ids, "coco_id")
    return [SourceClass(name, coco_ids.get(name, place + 1), place, given.get(name)) for name, place in ordered]


def first_scored(pairs: Pairs) -> Entry | None:
    return next((entry for _, entry in pairs if [True for shape in entry.shapes if shape.score is not None]), None)


def _name(entry: Entry) -> str:
    return name_of(entry.file) if entry.file.startswith(f"{entry.names[0]}.") else entry.names[0]


def _has_area(corners: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.asarray((corners[:, :2] < corners[:, 2:]).all(axis=1))


def _in_shares(pairs: Pairs) -> Entry | None:
    """An entry with boxes, if all boxes of the source lie in the first pixel."""
    if not all(max(shape.box) <= HIGHEST_SHARE for _, entry in pairs for shape in entry.shapes):
        return None
    return next((entry for _, entry in pairs if any(value % 1 for s in entry.shapes for value in s.box)), None)


def _drop(pairs: Pairs, kept: list[bool], astray: list[bool]) -> Pairs:
    """Returns the image of each box that is astray."""
    start, owners = 0, []
    for record, entry in pairs:
        end = start + len(entry.shapes)
        shapes: list[Shape] = [shape for shape, keep in zip(entry.shapes, kept[start:end], strict=True) if keep]
        # The source saw an object, so the image is not known to be empty.
        entry.unfinished |= not shapes and any(astray[start:end])
        owners += [(record, entry)] * sum(astray[start:end])
        entry.shapes, start = shapes, end
    return owners


def _clean_names(pairs: Pairs) -> dict[str, str]:
    files = {shape.label: entry.file for _, entry in pairs for shape in entry.shapes}
    return {name: _cleaned(name, file) for name, file in files.items()}


def _cleaned(name: str, file: str) -> str:
    try:
        return clean_name(name)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
