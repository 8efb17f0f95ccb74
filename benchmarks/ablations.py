"""What each part of the default learner is worth: t_A / t_N on the virtual clock, with that part taken out."""

import argparse
import logging
from contextlib import ExitStack
from unittest.mock import patch

import torch

from iadet import simulate

FUSED = "iadet.learners.fused"


def unrefined(_, planes, boxes, size, passes):
    return boxes[:, None].expand(-1, 1 + passes, -1), torch.full((len(boxes),), 0.6)


WITHOUT = {
    "nothing": {},
    "detector": {"coco.CocoDetector.rows": lambda detector, _: detector.nothing()},
    "refiner": {"refiner.Refiner.refine": unrefined, "syllabus.Syllabus.object_batches": lambda *_: []},
    "excerpts": {"syllabus.Syllabus.new_excerpt": lambda *_: None},
    "resolution": {"habits.choose_patches": lambda _, now: now},
    "calibration": {"stacker._weights": lambda *given: given[-1]},
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--class", dest="name", required=True)
    parser.add_argument("--without", nargs="+", choices=WITHOUT, default=list(WITHOUT))
    parser.add_argument("--images", type=int, default=50)
    parser.add_argument("--longest-pause", type=float, default=3)

    logging.basicConfig(format="%(message)s")
    logging.getLogger("iadet").setLevel(logging.INFO)
    options = vars(parser.parse_args())
    dataset, name, parts = options.pop("dataset"), options.pop("name"), options.pop("without")
    for part in parts:
        with ExitStack() as patches:
            for target, replacement in WITHOUT[part].items():
                patches.enter_context(patch(f"{FUSED}.{target}", replacement))
            report = simulate(dataset, name, first_look=10, **options)
        figures = (f"{report[key]:.3f}" for key in ("ratio", "ratio_last_half", "accepted_iou"))
        print(f"| {part} |", " | ".join(figures), "|", flush=True)
