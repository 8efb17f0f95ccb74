"""Average precision at IoU 0.5, by pycocotools. Every predicted box counts, however many an image has."""

import io
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from iadet.learners.protocol import Example, Prediction

COCO_RECALLS, VOC07_RECALLS = np.linspace(0, 1, 101), np.arange(11) / 10
EVERYWHERE = [-1e9, -1e9, 1e9, 1e9]

Truth = tuple[int, Sequence[float], bool]
"""A class, a box, and whether that is a region in which the class's boxes count neither way."""


def precisions(
    truth: Sequence[Sequence[Truth]], found: Sequence[Prediction], *recalls: np.ndarray
) -> list[dict[int, float]]:
    """For each set of `recalls`, the AP of each class that has an object."""
    objects = [
        _annotation(image, class_id, box, iscrowd=int(ignored))
        for image, marks in enumerate(truth)
        for class_id, box, ignored in marks
    ]
    detections = [
        _annotation(image, class_id, box, score=score)
        for image, one in enumerate(found)
        for class_id, box, score in zip(one.class_ids.tolist(), one.boxes.tolist(), one.scores.tolist(), strict=True)
    ]
    classes, results = sorted({each["category_id"] for each in objects if not each["iscrowd"]}), []
    with redirect_stdout(io.StringIO()):
        evaluation = COCOeval(_coco(objects, len(truth), classes), _coco(detections, len(truth), classes), "bbox")
        settings = evaluation.params
        settings.iouThrs, settings.maxDets = np.array([0.5]), [len(detections) + 1]
        settings.areaRng, settings.areaRngLbl = [[0, np.inf]], ["all"]
        evaluation.evaluate()
        for points in recalls:
            settings.recThrs = points
            evaluation.accumulate()
            means = evaluation.eval["precision"][0, :, :, 0, 0].mean(0)
            results.append(dict(zip(classes, means.tolist(), strict=True)))
    return results


def ap50_by_class(examples: Sequence[Example], found: Sequence[Prediction]) -> dict[int, float]:
    """An image counts only for the classes that it was confirmed for."""
    truth = []
    for example, one in zip(examples, found, strict=True):
        objects = zip(example.class_ids.tolist(), example.boxes.tolist(), strict=True)
        marks = [(class_id, box, False) for class_id, box in objects if class_id in example.covers]
        for class_id in set(one.class_ids.tolist()):
            unknown = example.ignored.tolist() if class_id in example.covers else [EVERYWHERE]
            marks += [(class_id, box, True) for box in unknown]
        truth.append(marks)
    return precisions(truth, found, COCO_RECALLS)[0]


def _annotation(image: int, class_id: int, corners: Sequence[float], **more: float) -> dict[str, Any]:
    x1, y1, x2, y2 = corners
    size = [x2 - x1, y2 - y1]
    return {"image_id": image, "category_id": class_id, "bbox": [x1, y1, *size], "area": size[0] * size[1], **more}


def _coco(annotations: list[dict[str, Any]], images: int, classes: list[int]) -> COCO:
    coco = COCO()
    coco.dataset = {
        "images": [{"id": number} for number in range(images)],
        "categories": [{"id": class_id} for class_id in classes],
        # Ids start at 1, since pycocotools takes a match with 0 for no match.
        "annotations": [annotation | {"id": number} for number, annotation in enumerate(annotations, 1)],
    }
    coco.createIndex()
    return coco
