import os

import numpy as np
import pytest
import torch
from PIL import Image

from iadet.files import LONG_AGO
from iadet.images.samples import write_samples
from iadet.learners.fused.coco import CocoDetector
from iadet.learners.fused.encoder import Encoder
from iadet.learners.fused.frozen import Outputs, as_pixels
from iadet.learners.fused.options import Options
from iadet.learners.fused.training import Trainee
from iadet.learners.fused.views import PIXELS_PER_PATCH
from iadet.learners.protocol import Workplace

CPU = torch.device("cpu")


@pytest.fixture
def pixels(tmp_path):
    (name,) = write_samples(tmp_path / "samples", 1, seed=0)
    with Image.open(tmp_path / "samples" / name) as picture:
        return as_pixels(picture.resize((20 * PIXELS_PER_PATCH, 15 * PIXELS_PER_PATCH)), CPU)


def test_the_quickest_precision_gives_nearly_the_exact_features(pixels, tmp_path):
    quick, exact = (Encoder(Options(precision=name), Workplace(tmp_path), CPU) for name in ("auto", "float32"))
    patches = [encoder.encode(pixels)[..., : exact.patch_channels].float() for encoder in (quick, exact)]
    assert torch.cosine_similarity(*patches, dim=2).mean() > 0.95


def test_bfloat16_does_not_round_the_detectors_boxes(pixels, tmp_path):
    detector = CocoDetector(Options(precision="bfloat16"), Workplace(tmp_path), CPU)
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        boxes = detector.network(pixels.permute(2, 0, 1)[None, :, :64, :64] / 255).pred_boxes
    assert (boxes != boxes.bfloat16()).float().mean() > 0.9


def test_kept_features_that_hold_a_nan_are_computed_again(tmp_path):
    Outputs(tmp_path, "network").get("spoiled", lambda: np.array([np.nan]))
    Outputs(tmp_path, "network").get("sound", lambda: np.array([1.0]))
    for path in tmp_path.glob("*/*"):
        os.utime(path, (LONG_AGO, LONG_AGO))
    outputs = Outputs(tmp_path, "network")
    assert [outputs.get(name, lambda: np.array([2.0])).item() for name in ("spoiled", "sound")] == [2, 1]


def test_a_loss_that_is_nan_changes_no_weight():
    trainee = Trainee(lambda: torch.nn.Linear(1, 1), 0.1, CPU, 0)
    for value, steps in ((torch.nan, 0), (1.0, 1)):
        trainee.descend(trainee.network(torch.tensor([value])).sum())
        assert trainee.steps == steps and all(p.isfinite() for net in trainee.both for p in net.parameters())
