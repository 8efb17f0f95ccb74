"""Label Studio's JSON and JSON-MIN: a task for each image, with regions in percent of it."""

from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import msgspec

from iadet.errors import InputError
from iadet.formats.geometry import around, around_ellipse, around_rotated
from iadet.formats.labels import Entry, Labels, Shape
from iadet.formats.parsing import json_outline, parse_json
from iadet.formats.source import Source
from iadet.records import Corners

LABEL_FIELDS = ("rectanglelabels", "polygonlabels", "ellipselabels", "labels")
IMAGE_FIELDS = ("image", "img", "image_url", "url", "ocr")


class _Result(msgspec.Struct):
    id: Any = None
    value: dict[str, Any] = {}
    original_width: float | None = None
    original_height: float | None = None
    score: float | None = None


class _Answer(msgspec.Struct):
    result: list[_Result] = []
    was_cancelled: bool = False
    ground_truth: bool = False
    updated_at: str | None = None
    score: float | None = None


class _Task(msgspec.Struct):
    data: dict[str, Any]
    annotations: list[_Answer] = []
    completions: list[_Answer] = []
    predictions: list[_Answer | int] = []
    """An export holds only the predictions' ids, unless it is asked for more."""


def recognises(file: str, text: str) -> bool:
    is_list, fields = json_outline(file, text)
    is_task = "data" in fields and not fields.keys().isdisjoint(("annotations", "completions", "predictions"))
    return is_task or (is_list and ("annotation_id" in fields or '"rectanglelabels"' in text))


def read(source: Source) -> Labels:
    labels, files = Labels(fractions=True), source.ending(".json")
    for file, text in source.each_of_format(files, recognises, labels, "JSON files that are not Label Studio"):
        parsed: Any = parse_json(file, text, object)
        for index, item in enumerate(parsed if isinstance(parsed, list) else [parsed]):
            try:
                task = msgspec.convert(item if "data" in item else _from_minimal(item), _Task, strict=False)
                if entry := _entry(file, task, source.hints.proposals, labels):
                    labels.entries.append(entry)
            except (ValueError, OverflowError, TypeError, AttributeError, msgspec.ValidationError) as error:
                raise InputError(f"{file}: task {index + 1}: {error}") from None
            except KeyError as error:
                raise InputError(f"{file}: task {index + 1}: a region has no {error}") from None
    return labels


def _from_minimal(item: dict[str, Any]) -> dict[str, Any]:
    """JSON-MIN puts the data and the regions' values straight in the task."""
    values = [v for field in item.values() if isinstance(field, list) for v in field if isinstance(v, dict)]
    results = [{**value, "value": value} for value in values]
    return {"data": item, "annotations": [{"result": results}] if results or item.get("annotation_id") else []}


def _entry(file: str, task: _Task, proposals: bool, labels: Labels) -> Entry | None:
    answers = [answer for answer in task.annotations + task.completions if not answer.was_cancelled]
    predictions = [answer for answer in task.predictions if isinstance(answer, _Answer)] if proposals else []
    if not answers and not predictions:
        labels.left_out["tasks that were skipped or not annotated"] += 1
        return None
    if predictions:
        answer = predictions[-1]
    else:
        answer = max(reversed(answers), key=lambda answer: (answer.ground_truth, answer.updated_at or ""))
        if len(answers) > 1:
            labels.left_out["older annotations of a task"] += len(answers) - 1
    entry = Entry(file, (_image_name(task.data),), [])
    # A region's outline and its label may be two results with one id.
    regions: dict[object, _Result] = {}
    for index, result in enumerate(answer.result):
        regions.setdefault(result.id or index, result).value.update(result.value)
    for region in regions.values():
        if region.original_width and region.original_height:
            entry.size = region.original_width, region.original_height
        if (box := _box(region.value, entry.size or (1, 1), labels)) is None:
            labels.left_out["results that are not boxes, polygons or ellipses"] += 1
            entry.unfinished |= "rle" in region.value  # a painted object, whose box is missing
            continue
        names = next((region.value[field] for field in LABEL_FIELDS if region.value.get(field)), None)
        if not names:
            raise ValueError("a region has no label")
        # A person who submits a predicted region leaves its score on it, and it is theirs all the same.
        score = next((s for s in (region.score, answer.score) if s is not None), None) if predictions else None
        entry.shapes.append(Shape(str(names if isinstance(names, str) else names[0]), box, score=score))
    return entry


def _image_name(data: dict[str, Any]) -> str:
    texts = [value for value in (*map(data.get, IMAGE_FIELDS), *data.values()) if value and isinstance(value, str)]
    if not texts:
        raise ValueError("it names no image")
    if "://" not in texts[0] and not texts[0].startswith("/data/"):
        return texts[0]
    address = urlsplit(texts[0])
    return parse_qs(address.query.replace("+", "%2B")).get("d", [unquote(address.path)])[0]


def _box(value: dict[str, Any], size: tuple[float, float], labels: Labels) -> Corners | None:
    """Shapes turn in pixels, which are square, as percents are not."""
    width, height = size
    across, down, degrees = width / 100, height / 100, float(value.get("rotation") or 0)
    if "points" in value:
        labels.converted["polygons to their enclosing box"] += 1
        box = around([x * across for x, _ in value["points"]], [y * down for _, y in value["points"]])
    elif "radiusX" in value:
        labels.converted["ellipses to their enclosing box"] += 1
        x, y = value["x"] * across, value["y"] * down
        box = around_ellipse(x, y, value["radiusX"] * across, value["radiusY"] * down, degrees)
    elif "height" in value:
        x, y = float(value["x"]) * across, float(value["y"]) * down
        box = x, y, x + float(value["width"]) * across, y + float(value["height"]) * down
        if degrees:
            labels.converted["rotated boxes to their enclosing box"] += 1
            box = around_rotated(box, degrees, (x, y))
    else:
        return None
    return box[0] / width, box[1] / height, box[2] / width, box[3] / height
