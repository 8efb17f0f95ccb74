"""The ranked orders, on the real encoder and through the real worker step."""

import shutil

import numpy as np
import pytest
from choosing_inputs import BALL, Blind, ground, label, rest, truth, working, write_pool
from PIL import Image, ImageDraw, ImageFont

from iadet.learners.protocol import LearnerSettings, Prediction
from iadet.selection import RANKED


@pytest.fixture(scope="module")
def sketched(tmp_path_factory):
    """A pool of 10 pictures with a ball and 38 without, and a project in which all are sketched."""
    scratch = tmp_path_factory.mktemp("pool")
    folder = write_pool(scratch / "images", 10, 38)
    with working(folder, scratch / "project", "likely") as (project, worker):
        project.next_image()
        rest(worker)
        assert project.order().scored == 48
    return folder, scratch / "project"


@pytest.fixture
def pool(sketched, tmp_path):
    return sketched[0], shutil.copytree(sketched[1], tmp_path / "project")


def test_likely_finds_the_objects_first_and_keeps_a_uniform_sample(pool):
    with working(*pool, "likely") as (project, worker):
        shuffled = project.store.images.first_open("shuffle_key", 48, [])
        project.save("ball0.png", [BALL])
        views = label(project, worker)
        chosen_by = [project.history(view.id)[0].chosen_by for view in views]
    assert len({view.id for view in views}) == len(views) == 47
    assert sum(bool(truth(view.path)) for view in views[:18]) == 9
    assert "Looks like the images that hold objects" in {view.reason for view in views}
    assert chosen_by[:32].count("sample") in (3, 4, 5)
    for place, view in enumerate(views):  # no image ahead of a sample in the shuffle was passed over
        if chosen_by[place] == "sample":
            assert set(shuffled[: shuffled.index(view.id)]) & {later.id for later in views[place:]} == set()


@pytest.mark.parametrize("box", [None, BALL.box])
def test_more_like_this_leads_until_the_order_is_set_again(pool, box):
    with working(*pool, "file") as (project, worker):
        project.save("ball0.png", [BALL])
        project.next_image()
        assert not project.more_like("ball0.png", box).ready
        rest(worker)
        following = [project.image(image_id) for image_id in project.next_image().upcoming]
        assert all(truth(view.path) and view.reason.endswith("ball0.png") for view in following)
        assert project.set_order("likely").like_image is None


def test_likely_empty_images_are_listed_under_any_order_once_there_is_evidence(pool):
    with working(*pool, "file") as (project, worker):
        assert project.likely_empty() == []
        rest(worker)
        assert project.likely_empty() == []
        for path in [f"ball{index}.png" for index in range(5)] + [f"none{index}.png" for index in range(10, 16)]:
            project.save(path, truth(path))
        rest(worker)
        listed = project.likely_empty(100)
        assert len(listed) >= 15
        assert not any(truth(image.path) for image in listed)


def test_a_restart_sketches_only_what_a_crash_cut_off(pool):
    (file,) = (pool[1] / "cache").glob("sketches-*")
    file.write_bytes(file.read_bytes()[:-100])
    for _ in range(2):
        before = file.stat().st_size
        with working(*pool, "informative") as (project, worker):
            project.next_image()
            rest(worker)
            assert project.order().scored == 48
    assert file.stat().st_size == before == 4 + 48 * (16 + 2 * 384)


def test_the_random_order_costs_no_sketch(tmp_path):
    with working(write_pool(tmp_path / "images", 1, 5), tmp_path / "project", "random") as (project, worker):
        label(project, worker)
        assert not list(project.layout.cache.glob("sketches-*"))


@pytest.mark.parametrize("order", RANKED)
@pytest.mark.parametrize("with_worker", [True, False])
def test_identical_and_broken_images_with_no_object_are_each_served_once(tmp_path, order, with_worker):
    (folder := tmp_path / "images").mkdir()
    for index in range(9):
        ground(0).save(folder / f"none{index}.png")
    (folder / "broken.png").write_bytes(b"no picture")
    with working(folder, tmp_path / "project", order) as (project, worker):
        views = label(project, worker if with_worker else None)
    assert sorted(view.path for view in views) == [f"none{index}.png" for index in range(9)]


def test_informative_leaves_near_copies_for_last(tmp_path):
    (folder := tmp_path / "images").mkdir()
    for index in range(20):
        ground(0).point(lambda level, index=index: level + index // 4).save(folder / f"ball-copy{index}.png")
    for index, shape in enumerate(["ellipse", "rectangle"]):
        picture = Image.new("RGB", (160, 120), "white")
        getattr(ImageDraw.Draw(picture), shape)(BALL.box, "red")
        picture.save(folder / f"ball-other{index}.png")
    with working(folder, tmp_path / "project", "informative") as (project, worker):
        project.save("ball-copy0.png", [BALL])
        project.likely_empty()
        rest(worker)
        assert {view.path for view in label(project, worker, 2)} == {"ball-other0.png", "ball-other1.png"}


def test_a_coco_name_finds_the_first_object_with_no_label(tmp_path):
    folder = write_pool(tmp_path / "images", 0, 3)
    picture = Image.new("RGB", (640, 480), "skyblue")
    pen = ImageDraw.Draw(picture)
    pen.rectangle((312, 300, 328, 480), "grey")
    pen.regular_polygon((320, 200, 150), 8, fill="#c01010", outline="white", width=8)
    pen.text((320, 200), "STOP", "white", ImageFont.load_default(95), "mm", stroke_width=2)
    picture.save(folder / "sign.png")
    with working(folder, tmp_path / "project", "likely", name="Stop signs") as (project, worker):
        project.likely_empty()
        rest(worker)
        view = project.next_image()
    assert (view.path, view.reason) == ("sign.png", "The model sees an object in it")


def test_a_learner_that_has_found_objects_looks_closely_at_the_best_only(pool):
    class Knowing(Blind):
        def __init__(self):
            self.seen = set()

        def predict(self, picture):
            self.seen.add(picture.path.name)
            count = len(truth(picture.path.name))
            return Prediction(np.ones((count, 4)), np.ones(count, int), np.full(count, 0.9), np.ones(count, bool))

    with working(*pool, "likely", learner := Knowing()) as (project, worker):
        project.save("ball0.png", [BALL])
        queued = {image_id for view in label(project, worker, 10) for image_id in (view.id, *view.upcoming)}
        assert len(queued) < len(learner.seen) < 40


def test_an_encoder_that_cannot_be_loaded_is_reported_and_the_order_goes_on(tmp_path):
    folder, settings = write_pool(tmp_path / "images", 1, 5), LearnerSettings(options={"encoder": str(tmp_path)})
    with working(folder, tmp_path / "project", "informative", settings=settings) as (project, worker):
        assert len(label(project, worker)) == 6
        assert "cannot be loaded" in project.order().problem
