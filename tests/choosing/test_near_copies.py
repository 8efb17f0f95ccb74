from collections import Counter
from itertools import groupby

import pytest
from choosing_inputs import ground

from iadet.formats.labels import LabelledImage
from iadet.layout import Layout
from iadet.project import near_copies, splits

SHARES = {"train": 0.8, "val": 0.2}


@pytest.fixture
def layout(tmp_path):
    (tmp_path / "project").mkdir()
    return Layout(tmp_path, tmp_path / "project")


def frames(layout, scenes):
    """An image for each of `scenes`. Those of one scene differ a little in framing, size and light."""
    images = []
    for number, scene in enumerate(scenes):
        shift = number % 3
        picture = ground(scene).crop((shift, shift, 158 + shift, 118)).point(lambda level, s=shift: level * (1 - s / 9))
        picture.reduce(1 + number % 2).save(layout.images / f"{number}.jpg")
        images.append(LabelledImage(number, f"{number}.jpg", 1, 1, []))
    return images


@pytest.mark.parametrize("block", [near_copies.BLOCK, 16])
def test_near_copies_stay_on_one_side_whatever_their_names(layout, monkeypatch, block):
    monkeypatch.setattr(near_copies, "BLOCK", block)
    scenes = list(range(20)) * 3
    assigned = splits.assign(frames(layout, scenes), SHARES, 0, False, layout)
    assert Counter(split for _, split in {(scenes[i], split) for i, split in assigned.items()}) == {
        "train": 16,
        "val": 4,
    }


def test_a_new_frame_joins_its_scene_and_a_replaced_file_is_read_again(layout):
    for scene, expected in ((1, "val"), (0, "train")):
        images = frames(layout, [0, 1, 2, 3, scene])
        for image in images[:4]:
            image.split = "val" if image.id == 1 else "train"
        assert splits.assign(images, SHARES, 0, False, layout) == {4: expected}


def test_a_set_of_one_scene_is_cut_into_stretches(layout):
    assigned = splits.assign(frames(layout, [0] * 30), SHARES, 0, False, layout)
    assert [len(list(run)) for split, run in groupby(map(assigned.get, range(30))) if split == "val"] == [6]


def test_flat_broken_and_missing_files_are_copies_of_nothing(layout):
    for name in ("a.png", "b.png"):
        ground(0).point(lambda _: 90).save(layout.images / name)
    (layout.images / "c.png").write_text("no picture")
    assert len(set(near_copies.scenes(layout, ["a.png", "b.png", "c.png", "d.png"]))) == 4
