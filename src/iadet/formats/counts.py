"""A table for spreadsheets: a row for each image, a column for each class."""

from collections import Counter
from collections.abc import Iterator

from iadet.formats.labels import Dataset
from iadet.formats.source import folder_of
from iadet.formats.spreadsheet import BYTE_ORDER_MARK, as_text, encode_rows

COLUMNS = ("filename", "folder", "captured_at", "state", "split", "total")


def write(dataset: Dataset) -> Iterator[bytes]:
    names = [item.name for item in dataset.classes]
    headings = [f"{name} (class)" if name in COLUMNS else name for name in names]
    yield BYTE_ORDER_MARK + encode_rows([[*COLUMNS, *map(as_text, headings)]])
    for image in dataset.each():
        counts = Counter([shape.label for shape in image.shapes])
        about = map(as_text, (image.path, folder_of(image.path), image.captured_at or ""))
        yield encode_rows([[*about, image.state, image.split, len(image.shapes), *(counts[name] for name in names)]])
