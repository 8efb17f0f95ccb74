"""Whether a source's boxes were drawn on the pixels that are displayed, and turning those that were not."""

from pathlib import Path

from iadet.errors import InputError
from iadet.formats.labels import Entry, Labels
from iadet.images.decode import read_header
from iadet.project.intake import Pairs
from iadet.project.reports import ImportReport, counted, some
from iadet.records import ImageRecord

VIEWS = ("displayed", "stored")
"""A photo after and before its EXIF turn."""


def turn_stored_boxes(pairs: Pairs, labels: Labels, root: Path, report: ImportReport) -> None:
    """Turn boxes with their images, except where the declared size is that of the displayed view alone."""
    for record, entry in pairs:
        orientation = read_header(root / record.path).orientation if entry.shapes else 1
        sideways = orientation > 4
        if orientation == 1 or (sideways and record.width != record.height and entry.size == _size(record)):
            continue
        width, height = (1, 1) if labels.fractions else _size(record)
        for shape in entry.shapes:
            x1, y1, x2, y2 = shape.box
            if sideways:
                x1, y1, x2, y2 = y1, x1, y2, x2
            if orientation in (2, 3, 6, 7):
                x1, x2 = width - x2, width - x1
            if orientation in (3, 4, 7, 8):
                y1, y2 = height - y2, height - y1
            shape.box = x1, y1, x2, y2
        if sideways and entry.size:
            entry.size = entry.size[::-1]
        report.converted["boxes turned with their image"] += len(entry.shapes)


def check_sizes(pairs: Pairs, labels: Labels, root: Path, boxes_on: str | None, report: ImportReport) -> None:
    """Refuse boxes that were drawn on other pixels than those displayed."""
    stale = []
    for record, entry in pairs:
        if not entry.shapes or not entry.size or entry.size == _size(record):
            continue
        width, height = entry.size
        declared = f"{entry.file}: {record.path} is declared {width:g} x {height:g}"
        conflict = f"{declared} but displays as {record.width} x {record.height}"
        turned = (width - height) * (record.width - record.height) < 0
        if (height, width) == _size(record) and read_header(root / record.path).orientation > 4:
            if boxes_on:
                continue
            advice = "say which view its boxes were drawn on with --boxes-on stored or --boxes-on displayed"
            raise InputError(f"{conflict} because of its EXIF orientation; {advice}")
        if labels.fractions and not turned:
            continue
        if labels.fractions or labels.sizes_bind or _fits_only_declared(entry, entry.size, record):
            raise InputError(f"{conflict}; it may have been resized or turned since it was labelled")
        stale.append(record.path)
    if stale:
        report.notes.append(
            f"The declared size of {counted(len(stale), 'image')} is wrong ({some(stale)}); "
            "the boxes were taken in pixels of the image as it is."
        )


def _size(record: ImageRecord) -> tuple[int, int]:
    return record.width, record.height


def _fits_only_declared(entry: Entry, declared: tuple[float, float], record: ImageRecord) -> bool:
    right, bottom = (max(shape.box[edge] for shape in entry.shapes) - 1 for edge in (2, 3))
    return (right > record.width or bottom > record.height) and right <= declared[0] and bottom <= declared[1]
