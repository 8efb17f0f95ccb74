import json
import pickle
import random
import shutil

import pytest
from evaluation.squares import Perfect, Silent, Student, write_dataset, write_image
from serving import eventually

from iadet import IadetError, LearnerSettings, simulate
from iadet.evaluation.planning import make_plan
from iadet.evaluation.running import perform
from iadet.evaluation.settings import LARGEST


def test_a_silent_learner_scores_1(dataset):
    report = simulate(dataset, "red", learner=Silent, rate=2)
    assert (report["images"], report["t_unassisted"], report["t_assisted"], report["ratio"]) == (12, 30, 30, 1)
    assert simulate(dataset, "red", learner="none")["lost_clicks"]["no_model"] == 48


def test_a_perfect_learner_scores_the_floor(tmp_path):
    """No model has looked at the first image when it is served, so here it is an empty one."""
    order = list(range(8))
    random.Random(0).shuffle(order)
    dataset = write_dataset(tmp_path / "d", [["red", "blue", "red"] * (number != order[0]) for number in range(8)])
    report = simulate(dataset, learner=Perfect, with_empty=True, look_seconds=0.4)
    assert report["ratio"] == report["floor"] == 8 / 50
    assert (report["accepted_iou"], report["boxes_per_empty_image"], report["positives"]) == (1, 0, 7)


def test_500_proposals_on_an_image_are_all_shown_and_scored(tmp_path):
    dataset = write_dataset(tmp_path / "d", [["red"] * 500] * 3, cells=23)
    report = simulate(dataset, learner=Perfect, images=2, test_on_rest=True, checkpoints=1)
    assert (report["t_assisted"], report["ap50"]) == (1001 + 1, {"A": 1})


def test_the_pool_is_the_first_of_a_seeded_shuffle_that_hold_the_class(dataset, tmp_path, read_steps):
    paths = [f"images/{number:03}.png" for number in range(15)]
    random.Random(4).shuffle(paths)
    wanted = [path for path in paths if path < "images/012"][:7]
    simulate(dataset, "RED", learner=Silent, seeds=[4], images=7, stop=5, out=tmp_path / "out")
    assert [step["path"] for step in read_steps(tmp_path / "out")] == wanted[:5]


def test_difficult_boxes_are_not_drawn(tmp_path):
    dataset = write_dataset(tmp_path / "d", [["red", "red?"], ["red?"], ["red"]])
    assert simulate(dataset, "red", learner=Silent)["t_unassisted"] == 6


def test_no_learner_sees_a_label_early(dataset, test_set, tmp_path):
    """Each label is in the project, and taught, only after the image was predicted and its time was spent."""
    heard, now = [], [0.0]

    class Spy(Student):
        def teach(self, image_id, example):
            heard.append((example.picture.path, now[0]))
            super().teach(image_id, example)

        def learn(self):
            now[0] += 1
            self.version += 1
            return 1

        def predict(self, picture):
            assert picture.path not in [example.picture.path for example in self.examples.values()]
            assert len(list((tmp_path / "scratch").glob("*/project.sqlite"))) == 1
            now[0] += 1
            return Silent.predict(self, picture)

    costs = {"speed": 1, "look_seconds": 1, "refresh_seconds": 1}
    run = make_plan(dataset, learner=Spy, test=test_set, **costs).row("red", ["red"]).runs[0]
    steps = perform(run).steps
    saved_at = [sum(step.interactions for step in steps[: number + 1]) for number in range(11)]
    assert heard == [(dataset / step.path, t) for step, t in zip(steps, saved_at, strict=False)]


@pytest.mark.parametrize(("look", "first_predicted"), [(1.5, 2), (1.501, 3), (3.001, 0)])
def test_a_result_shows_only_when_its_step_has_ended(tmp_path, read_steps, look, first_predicted):
    """An image takes 3 s by hand. The worker looks at the one on screen, then at the next."""
    dataset = write_dataset(tmp_path / "d", [["red"]] * 3)
    report = simulate(dataset, learner=Perfect, look_seconds=look, out=tmp_path / "out")
    predicted = [int(step["image"]) for step in read_steps(tmp_path / "out") if step["predicted"] == "1"]
    assert min(predicted, default=0) == first_predicted
    assert report["lost_clicks"]["waiting"] == 0


def test_more_time_or_a_faster_machine_helps_a_learner(dataset):
    def ratio(**options):
        return simulate(dataset, "red", learner=Student, **{"speed": 5} | options)["ratio"]

    assert ratio(rate=0.2) < ratio() < ratio(longest_pause=1.5)
    assert ratio(speed=60) < ratio()


