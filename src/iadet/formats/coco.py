"""COCO: one JSON file, boxes as left, top, width and height."""

from collections.abc import Iterator
from typing import Any

import msgspec

from iadet.errors import InputError
from iadet.formats.geometry import around, around_rotated
from iadet.formats.labels import DECIMALS, Dataset, Entry, Labels, Numbering, Shape, corners_of
from iadet.formats.naming import split_named
from iadet.formats.parsing import flag, json_outline, parse_json
from iadet.formats.source import Source, folder_of, name_of
from iadet.records import Corners, Split

Id = int | float | str
IMAGES_A_CHUNK = 1000
OTHER_TASKS = ("person_keypoints_", "captions_", "stuff_", "panoptic_", "image_info_")


class _Image(msgspec.Struct, gc=False, omit_defaults=True):
    id: Id
    file_name: str
    width: int | float | None = None
    height: int | float | None = None
    split: Any = None


class _Category(msgspec.Struct):
    id: Id
    name: str | int
    supercategory: Any = None


class _Annotation(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id
    bbox: tuple[float, ...] | None = None
    iscrowd: Any = 0
    difficult: Any = False
    ignore: Any = False
    """What converters from VOC make of `difficult`."""
    score: float | None = None
    attributes: Any = None
    segmentation: msgspec.Raw = msgspec.Raw(b"null")


class _Index(msgspec.Struct):
    images: list[_Image]
    categories: list[_Category]


class _File(_Index):
    annotations: list[_Annotation]


class _Written(msgspec.Struct, gc=False, omit_defaults=True):
    id: int
    image_id: int
    category_id: int
    bbox: Corners
    area: float
    iscrowd: int
    segmentation: tuple[()]
    difficult: bool = False
    score: float | None = None


def recognises(file: str, text: str) -> bool:
    is_list, fields = json_outline(file, text)
    return not is_list and {"images", "annotations", "categories"} <= fields.keys()


def read(source: Source) -> Labels:
    labels = Labels(sizes_bind=True)
    files = source.ending(".json")
    # The COCO data set keeps keypoints and captions of the same images beside its boxes.
    if any(name_of(file).startswith("instances_") for file in files):
        files = [file for file in files if not name_of(file).startswith(OTHER_TASKS)]
    for file, text in source.each_of_format(files, recognises, labels, "JSON files that are not COCO"):
        _read_file(file, parse_json(file, text, _File), source, labels)
    return labels


def read_numbering(file: str, text: str) -> Numbering:
    return _numbering(file, parse_json(file, text, _Index))


def id_text(value: Id) -> str:
    """One spelling for 7, 7.0 and "7"."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def opening(description: str) -> bytes:
    """How a file of `write` starts."""
    return msgspec.json.encode({"info": {"description": description}, "licenses": []})[:-1]


def write(dataset: Dataset) -> Iterator[bytes]:
    ids = {item.name: item.coco_id for item in dataset.classes}
    categories = [{"id": item.coco_id, "name": item.name, "supercategory": ""} for item in dataset.classes]
    yield opening(dataset.description) + b',"categories":' + msgspec.json.encode(categories) + b',"images":['
    for start in range(0, len(dataset.images), IMAGES_A_CHUNK):
        images = dataset.images[start : start + IMAGES_A_CHUNK]
        listed = [_Image(image.id, image.path, image.width, image.height, image.split) for image in images]
        yield (b"," if start else b"") + msgspec.json.encode(listed)[1:-1]
    yield b'],"annotations":['
    count = 0
    for start in range(0, len(dataset.images), IMAGES_A_CHUNK):
        images = dataset.images[start : start + IMAGES_A_CHUNK]
        boxes = corners_of(image.shapes for image in images)
        boxes[:, 2:] -= boxes[:, :2]
        areas = (boxes[:, 2] * boxes[:, 3]).round(DECIMALS).tolist()
        bboxes = zip(*boxes.round(DECIMALS).T.tolist(), strict=True)
        rows = zip(range(count + 1, count + 1 + len(areas)), bboxes, areas, strict=True)
        written = [
            _Written(number, image.id, ids[s.label], bbox, area, 1 if s.iscrowd else 0, (), s.difficult, s.score)
            for image in images
            for s, (number, bbox, area) in zip(image.shapes, rows, strict=False)
        ]
        if written:
            yield (b"," if count else b"") + msgspec.json.encode(written)[1:-1]
        count += len(written)
        dataset.progress("Writing labels", start + len(images), len(dataset.images))
    yield b"]}\n"


def _numbering(file: str, coco: _Index) -> Numbering:
    numbering = Numbering(file, {}, {})
    pairs = {
        "images": (numbering.images, [(image.id, image.file_name) for image in coco.images]),
        "categories": (numbering.classes, [(category.id, str(category.name)) for category in coco.categories]),
    }
    for kind, (names, listed) in pairs.items():
        for key, name in listed:
            if (first := names.setdefault(id_text(key), name)) != name:
                raise InputError(f"{file}: the {kind} {first!r} and {name!r} both have the id {key}")
    return numbering


def _read_file(file: str, coco: _File, source: Source, labels: Labels) -> None:
    numbering, folder = _numbering(file, coco), folder_of(file)
    labels.numberings.append(numbering)
    split: Split | None = split_named(name_of(file)) or source.split_of(folder)
    entries = {
        id_text(image.id): Entry(
            file,
            (image.file_name, f"{folder}/{image.file_name}", f"{split}/{image.file_name}"),
            [],
            (image.width, image.height) if image.width and image.height else None,
            split_named(image.split) if isinstance(image.split, str) else split,
        )
        for image in coco.images
    }
    labels.entries += entries.values()
    used = {key: id_text(key) for key in {item.category_id for item in coco.annotations}}
    names = {key: numbering.classes.get(text) for key, text in used.items()}
    owners = {key: entries.get(id_text(key)) for key in {item.image_id for item in coco.annotations}}
    for index, item in enumerate(coco.annotations):
        entry, name, bbox = owners[item.image_id], names[item.category_id], item.bbox
        if entry is None or name is None:
            key, value = ("image_id", item.image_id) if entry is None else ("category_id", item.category_id)
            raise InputError(f"{file}: annotations[{index}] has the {key} {value!r}, which the file does not list")
        if bbox and len(bbox) == 4:
            x, y, width, height = bbox
            box = x, y, x + width, y + height
        elif outline := _outline(f"{file}: annotations[{index}]", item):
            labels.converted["polygons to their enclosing box"] += 1
            box = outline
        else:
            labels.left_out["annotations with no box (their images are taken as unfinished)"] += 1
            entry.unfinished = True
            continue
        shape = Shape(name, box, False, False, item.score)
        if item.iscrowd or item.difficult or item.ignore or item.attributes:
            _add_attributes(shape, item, labels)
        entry.shapes.append(shape)
    _list_classes(coco.categories, set(used.values()), labels)


def _outline(where: str, item: _Annotation) -> Corners | None:
    if item.bbox:
        raise InputError(f"{where} has a bbox of {len(item.bbox)} numbers, not 4")
    text = bytes(item.segmentation).decode()
    polygons = parse_json(where, text, list[list[float]]) if text.startswith("[") else []
    values = [value for polygon in polygons for value in polygon]
    return around(values[::2], values[1::2]) if len(values) > 1 else None


def _add_attributes(shape: Shape, item: _Annotation, labels: Labels) -> None:
    """CVAT keeps a box's rotation and flags under `attributes`."""
    attributes = item.attributes if isinstance(item.attributes, dict) else {}
    shape.iscrowd = flag(item.iscrowd)
    shape.difficult = any(map(flag, (item.difficult, attributes.get("difficult"), not shape.iscrowd and item.ignore)))
    if item.bbox and isinstance(degrees := attributes.get("rotation"), int | float) and degrees:
        labels.converted["rotated boxes to their enclosing box"] += 1
        shape.box = around_rotated(shape.box, degrees)


def _list_classes(categories: list[_Category], used: set[str], labels: Labels) -> None:
    # Roboflow lists the group of all classes as category 0.
    groups = {str(category.supercategory) for category in categories if id_text(category.id) != "0"}
    listed = {id_text(category.id): str(category.name) for category in categories}
    if listed.get("0") in groups and "0" not in used:
        del listed["0"]
    numbered = {int(key): name for key, name in listed.items() if key.isdecimal() and len(key) < 16}
    for key in sorted(numbered):
        labels.coco_ids.setdefault(numbered[key], key)
    labels.list_classes([*labels.coco_ids, *listed.values()])
