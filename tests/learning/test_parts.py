import random

import msgspec
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from iadet.boxes import stack
from iadet.learners.fused.fusion import BLENDS
from iadet.learners.fused.habits import tight_enough
from iadet.learners.fused.head import cell_centres
from iadet.learners.fused.stacker import fit
from iadet.learners.fused.syllabus import Syllabus
from iadet.learners.fused.targets import Targets
from iadet.learners.fused.trials import Verdict, first_trials, pack_trials, unpack_trials
from iadet.learners.fused.views import PIXELS_PER_PATCH, START_PATCHES, View, choose_patches
from iadet.learners.protocol import Example, Picture

CENTRES = cell_centres(6, 8, torch.device("cpu")).numpy()
NONE = stack([])


@given(st.floats(0.1, 7.9), st.floats(0.1, 5.9), st.floats(0.01, 5))
def test_every_object_has_a_cell_that_answers_for_it(x, y, half):
    boxes = stack([(x - half, y - half, x + half, y + half)])
    targets = Targets.of(CENTRES, boxes, np.array([0]), NONE, np.array([True]))
    assert targets.shares.sum() == pytest.approx(1, abs=1e-4)
    assert np.abs(CENTRES[targets.cells] - (x, y)).max() <= max(half, 0.26)


def test_only_what_a_person_ruled_out_is_background():
    box, ignored = stack([(0, 0, 2, 2)]), stack([(4, 0, 8, 6)])
    targets = Targets.of(CENTRES, box, np.array([1]), ignored, np.array([True, False]))
    assert np.array_equal(targets.known[:, 0], CENTRES[:, 0] < 4)
    assert np.array_equal(np.flatnonzero(targets.known[:, 1]), targets.cells)


def test_smaller_objects_get_more_patches():
    chosen = [choose_patches(np.array([side]), START_PATCHES) for side in (0.8, 0.15, 0.05, 20 / 3464)]
    assert chosen == [384, 768, 1536, 24576]


def test_a_coco_class_that_is_often_right_counts_in_full_even_beside_a_better_one():
    sure, hits = np.array([20, 5, 20], np.float32), np.array([11, 5, 0], np.float32)
    verdict = Verdict(NONE, np.zeros(0, int), np.zeros(0), np.zeros((2, len(BLENDS))), sure, hits, objects=16)
    assert fit([{1: verdict}], {1: None}, 3, 0.5)[1].stand_ins.tolist() == [1, 1, 0]


def test_a_mirrored_view_mirrors_the_boxes():
    view = View(Picture("a.png", 100, 50), columns=10, rows=5, mirrored=True)
    assert np.allclose(view.to_grid(stack([(10, 10, 30, 20)])), [(7, 1, 9, 2)])


@pytest.mark.parametrize(
    ("accepted", "redrawn", "enough"),
    [(0, (0.9, 0.8, 0.7), 0.5), (50, (0.9, 0.8, 0.7), 0.5), (10, (0.0, 0.55, 0.7, 0.7), 0.7)],
)
def test_proposals_drawn_again_show_how_tight_a_box_must_be(accepted, redrawn, enough):
    assert tight_enough([Example(None, NONE, NONE, NONE, frozenset(), accepted, redrawn)]) == pytest.approx(enough)


@given(st.integers(0, 10**6), st.integers(0, 550), st.integers(0, 350), st.integers(24, 250))
def test_an_excerpt_shows_its_object_where_its_box_says(tmp_path_factory, seed, x, y, side):
    path, box = tmp_path_factory.getbasetemp() / "excerpt.png", (x, y, x + side, y + side)
    image = Image.new("RGB", (800, 600))
    image.paste("white", box)
    image.save(path, compress_level=0)
    example = Example(Picture(path, 800, 600), stack([box]), np.array([1]), NONE, frozenset({1}))
    view = View.of(example.picture, 1536).excerpt(example.boxes[0], random.Random(seed))
    drawn = view.render().convert("L").point(lambda grey: grey > 127).getbbox()
    assert np.abs(view.showing(example).boxes * PIXELS_PER_PATCH - drawn).max() <= 1


def test_an_object_that_an_excerpt_mostly_cuts_off_is_neither_object_nor_background():
    picture = Picture("a.png", 100, 100)
    boxes = stack([(10, 10, 20, 20), (45, 10, 65, 20), (80, 10, 90, 20)])
    seen = View(picture, 5, 10, right=0.5).showing(Example(picture, boxes, np.array([1, 2, 3]), NONE, frozenset()))
    assert seen.class_ids.tolist() == [1] and np.allclose(seen.ignored, [(4.5, 1, 5, 2)])


def test_weights_of_the_first_format_keep_what_they_knew_of_the_detector():
    def packed(*values):
        array = np.array(values, np.float32)
        return array.dtype.str, array.shape, array.tobytes()

    verdict = {"tightness": packed([0] * 9, [0] * 9), "sure": packed(9, 9), "hits": packed(0, 8), "objects": 8}
    old = msgspec.msgpack.encode({7: {"sure_chances": packed([0, 1]), "verdicts": {1: verdict}}})
    trials = unpack_trials(pack_trials(first_trials(torch.frombuffer(bytearray(old), dtype=torch.uint8))))
    assert fit([trials[7].verdicts], {1: None}, 2, 0.5)[1].stand_ins.tolist() == [0, 1]


def test_drafts_earn_less_training_and_a_withdrawn_image_is_never_new_again():
    syllabus, picture = Syllabus(0), Picture("a.png", 100, 100)
    owed = []
    for covers in (frozenset(), frozenset({1})):
        syllabus.teach(7, Example(picture, stack([(1, 1, 9, 9)]), np.array([1]), NONE, covers))
        syllabus.take_up(7, View(picture, 5, 5))
        owed.append(syllabus.pay_steps(10**6))
    syllabus.teach(7, None)
    assert owed == [40, 200] and syllabus.ever_learned == {7}


def test_an_image_with_objects_is_taken_up_before_later_empty_ones():
    syllabus = Syllabus(0)
    for number, boxes in enumerate([stack([(1, 1, 9, 9)]), *[NONE] * 20]):
        syllabus.teach(
            number, Example(Picture(f"{number}.png", 9, 9), boxes, np.ones(len(boxes)), NONE, frozenset({1}))
        )
    assert syllabus.changes(encoded=[]) == [0]
