"""CSV: a row for each box, under the headings that tools and people use."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from iadet.errors import InputError
from iadet.formats.labels import DECIMALS, HIGHEST_SHARE, Dataset, Entry, Labels, Shape, corners_of
from iadet.formats.naming import split_named
from iadet.formats.parsing import fault, flag
from iadet.formats.source import Source, folder_of, name_of
from iadet.formats.spreadsheet import BYTE_ORDER_MARK, Numbers, as_text, encode_rows, from_text
from iadet.records import Corners

if TYPE_CHECKING:
    from _csv import Reader

WRITTEN = ("filename", "width", "height", "class", "xmin", "ymin", "xmax", "ymax", "difficult", "iscrowd", "split")
HEADINGS = {
    "file": "filename imagepath filepath path imagename imagefile imagefilename file image img imageid imgname "
    "frame name",
    "folder": "folder directory dir relativepath",
    "class": "class classname label labelname category categoryname species name object classid categoryid",
    "score": "score confidence conf probability",
    "difficult": "difficult",
    "iscrowd": "iscrowd crowd isgroupof",
    "split": "split subset set",
    "image_width": "imagewidth imgwidth width",
    "image_height": "imageheight imgheight height",
    "left": "xmin x1 left xtl minx bboxx bboxleft x",
    "top": "ymin y1 top ytl miny bboxy bboxtop y",
    "right": "xmax x2 right xbr maxx",
    "bottom": "ymax y2 bottom ybr maxy",
    "x": "xcenter xcentre centerx centrex cx xc",
    "y": "ycenter ycentre centery centrey cy yc",
    "across": "bboxwidth boxwidth bboxw w width",
    "down": "bboxheight boxheight bboxh h height",
}
"""Each role's headings, best first, in lower case and without spaces, punctuation or a unit."""
GEOMETRIES = (("left", "top", "right", "bottom"), ("x", "y", "across", "down"), ("left", "top", "across", "down"))
ABSENT = frozenset({"", "NA", "N/A", "#N/A", "NaN", "nan"})
"""How R, Excel and pandas write a cell with no value."""
DELIMITERS = ",;\t|"
HEADER_WITHIN_ROWS = 50


@dataclass
class _Header:
    delimiter: str
    rows_above: int
    """How many rows come before the first box."""
    columns: dict[str, int]
    geometry: tuple[str, ...]
    scale: float = 1.0
    """A hundredth, under headings that say percent."""


def recognises(file: str, text: str) -> bool:
    return _find_header(text) is not None


def read(source: Source) -> Labels:
    labels, files = Labels(), source.ending(".csv", ".tsv") or [source.path]
    for file, text in source.each(files):
        if header := _find_header(text):
            labels.entries += _entries(file, text, header, source)
        elif len(files) == 1:
            raise fault(file, 1, "no row has the headings filename, class, xmin, ymin, xmax and ymax, or their like")
        else:
            labels.left_out["tables that hold no boxes"] += 1
    corners = corners_of(entry.shapes for entry in labels.entries)
    if corners.size and corners.max() <= HIGHEST_SHARE and (corners % 1).any():
        labels.fractions = True
        labels.notes.append("The corners were read as shares of the image.")
    return labels


def write(dataset: Dataset) -> Iterator[bytes]:
    scored = any(shape.score is not None for image in dataset.images for shape in image.shapes)
    headings = (*WRITTEN, "score") if scored else WRITTEN
    names = {item.name: as_text(item.name) for item in dataset.classes}
    corners = zip(*corners_of(image.shapes for image in dataset.images).round(DECIMALS).T.tolist(), strict=True)
    yield BYTE_ORDER_MARK + encode_rows([headings])
    for image in dataset.each():
        about = as_text(image.path), image.width, image.height
        rows: list[tuple[object, ...]] = [
            (*about, names[shape.label], *box, int(shape.difficult), int(shape.iscrowd), image.split, shape.score)
            for shape, box in zip(image.shapes, corners, strict=False)
        ]
        yield encode_rows(row[: len(headings)] for row in rows or [(*about, *[""] * 7, image.split, "")])


def _rows(text: str, delimiter: str) -> "Reader":
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _find_header(text: str) -> _Header | None:
    for delimiter in DELIMITERS:
        for index, row in enumerate(islice(_rows(text[:65536].replace("\0", ""), delimiter), HEADER_WITHIN_ROWS)):
            plain = [re.sub(r"[(\[].*|[\W_]+px$|[\W_]", "", cell.lower()) for cell in row]
            found = {role: [plain.index(n) for n in names.split() if n in plain] for role, names in HEADINGS.items()}
            columns = {role: places[0] for role, places in found.items() if places}
            geometry = next((roles for roles in GEOMETRIES if columns.keys() >= set(roles)), None)
            if geometry and "file" in columns:
                # `name` is the image's or the class's; and beside a column of class ids may stand one of names.
                kinds = [place for place in found["class"] if place != columns["file"]]
                columns.pop("class", None)
                columns |= dict(zip(("class", "other_class"), kinds, strict=False))
                if "across" in geometry and columns["across"] == columns.get("image_width"):
                    del columns["image_width"]
                return _Header(delimiter, index + 1, columns, geometry, 0.01 if "%" in row[columns[geometry[0]]] else 1)
            # RetinaNet's table has no headings: a path, four corners and a class.
            if re.fullmatch(r".+\.[A-Za-z]{3,4}\0(?:(?:[-\d.,]+\0){4}[^\0]*[^\d.,\0][^\0]*|\0{4})", "\0".join(row)):
                roles = ("file", *GEOMETRIES[0], "class")
                return _Header(delimiter, index, {role: place for place, role in enumerate(roles)}, GEOMETRIES[0])
    return None


