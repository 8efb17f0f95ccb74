"""What was predicted for an image before the model trained on it, beside what the person then said."""

from dataclasses import dataclass, field

import msgspec
import numpy as np
import torch
from torch import Tensor

from iadet.boxes import Flags, Floats, area, intersection, iou
from iadet.learners.fused.candidates import Candidates
from iadet.learners.protocol import Example

RIGHT_IOU = 0.5
HEAD_SHARES = (0.0, 0.25, 0.5, 0.75, 1.0)


@dataclass
class Verdict:
    """How one class's candidates did on one image."""

    evidence: Floats
    right: Flags
    tightness: Floats
    """For each of HEAD_SHARES, the summed IoU of the right candidates."""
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
        boxes = found.boxes(0.25)
        overlap, owner = iou(boxes, truth), np.full(len(boxes), -1)
        for index in np.argsort(-(found.evidence @ rank)):
            if overlap[index].max(initial=0) >= RIGHT_IOU:
                owner[index] = overlap[index].argmax()
                overlap[:, owner[index]] = 0
        right = owner >= 0
        tightness = [iou(found.boxes(share)[right], truth[owner[right]]).trace() for share in HEAD_SHARES]
        counted = right | ~_within(boxes, ignored)
        hit = iou(self.sure_boxes, truth).max(1, initial=0) >= RIGHT_IOU
        return Verdict(
            found.evidence[counted],
            right[counted],
            np.array(tightness, np.float32),
            self.sure_chances[hit | ~_within(self.sure_boxes, ignored)].sum(0),
            self.sure_chances[hit].sum(0),
            len(truth) * self.detector_ran,
        )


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
