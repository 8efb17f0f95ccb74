"""Average precision on a test set."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from iadet.evaluation.records import Labelled
from iadet.learners.protocol import Prediction
from iadet.models.precision import COCO_RECALLS, VOC07_RECALLS, precisions


def average_precision(
    truth: Sequence[Labelled], found: Sequence[Prediction], class_ids: Mapping[str, int]
) -> tuple[float, float]:
    """AP50 over COCO's 101 recalls and over VOC2007's 11, as means of the classes that `truth` holds."""
    marks = [[(class_ids[box.label], box.box, box.difficult or box.iscrowd) for box in image.boxes] for image in truth]
    coco, voc = precisions(marks, found, COCO_RECALLS, VOC07_RECALLS)
    return round(fmean(coco.values()), 4), round(fmean(voc.values()), 4)