def _body(file: str, text: str, header: _Header) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds something, with its line."""
    rows, headings = _rows(text, header.delimiter), []
    try:
        for row in islice(rows, header.rows_above):
            headings = row
        width = max(len(headings), max(header.columns.values()) + 1)
        for row in rows:
            cells = [cell.strip() for cell in row]
            # Tables that were joined repeat their headings.
            if not any(cells) or row == headings or (cells[0].startswith("#") and not any(cells[1:])):
                continue
            if any(cells[width:]):
                raise fault(file, rows.line_num, f"the row has {len(cells)} cells for {width} headings")
            yield rows.line_num, cells + [""] * (width - len(cells))
    except csv.Error as error:
        raise fault(file, rows.line_num, error) from None


def _entries(file: str, text: str, header: _Header, source: Source) -> list[Entry]:
    columns, given = header.columns, source.hints.class_names
    if "class" not in columns and len(given) != 1:
        raise InputError(f"{file}: no column is headed `class` or `label`; name the one class with --classes")
    places = [columns[role] for role in header.geometry]
    numbers = Numbers((row[place] for _, row in _body(file, text, header) for place in places), header.delimiter)
    split = split_named(name_of(file)) or source.split_of(folder_of(file))
    entries: dict[str, Entry] = {}
    for line, cells in _body(file, text, header):
        row = {role: cells[place] for role, place in columns.items()}
        try:
            if not (name := from_text(row["file"])):
                raise ValueError("the row names no image")
            if folder := from_text(row.get("folder", "")):
                name = name if re.search(r"[/\\]", name) else f"{folder}/{name}"
            if not (entry := entries.get(name)):
                entry = entries[name] = Entry(file, (name, f"{folder_of(file)}/{name}"), [])
                entry.split = split_named(row.get("split", "")) or split
                entry.size = _size(row, numbers)
            if not ABSENT.issuperset([row.get("class", ""), *(cells[place] for place in places)]):
                values = [numbers.parse(row[role], _SAID[role]) * header.scale for role in header.geometry]
                box, label = _corners(header.geometry, *values), _label(row, given)
                score = _score(row["score"], numbers) if row.get("score") else None
                entry.shapes.append(Shape(label, box, _flag(row, "difficult"), _flag(row, "iscrowd"), score))
        except ValueError as error:
            raise fault(file, line, error) from None
    return list(entries.values())


_SAID = {role: names.split()[0] for role, names in HEADINGS.items()} | {"across": "the width", "down": "the height"}


def _corners(geometry: tuple[str, ...], a: float, b: float, c: float, d: float) -> Corners:
    if "right" in geometry:
        return a, b, c, d
    return (a, b, a + c, b + d) if "left" in geometry else (a - c / 2, b - d / 2, a + c / 2, b + d / 2)


def _label(row: dict[str, str], given: Sequence[str]) -> str:
    if "class" not in row:
        return given[0]
    if not (label := from_text(row["class"])):
        raise ValueError("the box has no class")
    if not label.isdecimal():
        return label
    if given:
        if len(label) > 9 or int(label) >= len(given):
            raise ValueError(f"the class id {label} is not listed by --classes, whose first is 0")
        return given[int(label)]
    name = from_text(row.get("other_class", ""))
    return name if name and not name.isdecimal() else label


def _flag(row: dict[str, str], role: str) -> bool:
    cell = row.get(role, "")
    if not flag(cell) and cell not in ABSENT and cell.lower() not in ("0", "0.0", "-1", "false", "no"):
        raise ValueError(f"{role} is {cell[:40]!r}; write it as 1 or 0")
    return flag(cell)


def _size(row: dict[str, str], numbers: Numbers) -> tuple[float, float] | None:
    try:
        width, height = (numbers.parse(row.get(role, ""), role) for role in ("image_width", "image_height"))
    except ValueError:
        return None  # the image has the last word on its size
    return (width, height) if width > 0 and height > 0 else None


def _score(cell: str, numbers: Numbers) -> float:
    return numbers.parse(cell.removesuffix("%"), "the score") / (100 if cell.endswith("%") else 1)
