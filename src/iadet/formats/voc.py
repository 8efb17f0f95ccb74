"""Pascal VOC: an XML file for each image. Pixels count from 1, and a box includes its last one."""

import re
from functools import cache
from xml.etree.ElementTree import Element, fromstring

import numpy as np

from iadet.formats import classlist
from iadet.formats.geometry import around_rotated
from iadet.formats.labels import DECIMALS, Dataset, Entry, Files, Labels, Shape, corners_of
from iadet.formats.naming import SPLITS, distinct_stems, split_named, stem, without_layout
from iadet.formats.parsing import escape, fault, flag, number, parsing_xml, require_xml_text, xml_line, xml_root_tag
from iadet.formats.source import Source, folder_of, name_of
from iadet.images.copies import copy_suffix
from iadet.images.scan import IMAGE_SUFFIXES, suffix_of
from iadet.records import Corners, Split

_IN_ANNOTATIONS = re.compile(r"(.*)/(?i:annotations)/(.*)")


def recognises(file: str, text: str) -> bool:
    return xml_root_tag(text) == "annotation"


def read(source: Source) -> Labels:
    labels = Labels(yolo_ids=classlist.read_beside(source))
    sets_of, split_of = cache(lambda root: _image_sets(source, root)), cache(source.split_of)
    for file, text in source.each(source.ending(".xml")):
        with parsing_xml(file, text):
            root = fromstring(text.lstrip())
        if root.tag != "annotation":
            labels.left_out["XML files that are not VOC"] += 1
            continue
        shapes = []
        for item in root.findall("object"):
            try:
                shapes.append(_shape(item, labels))
            except ValueError as error:
                raise fault(file, xml_line(text, "object", list(root.iter("object")).index(item)), error) from None
        inside = _IN_ANNOTATIONS.fullmatch(stem(file))
        split = (sets_of(inside[1]).get(inside[2]) if inside else None) or split_of(folder_of(file))
        # The file's own name comes first: <filename> is often that of an image since renamed.
        declared = f"{root.findtext('folder', '').strip()}/{root.findtext('filename', '').strip()}"
        labels.entries.append(Entry(file, (stem(file), declared), shapes, _size(root), split))
    return labels


def write(dataset: Dataset) -> Files:
    require_xml_text(dataset.names())
    stems = distinct_stems(dataset, [without_layout(image.path) for image in dataset.images])
    names = {item.name: escape(item.name) for item in dataset.classes}
    rows = zip(*_edges(dataset), strict=True)
    for image, key in zip(dataset.each(), stems, strict=True):
        path = image.path
        if dataset.copies:
            path = f"JPEGImages/{key}{copy_suffix(dataset.folder / image.path)}"
            yield path, image
        objects = [
            f"  <object>\n    <name>{names[shape.label]}</name>\n    <pose>Unspecified</pose>\n"
            f"    <truncated>0</truncated>\n    <difficult>{'1' if shape.difficult else '0'}</difficult>\n"
            f"{_extras(shape) if shape.iscrowd or shape.score is not None else ''}"
            f"    <bndbox><xmin>{x1}</xmin><ymin>{y1}</ymin><xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox>\n  </object>\n"
            for shape, (x1, y1, x2, y2) in zip(image.shapes, rows, strict=False)
        ]
        text = (
            f"<annotation>\n  <folder>{escape(folder_of(path))}</folder>\n"
            f"  <filename>{escape(name_of(path))}</filename>\n"
            f"  <size><width>{image.width}</width><height>{image.height}</height><depth>3</depth></size>\n"
            f"  <segmented>0</segmented>\n{''.join(objects)}</annotation>\n"
        )
        yield f"Annotations/{key}.xml", text.encode()
    sets: dict[str, tuple[Split, ...]] = {**{split: (split,) for split in SPLITS}, "trainval": ("train", "val")}
    for name, splits in sets.items():
        if members := [f"{key}\n" for image, key in zip(dataset.images, stems, strict=True) if image.split in splits]:
            yield f"ImageSets/Main/{name}.txt", "".join(members).encode()
    yield classlist.FILE, classlist.encode(dataset.classes)


def _edges(dataset: Dataset) -> list[list[float]]:
    """The four edges of every box, as whole pixels, none of which moves by over half a pixel."""
    corners = corners_of(image.shapes for image in dataset.images)
    pixels = corners.round().astype(np.int64)
    pixels[:, :2] += 1
    edges: list[list[float]] = pixels.T.tolist()
    # Rounding would erase a box this thin, so it becomes one pixel wide about its centre.
    for row, axis in np.argwhere(pixels[:, :2] > pixels[:, 2:]).tolist():
        edges[axis][row] = edges[axis + 2][row] = round(float(corners[row, axis::2].mean()) + 0.5, DECIMALS)
    return edges


def _extras(shape: Shape) -> str:
    crowd = "    <iscrowd>1</iscrowd>\n" if shape.iscrowd else ""
    return crowd if shape.score is None else f"{crowd}    <score>{shape.score}</score>\n"


def _shape(item: Element, labels: Labels) -> Shape:
    if not (name := item.findtext("name", "").strip()):
        raise ValueError("an object has no <name>")
    if (edges := item.find("bndbox")) is not None:
        edge = edges.findtext
        x1, y1 = number(edge("xmin"), "xmin"), number(edge("ymin"), "ymin")
        box = x1 - 1, y1 - 1, number(edge("xmax"), "xmax"), number(edge("ymax"), "ymax")
    elif (turned := item.find("robndbox")) is not None:
        labels.converted["rotated boxes to their enclosing box"] += 1
        box = _rotated(turned)
    else:
        raise ValueError(f"the object {name!r} has no <bndbox>")
    score = item.findtext("score") or item.findtext("confidence")
    difficult, iscrowd = flag(item.findtext("difficult")), flag(item.findtext("iscrowd"))
    return Shape(name, box, difficult, iscrowd, number(score, "score") if score else None)


def _rotated(box: Element) -> Corners:
    """roLabelImg's box: a centre, a size and radians."""
    x, y, width, height, angle = [number(box.findtext(tag), tag) for tag in ("cx", "cy", "w", "h", "angle")]
    return around_rotated((x - width / 2, y - height / 2, x + width / 2, y + height / 2), np.degrees(angle))


def _size(root: Element) -> tuple[float, float] | None:
    if (size := root.find("size")) is None:
        return None
    try:
        width, height = number(size.findtext("width"), "width"), number(size.findtext("height"), "height")
    except ValueError:
        return None  # the image has the last word on its size
    return (width, height) if width > 0 and height > 0 else None


def _image_sets(source: Source, root: str) -> dict[str, Split | None]:
    """The split of each name in the lists beside an Annotations folder. `trainval` alone says neither."""
    splits: dict[str, Split | None] = {}
    for name in ("test", "validation", "valid", "val", "train"):
        # CVAT names a list after its subset, such as Validation.
        for file in filter(source.exists, (f"{root}/ImageSets/Main/{word}.txt" for word in (name, name.title()))):
            splits |= dict.fromkeys(map(str.strip, source.text(file).splitlines()), split_named(name))
    return {stem(key): split for key, split in splits.items() if suffix_of(key) in IMAGE_SUFFIXES} | splits
