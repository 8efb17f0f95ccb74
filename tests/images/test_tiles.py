import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from images.image_samples import PALE, RED, STORED_AS, decoded, difference, exif_with, scene
from PIL import Image

from iadet.errors import InputError, NotFoundError
from iadet.images import tiles
from iadet.images.decode import load
from iadet.images.samples import SAMPLE_CLASSES, write_samples
from iadet.images.tiles import TILE_SIZE, crop, tile


@pytest.fixture(params=["jpg", "png"])
def photo(tmp_path, request):
    """1601 x 961 as displayed, red from (320, 160) to (640, 480)."""
    large = np.asarray(Image.fromarray(scene()).resize((1601, 961), Image.Resampling.NEAREST))
    Image.fromarray(STORED_AS[6](large)).save(path := tmp_path / f"a.{request.param}", exif=exif_with(6))
    return path


@pytest.mark.parametrize("level", [0, 1, 2])
def test_the_tiles_of_a_level_make_up_the_picture(photo, level):
    expected = load(photo).reduce(2**level)
    joined = Image.new("RGB", expected.size)
    area = 0
    for column in range(math.ceil(expected.width / TILE_SIZE)):
        for row in range(math.ceil(expected.height / TILE_SIZE)):
            part = decoded(tile(photo, level, column, row))
            joined.paste(part, (column * TILE_SIZE, row * TILE_SIZE))
            area += part.width * part.height
    assert area == expected.width * expected.height
    assert difference(joined, expected) < 1
    assert decoded(tile(photo, 11, 0, 0)).size == (1, 1)


@pytest.mark.parametrize("place", [(0, 4, 0), (0, 0, 2), (0, -1, 0), (-1, 0, 0), (12, 0, 0), (10**12, 0, 0)])
def test_there_is_no_tile_outside_the_picture(photo, place):
    with pytest.raises(NotFoundError):
        tile(photo, *place)


def test_many_threads_share_one_decoding_until_the_file_changes(photo, monkeypatch):
    loads = []
    monkeypatch.setattr(tiles, "load", lambda path: loads.append(path) or load(path))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: tile(photo, n % 2, n // 4, 0), range(8)))
    assert len(loads) == 1
    Image.new("RGB", (20, 20), RED).save(photo)
    assert decoded(tile(photo, 0, 0, 0)).size == (20, 20)


def test_crops(photo):
    assert decoded(crop(photo, None, 100)).size == (100, 60)
    assert decoded(crop(photo, (1590.5, 950, 1700, 1000), 100)).size == (10, 11)
    for side in (20, 200):
        assert difference(decoded(crop(photo, (330, 170, 630, 470), side)), np.full((side, side, 3), RED)) < 3
        assert difference(decoded(crop(photo, (700, 170, 1000, 470), side)), np.full((side, side, 3), PALE)) < 3
    for corners, side in (((2000, 0, 2100, 9), 50), ((0, 0, math.nan, 9), 50), (None, 0)):
        with pytest.raises(InputError):
            crop(photo, corners, side)


def test_samples_are_repeatable_and_their_boxes_hold_their_fruit(tmp_path):
    truth = write_samples(tmp_path / "a", count=4)
    assert truth == write_samples(tmp_path / "b", count=4) != write_samples(tmp_path / "c", count=4, seed=1)
    for name, boxes in truth.items():
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
        assert {box.label for box in boxes} == set(SAMPLE_CLASSES)
        for box in boxes:
            red, _, blue = np.asarray(load(tmp_path / "a" / name).crop(box.box), int).T
            assert np.mean(red > blue + 40) > 0.5
