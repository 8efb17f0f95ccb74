"""Which of a model's boxes an annotator is shown."""

from collections.abc import Mapping, Sequence

from iadet.boxes import best_overlap, clamp, stack
from iadet.records import Box, ImageRecord, Proposal
from iadet.worker.mailbox import Predicted

SAME_OBJECT_IOU = 0.5


def from_prediction(
    predicted: Sequence[Predicted], names: Mapping[int, str], record: ImageRecord
) -> tuple[list[Proposal], list[Proposal]]:
    """(proposals, weaker candidates) of the classes in `names`. Each can be saved as it is."""
    proposals: list[Proposal] = []
    candidates: list[Proposal] = []
    for found in predicted:
        if found.class_id in names and (box := clamp(found.box, record.width, record.height)):
            (proposals if found.proposed else candidates).append(Proposal(names[found.class_id], box, found.score))
    return proposals, candidates


def undecided(proposals: list[Proposal], decided: Sequence[Box | Proposal]) -> list[Proposal]:
    """Those that a person has not already boxed or rejected."""
    if not proposals or not decided:
        return proposals
    overlap = best_overlap(stack(p.box for p in proposals), stack(d.box for d in decided))
    return [proposal for proposal, most in zip(proposals, overlap, strict=True) if most < SAME_OBJECT_IOU]
