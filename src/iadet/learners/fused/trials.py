"""What was predicted for an image before the model trained on it, beside what the person then said."""

from dataclasses import dataclass, field

import msgspec
import numpy as np
import torch
from torch import Tensor

from iadet.boxes import RIGHT_IOU, Flags, Floats, Ints, claim, iou, mostly_inside, paired_iou
from iadet.learners.fused.evidence import ALONE, DETECTED, WEIGHTS
from iadet.learners.fused.fusion import BLENDS, Candidates
from iadet.learners.protocol import Example

MOST_CANDIDATES = 400
"""Of one image: an even sample, so that a crowded project's trials stay small."""


@dataclass
class Verdict:
    """How one class's candidates did on one image."""

    evidence: Floats
    sources: Ints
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
    """Best first. Lengths are shares of the picture's sides."""

    boxes: Floats
    class_ids: Ints
    sources: Ints
    evidence: Floats
    versions: Floats
    sure: Floats
    """The detector's sure rows, zero but for each box's own class."""
    detector_ran: bool
    verdicts: dict[int, Verdict] = field(default_factory=dict)

    @classmethod
    def of(cls, found: Candidates, class_ids: Ints, detections: Floats) -> "Trial":
        order = found.chances.argsort(descending=True)[: int(found.chances.count_nonzero())]
        order = order[:: 1 + len(order) // MOST_CANDIDATES]
        boxes, labels, sources, evidence, versions = (
            values[order].cpu().numpy()
            for values in (found.boxes, found.labels, found.sources, found.evidence, found.versions)
        )
        sure = detections[detections[:, 4:].max(1) > 0.5]
        sure[:, 4:] *= sure[:, 4:] > 0.5
        return cls(boxes, class_ids[labels], sources, evidence, versions, sure, bool(detections.any()))

    def judge(self, example: Example | None) -> None:
        """Judge the classes that `example` covers."""
        if example is None:
            self.verdicts = {}
            return
        size = np.array([example.picture.width, example.picture.height] * 2, np.float32)
        self.verdicts = {
            class_id: self._verdict(
                self.class_ids == class_id, example.boxes[example.class_ids == class_id] / size, example.ignored / size
            )
            for class_id in example.covers
        }

    def _verdict(self, rows: Flags, truth: Floats, ignored: Floats) -> Verdict:
        boxes, sure_boxes, sure_chances = self.boxes[rows], self.sure[:, :4], self.sure[:, 4:]
        owners = claim(iou(boxes, truth))
        overlaps = np.zeros(len(owners), np.float32)
        overlaps[owners >= 0] = paired_iou(boxes[owners >= 0], truth[owners[owners >= 0]])
        counted = (owners >= 0) | ~mostly_inside(boxes, ignored)
        hit = iou(sure_boxes, truth).max(1, initial=0) >= RIGHT_IOU
        return Verdict(
            self.evidence[rows][counted],
            self.sources[rows][counted],
            overlaps[counted],
            _tightness(self.versions[rows], self.sources[rows], truth),
            sure_chances[hit | ~mostly_inside(sure_boxes, ignored)].sum(0),
            sure_chances[hit].sum(0),
            len(truth) * self.detector_ran,
        )


def _tightness(versions: Floats, sources: Ints, truth: Floats) -> Floats:
    blended = np.einsum("bv,nvc->bnc", BLENDS.numpy(), versions)
    owners = claim(np.max([iou(boxes, truth) for boxes in blended], 0))
    groups = [(owners >= 0) & (sources == source) for source in (ALONE, DETECTED)]
    sums = [[paired_iou(boxes[group], truth[owners[group]]).sum() for boxes in blended] for group in groups]
    return np.array(sums, np.float32)


def pack_trials(trials: dict[int, Trial]) -> Tensor:
    packed = msgspec.msgpack.encode(trials, enc_hook=lambda array: (array.dtype.str, array.shape, array.tobytes()))
    return torch.frombuffer(bytearray(packed), dtype=torch.uint8)


def unpack_trials(packed: Tensor) -> dict[int, Trial]:
    return msgspec.msgpack.decode(packed.numpy().tobytes(), type=dict[int, Trial], dec_hook=_array)


def first_trials(packed: Tensor) -> dict[int, Trial]:
    """From the first format of the weights. Its evidence was another, but what it counted of the detector holds."""

    def none(*shape: int) -> Floats:
        return np.zeros((0, *shape), np.float32)

    ids, facts, trials = np.zeros(0, np.int64), none(len(WEIGHTS)), {}
    for image_id, old in msgspec.msgpack.decode(packed.numpy().tobytes()).items():
        verdicts = {
            class_id: Verdict(
                facts, ids, none(), _array(0, v["tightness"]), _array(0, v["sure"]), _array(0, v["hits"]), v["objects"]
            )
            for class_id, v in old["verdicts"].items()
        }
        sure = none(4 + _array(0, old["sure_chances"]).shape[1])
        trials[image_id] = Trial(none(4), ids, ids, facts, none(6, 4), sure, False, verdicts)
    return trials


def _array(_: object, packed: tuple[str, list[int], bytes]) -> np.ndarray:
    return np.frombuffer(packed[2], packed[0]).reshape(packed[1])