def test_one_seed_gives_the_same_files_twice_and_leaves_nothing_else(dataset, test_set, tmp_path):
    before = sorted(dataset.rglob("*"))
    for name in "ab":
        simulate(dataset, learner=Student, test=test_set, modes=True, out=tmp_path / name)
    differing = [f.name for f in (tmp_path / "a").iterdir() if f.read_bytes() != (tmp_path / "b" / f.name).read_bytes()]
    assert differing == ["report-timing.json"]
    assert 0 < json.loads((tmp_path / "a" / differing[0]).read_text())[0]["share_outside_learner"] < 1
    assert sorted(dataset.rglob("*")) == before
    assert not list((tmp_path / "scratch").iterdir())


def test_several_seeds_give_a_mean_and_a_spread(dataset):
    report = simulate(dataset, ["red", "blue"], separately=True, learner=Student, images=4, seeds=range(3))
    red, blue = report["rows"]
    times = [run["t_unassisted"] for run in red["runs"]]
    assert red["t_unassisted"] == pytest.approx(sum(times) / 3, abs=1e-4)
    assert red["spread"]["t_unassisted"] > 0 == blue["spread"]["t_unassisted"]
    assert report["ratio"] == pytest.approx((red["ratio"] + blue["ratio"]) / 2, abs=1e-4)


@pytest.mark.parametrize(("keep", "left_edges"), [(False, {1}), (True, {1, 2})])
def test_label_noise_reaches_the_learner_only_if_accepted_boxes_are_kept(dataset, keep, left_edges):
    taught = set()

    class Crooked(Perfect):
        shift = 1

        def teach(self, image_id, example):
            taught.update((example.boxes[:, 0] % 10).tolist())

    report = simulate(dataset, "red", learner=Crooked, keep_accepted=keep)
    assert taught == left_edges
    assert report["accepted_iou"] == pytest.approx(7 / 9, abs=1e-4)
    assert simulate(dataset, "red", learner=Crooked, iou=0.8)["lost_clicks"]["loose"] > 0


def test_hidden_names_never_reach_the_learner(dataset, test_set):
    names = set()

    class Listener(Perfect):
        def set_classes(self, classes):
            names.update(classes.values())
            super().set_classes(classes)

    assert simulate(dataset, "red", learner=Listener, hide_names=True, test=test_set)["ap50"] == {"A": 1}
    assert names == {"class0"}


def test_the_advantage_is_1_without_help_and_above_it_with(dataset):
    assert set(simulate(dataset, "red", learner=Silent)["advantage"]["k_ratio"]) == {1}
    report = simulate(dataset, "red", learner=Perfect)
    curve = report["rows"][0]["advantage"]
    assert (curve["k_ratio"][0], curve["t"][-1]) == (1, report["t_assisted"])
    assert curve["k_ratio"][-1] > 2


def test_the_four_modes(dataset, test_set):
    plain = simulate(dataset, "red", learner=Student, speed=8)
    report = simulate(dataset, "red", learner=Student, speed=8, test=test_set, modes=True, target_ap=0.99)
    curves = report["rows"][0]["runs"][0]["ap"]
    t_a, t_n = report["t_assisted"], report["t_unassisted"]
    assert t_a == plain["t_assisted"]
    assert curves["A"][0]["ap50"] == curves["N"][0]["ap50"] == 0 < report["ap50"]["A"] < report["ap50"]["N"] == 1
    assert [(p["t"] - t_n, p["ap50"]) for p in curves["N"]] == [(p["t"] - t_a, p["ap50"]) for p in curves["M"]]
    assert curves["B"][0] == curves["A"][-1]
    assert curves["N"][-1]["t"] == t_n + 12 * 4 * 10 / 8
    assert report["a_over_n"] == report["ap50"]["A"]
    times = report["time_to_ap"]
    assert times["A"] is None
    assert times["B"] < times["M"] < times["N"]


def test_training_after_annotation_stops_at_the_budget(dataset, test_set):
    report = simulate(dataset, "red", learner=Student, speed=10, test=test_set, modes=True, budget=13)
    assert report["rows"][0]["runs"][0]["ap"]["N"][-1]["t"] == report["t_unassisted"] + 13


def test_two_years_of_a_vocdevkit_are_one_pool_and_its_test_split_is_not_in_it(tmp_path):
    splits = {
        "VOC2007": {"train": ["01"], "val": ["02"], "test": ["03"]},
        "VOC2012": {"train": ["8_1"], "val": ["8_2"]},
    }
    for year, lists in splits.items():
        root = tmp_path / "VOCdevkit" / year
        (root / "ImageSets" / "Main").mkdir(parents=True)
        for split, stems in lists.items():
            (root / "ImageSets" / "Main" / f"{split}.txt").write_text("\n".join(stems))
            for stem in stems:
                write_image(root / "JPEGImages", root / "Annotations", stem, ["red"])
        shutil.copytree(root / "JPEGImages", root / "SegmentationClass")
    write_image(root / "JPEGImages", root / "Annotations", "in_no_list", ["red"])
    report = simulate(tmp_path / "VOCdevkit", "red", learner=Perfect, modes=True)
    assert (report["images"], report["test_images"]) == (4, 1)


