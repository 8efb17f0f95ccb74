"""Average precision on a test set, by pycocotools."""

import io
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from iadet.evaluation.records import Labelled
from iadet.learners.protocol import Prediction


def average_precision(
    truth: Sequence[Labelled], found: Sequence[Prediction], class_ids: Mapping[str, int]
) -> tuple[float, float]:
    """AP at IoU 0.5 over COCO's 101 recalls and over VOC2007's 11, as means of the classes that `truth` holds.

    Difficult boxes and crowds count neither way, and every predicted box counts, however many an image has.
    """
    objects = [
        _annotation(number, class_ids[box.label], box.box, iscrowd=int(box.difficult or box.iscrowd))
        for number, image in enumerate(truth)
        for box in image.boxes
    ]
    detections = [
        _annotation(number, class_id, box, score=score)
        for number, one in enumerate(found)
        for class_id, box, score in zip(one.class_ids.tolist(), one.boxes.tolist(), one.scores.tolist(), strict=True)
    ]
    with redirect_stdout(io.StringIO()):
        evaluation = COCOeval(_coco(objects, len(truth), class_ids), _coco(detections, len(truth), class_ids), "bbox")
        settings = evaluation.params
        settings.iouThrs, settings.maxDets = np.array([0.5]), [len(detections) + 1]
        settings.areaRng, settings.areaRngLbl = [[0, np.inf]], ["all"]
        evaluation.evaluate()
        return _mean_precision(evaluation, settings.recThrs), _mean_precision(evaluation, np.arange(11) / 10)


def _annotation(image: int, class_id: int, corners: Sequence[float], **more: float) -> dict[str, Any]:
    x1, y1, x2, y2 = corners
    size = [x2 - x1, y2 - y1]
    return {"image_id": image, "category_id": class_id, "bbox": [x1, y1, *size], "area": size[0] * size[1], **more}


def _coco(annotations: list[dict[str, Any]], images: int, class_ids: Mapping[str, int]) -> COCO:
    coco = COCO()
    coco.dataset = {
        "images": [{"id": number} for number in range(images)],
        "categories": [{"id": class_id} for class_id in class_ids.values()],
        # Ids start at 1, since pycocotools takes a match with 0 for no match.
        "annotations": [annotation | {"id": number} for number, annotation in enumerate(annotations, 1)],
    }
    coco.createIndex()
    return coco


def _mean_precision(evaluation: COCOeval, recalls: Sequence[float] | np.ndarray[Any, Any]) -> float:
    evaluation.params.recThrs = recalls
    evaluation.accumulate()
    precision = evaluation.eval["precision"]
    return round(float(precision[precision >= 0].mean()), 4)
