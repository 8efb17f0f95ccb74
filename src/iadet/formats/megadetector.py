"""MegaDetector's batch output: scored boxes as left, top, width and height, in shares of the image."""

import re

import msgspec

from iadet.errors import InputError
from iadet.formats.labels import Entry, Labels, Shape
from iadet.formats.parsing import json_outline, parse_json
from iadet.formats.source import Source
from iadet.records import Corners

USUAL_CATEGORIES = {"1": "animal", "2": "person", "3": "vehicle"}


class _Detection(msgspec.Struct, gc=False):
    category: str | int
    conf: float
    bbox: Corners


class _Image(msgspec.Struct):
    file: str
    detections: list[_Detection] | None = None


class _File(msgspec.Struct):
    images: list[_Image]
    detection_categories: dict[str, str] = msgspec.field(default_factory=USUAL_CATEGORIES.copy)


def recognises(file: str, text: str) -> bool:
    is_list, fields = json_outline(file, text)
    if is_list or "images" not in fields:
        return False
    return "detection_categories" in fields or bool(re.search(rb'"detections"\s*:', fields["images"]))


def read(source: Source) -> Labels:
    labels, files = Labels(fractions=True), source.ending(".json")
    for file, text in source.each_of_format(files, recognises, labels, "JSON files that are not MegaDetector"):
        output = parse_json(file, text, _File)
        for image in output.images:
            if image.detections is None:
                labels.left_out["images that the detector failed on"] += 1
                continue
            shapes = []
            for found in image.detections:
                if (name := output.detection_categories.get(str(found.category))) is None:
                    raise InputError(f"{file}: {image.file} has the category {found.category}, which is not listed")
                x, y, width, height = found.bbox
                shapes.append(Shape(name, (x, y, x + width, y + height), score=found.conf))
            labels.entries.append(Entry(file, (image.file,), shapes))
    return labels
