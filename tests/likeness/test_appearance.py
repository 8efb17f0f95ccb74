import numpy as np
import pytest
import torch

from iadet.learners.fused.appearance import FEATURES, appearance_of


def appearance(rows, columns, spread):
    chance = torch.Generator().manual_seed(0)
    patches = 3 + spread * torch.randn(rows, columns, 768, generator=chance)
    cells = 1 + spread * torch.randn(2 * rows, 2 * columns, 128, generator=chance)
    return appearance_of(patches.half(), cells.half())


def test_the_usual_largest_view_is_stored_in_under_two_megabytes():
    stored = appearance(32, 48, 1).astype(np.float16)
    assert stored.shape == (64, 96, 2, FEATURES) and stored.nbytes < 2e6


def test_the_scale_of_the_networks_outputs_does_not_matter():
    weak, strong = (np.square(appearance(6, 8, spread)).sum(3).mean((0, 1)) for spread in (0.5, 20))
    assert weak == pytest.approx(strong, rel=0.01)


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (1, 9), (6, 8)])
def test_a_blank_picture_has_no_features(rows, columns):
    assert not appearance(rows, columns, 0).any()
