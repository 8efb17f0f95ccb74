"""What was predicted for an image before the model trained on it, beside what the person then said."""

import functools
from dataclasses import dataclass, field

import msgspec
import numpy as np
import torch
from torch import Tensor

from iadet.boxes import Flags, Floats, Ints, area, intersection, iou, paired_iou
from iadet.learners.fused.candidates import BLENDS, Candidates
from iadet.learners.protocol import Example

RIGHT_IOU = 0.5


@dataclass
class Verdict:
    """How one class's candidates did on one image."""

    evidence: Floats
    overlaps: Floats
    """Each candidate's IoU with the object that it took, or 0."""
    tightness: Floats
    """(2, BLENDS): the summed IoU with their objects of the head's own candidates, and of the detector's."""
    sure: Floats
    """For each COCO class, how many sure boxes the detector had."""
    hits: Floats
    """And how many of those were objects of this class."""
    objects: int
    """How many objects the detector had the chance to find."""


@dataclass
class Trial:
    candidates: dict[int, Candidates]
    sure_boxes: Floats
    sure_chances: Floats
    """(N, COCO classes), zero but for each box's own class."""
    detector_ran: bool
    verdicts: dict[int, Verdict] = field(default_factory=dict)

    def judge(self, example: Example, rank: Floats) -> None:
        """Judge the classes that `example` covers. `rank` weighs evidence, to say which of two boxes comes first."""
        self.verdicts = {
            class_id: self._verdict(found, example.boxes[example.class_ids == class_id], example.ignored, rank)
            for class_id, found in self.candidates.items()
            if class_id in example.covers
        }

    def _verdict(self, found: Candidates, truth: Floats, ignored: Floats, rank: Floats) -> Verdict:
        order = np.argsort(-(found.evidence @ rank))
        owners = _claim(iou(found.boxes, truth), order)
        overlaps = np.zeros(len(owners), np.float32)
        overlaps[owners >= 0] = paired_iou(found.boxes[owners >= 0], truth[owners[owners >= 0]])
        counted = (owners >= 0) | ~_within(found.boxes, ignored)
        hit = iou(self.sure_boxes, truth).max(1, initial=0) >= RIGHT_IOU
        return Verdict(
            found.evidence[counted],
            overlaps[counted],
            _tightness(found, truth, order),
            self.sure_chances[hit | ~_within(self.sure_boxes, ignored)].sum(0),
            self.sure_chances[hit].sum(0),
            len(truth) * self.detector_ran,
        )


def _claim(overlap: Floats, order: Ints) -> Ints:
    """The object that each candidate takes, in `order`, or -1. It uses up `overlap`."""
    owners = np.full(len(order), -1)
    for index in order:
        if overlap[index].max(initial=0) >= RIGHT_IOU:
            owners[index] = overlap[index].argmax()
            overlap[:, owners[index]] = 0
    return owners


def _tightness(found: Candidates, truth: Floats, order: Ints) -> Floats:
    blended = np.einsum("bv,nvc->bnc", BLENDS, found.versions)
    owners = _claim(functools.reduce(np.maximum, (iou(boxes, truth) for boxes in blended)), order)
    groups = [(owners >= 0) & (found.detected == detected) for detected in (False, True)]
    sums = [[paired_iou(boxes[group], truth[owners[group]]).sum() for boxes in blended] for group in groups]
    return np.array(sums, np.float32)


def pack_trials(trials: dict[int, Trial]) -> Tensor:
    packed = msgspec.msgpack.encode(trials, enc_hook=lambda array: (array.dtype.str, array.shape, array.tobytes()))
    return torch.frombuffer(bytearray(packed), dtype=torch.uint8)


def unpack_trials(packed: Tensor) -> dict[int, Trial]:
    return msgspec.msgpack.decode(
        packed.numpy().tobytes(),
        type=dict[int, Trial],
        dec_hook=lambda _, array: np.frombuffer(array[2], array[0]).reshape(array[1]),
    )


def _within(boxes: Floats, regions: Floats) -> Flags:
    inside: Flags = intersection(boxes, regions).max(1, initial=0) > 0.5 * area(boxes)
    return inside