def test_a_label_file_may_be_apart_from_its_images(dataset, tmp_path):
    labels = {
        "images": [{"id": 1, "file_name": "000.png", "width": 80, "height": 80}],
        "categories": [{"id": 1, "name": "thing"}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [1, 1, 9, 9]}],
    }
    (tmp_path / "coco.json").write_text(json.dumps(labels))
    assert simulate(tmp_path / "coco.json", image_folder=dataset / "images", learner=Silent)["t_unassisted"] == 3


def test_a_run_survives_pickling(dataset, plugins):
    run = make_plan(dataset, learner=LearnerSettings("student", batch_size=40)).row("red", ["red"]).runs[0]
    assert perform(pickle.loads(pickle.dumps(run))).steps == perform(run).steps


def test_real_time_uses_the_worker_process_and_counts_waiting(dataset, test_set, plugins, monkeypatch):
    def until_learned(clock, _):
        """In place of a sleep, which a busy machine would make too short."""
        wanted, status = ("idle", clock._project.status().images["done"]), clock._project.model_status
        eventually(lambda: ((now := status()).phase, now.examples) == wanted, 600)

    monkeypatch.setattr("iadet.evaluation.clocks.RealClock.spend", until_learned)
    options = {"clock": "real", "rate": 10, "images": 6}
    report = simulate(dataset, "red", learner="student", test=test_set, modes=True, **options)
    lost = report["lost_clicks"]
    assert lost["waiting"] > 0
    assert report["t_assisted"] * 10 == pytest.approx(6 + sum(lost.values()), abs=0.01)
    assert 0 < report["ap50"]["A"] <= report["ap50"]["N"] < report["ap50"]["B"]


@pytest.mark.parametrize("clock", ["virtual", "real"])
def test_a_learner_that_cannot_load_is_an_error_not_a_ratio_of_1(dataset, plugins, tmp_path, clock):
    with pytest.raises(IadetError, match="could not be downloaded"):
        simulate(dataset, "red", learner="absent", clock=clock, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": "green"}, "no class 'green'; its classes are blue, red"),
        ({"rate": 0}, "--rate must be a number above 0"),
        ({"rate": float("nan")}, "--rate must be a number above 0"),
        ({"rate": 1e-320}, "--rate must be from 1e-12 to"),
        ({"look_seconds": 1e308}, "--look-seconds must be from 1e-12 to"),
        ({"speed": float("inf")}, "--speed must be a number above 0"),
        ({"images": -1}, "--images must be a number above 0"),
        ({"iou": 50}, "--iou must be at most 1"),
        ({"seeds": []}, "at least one seed"),
        ({"order": "best"}, "no order 'best'"),
        ({"learner": "best"}, "no learner 'best'"),
        ({"modes": True}, "no test split"),
        ({"test_on_rest": True}, "leave some out of the pool"),
        ({"test_on_rest": True, "learner": "none"}, "needs a model"),
        ({"clock": "real"}, "entry point"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(dataset, tmp_path, options, message):
    with pytest.raises(IadetError, match=message):
        simulate(dataset, out=tmp_path / "out", **{"learner": Silent} | options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("rate", [1 / LARGEST, LARGEST])
def test_the_extreme_rates_give_finite_figures(dataset, rate):
    report = simulate(dataset, "red", learner=Student, rate=rate, images=3, seeds=range(2))
    assert 0 < report["ratio"] <= 1 and json.dumps(report, allow_nan=False)


def test_an_empty_dataset_is_refused(tmp_path):
    (tmp_path / "bare").mkdir()
    for folder in (tmp_path / "bare", tmp_path / "missing", write_dataset(tmp_path / "blank", [[], []])):
        with pytest.raises(IadetError, match=folder.name):
            simulate(folder, learner=Silent)


def test_a_test_image_that_is_in_the_pool_is_refused_under_any_name(dataset, test_set):
    shutil.copy(dataset / "images" / "004.png", test_set / "images" / "001.png")
    with pytest.raises(IadetError, match=r"1 of its test images are also in the pool, such as images/001\.png"):
        simulate(dataset, "red", learner=Silent, test=test_set)
    with pytest.raises(IadetError, match="12 of its test images"):
        simulate(dataset, "red", learner=Silent, test=dataset)


def test_names_stay_text_in_every_file(tmp_path, read_steps):
    name = "=1|<script>$\\x$"
    dataset = write_dataset(tmp_path / "d", [["red"]] * 3)
    for labels in (dataset / "labels").iterdir():
        labels.write_text(labels.read_text().replace("red", name.replace("<", "&lt;")))
    simulate(dataset, learner=Perfect, out=tmp_path / "out", images=2, test_on_rest=True)
    page = (tmp_path / "out" / "report.html").read_text()
    assert "<script" not in page
    assert page.count("<svg") == 3
    assert read_steps(tmp_path / "out")[0]["row"] == f"'{name}"
    assert r"| =1\|\<script\>$\\x$ |" in (tmp_path / "out" / "report.md").read_text()
