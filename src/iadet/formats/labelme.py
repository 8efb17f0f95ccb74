"""LabelMe: a JSON file for each image, with shapes as lists of points."""

import math
import posixpath
from typing import Any

import msgspec

from iadet.errors import InputError
from iadet.formats import classlist
from iadet.formats.geometry import around, around_ellipse
from iadet.formats.labels import Dataset, Entry, Files, Labels, Shape
from iadet.formats.naming import distinct_stems, split_named, stem
from iadet.formats.parsing import flag, json_outline, parse_json
from iadet.formats.source import Source, folder_of, name_of
from iadet.images.copies import copy_suffix
from iadet.records import Corners

NO_AREA = ("point", "points", "line", "linestrip")
CONVERTED = {"circle": "circles", "mask": "masks", "rotation": "rotated boxes", "oriented_rectangle": "rotated boxes"}


class _Shape(msgspec.Struct, gc=False):
    label: str | int
    points: list[tuple[float, float]]
    shape_type: str | None = None
    group_id: int | str | None = None
    flags: dict[str, Any] | None = None
    difficult: Any = False
    score: float | None = None


class _File(msgspec.Struct, rename="camel"):
    shapes: list[_Shape] | None = None
    image_path: str | None = None
    image_width: float | None = None
    image_height: float | None = None
    split: Any = None


def recognises(file: str, text: str) -> bool:
    is_list, fields = json_outline(file, text)
    return not is_list and "shapes" in fields


def read(source: Source) -> Labels:
    labels = Labels(yolo_ids=classlist.read_beside(source), sizes_bind=True)
    for file, text in source.each(source.ending(".json")):
        parsed = parse_json(file, text, _File) if recognises(file, text) else _File()
        if parsed.shapes is None:
            labels.left_out["JSON files that are not LabelMe"] += 1
            continue
        shapes: dict[object, Shape] = {}
        for index, item in enumerate(parsed.shapes):
            if item.shape_type in NO_AREA:
                labels.left_out["points and lines"] += 1
                continue
            if len(item.points) < 2:
                raise InputError(f"{file}: shapes[{index}] has fewer than two points")
            flags = item.flags or {}
            difficult = flag(item.difficult or flags.get("difficult"))
            shape = Shape(str(item.label), _box(item, labels), difficult, flag(flags.get("iscrowd")), item.score)
            # Polygons of one label and group are the visible parts of one object.
            is_part = item.group_id is not None and item.shape_type in (None, "polygon")
            whole = shapes.setdefault((item.label, item.group_id) if is_part else index, shape)
            whole.box = around(whole.box[::2] + shape.box[::2], whole.box[1::2] + shape.box[1::2])
        size = (parsed.image_width, parsed.image_height) if parsed.image_width and parsed.image_height else None
        split = split_named(parsed.split) if isinstance(parsed.split, str) else source.split_of(folder_of(file))
        labels.entries.append(Entry(file, (stem(file), parsed.image_path or ""), list(shapes.values()), size, split))
    return labels


def write(dataset: Dataset) -> Files:
    stems = distinct_stems(dataset, [image.path for image in dataset.images])
    for image, key in zip(dataset.each(), stems, strict=True):
        if dataset.copies:
            yield (path := f"{key}{copy_suffix(dataset.folder / image.path)}"), image
        if dataset.copies or not dataset.way_to_folder:
            picture = name_of(path if dataset.copies else image.path)
        else:
            picture = posixpath.join("../" * key.count("/"), dataset.way_to_folder, image.path)
        content: dict[str, object] = {
            "version": "5.5.0",
            "flags": {},
            "shapes": [_written(shape) for shape in image.shapes],
            "imagePath": picture,
            "imageData": None,
            "imageHeight": image.height,
            "imageWidth": image.width,
            **({"split": image.split} if image.split else {}),
        }
        yield f"{key}.json", msgspec.json.format(msgspec.json.encode(content), indent=2)
    yield classlist.FILE, classlist.encode(dataset.classes)


def _box(item: _Shape, labels: Labels) -> Corners:
    if item.shape_type != "rectangle":
        labels.converted[f"{CONVERTED.get(item.shape_type or '', 'polygons')} to their enclosing box"] += 1
    if item.shape_type == "circle":
        radius = math.dist(*item.points[:2])
        return around_ellipse(*item.points[0], radius, radius)
    return around(*zip(*item.points, strict=True))


def _written(shape: Shape) -> dict[str, object]:
    return {
        "label": shape.label,
        "points": [shape.box[:2], shape.box[2:]],
        "group_id": None,
        "shape_type": "rectangle",
        "flags": {name: True for name in ("difficult", "iscrowd") if getattr(shape, name)},
        **({} if shape.score is None else {"score": shape.score}),
    }
