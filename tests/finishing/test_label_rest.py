import json
from contextlib import closing

import pytest
from finishing_inputs import SPOTTER, Spotter
from PIL import Image

from iadet import Box, IadetError, LearnerSettings, Proposal
from iadet.worker import jobs
from iadet.worker.job_files import JobFiles, Request
from iadet.worker.loop import Worker


def exported(project, tmp_path, **options):
    project.export("coco", tmp_path / "out.json", **options)
    coco = json.loads((tmp_path / "out.json").read_text())
    names = {category["id"]: category["name"] for category in coco["categories"]}
    return {
        image["file_name"]: sorted(
            (names[a["category_id"]], *a["bbox"][:2]) for a in coco["annotations"] if a["image_id"] == image["id"]
        )
        for image in coco["images"]
    }


def brief(boxes):
    return sorted((box.label, *box.box[:2]) for box in boxes)


def interrupt_after(count):
    def progress(stage, done, total):
        if stage == "Labelling" and done == count:
            raise KeyboardInterrupt

    return progress


def test_the_boxes_are_the_models_and_come_least_sure_first(begun, truth):
    page = begun.label_rest(SPOTTER)
    assert (page.labelled, page.unlabelled, page.total) == (40, 0, 30)
    assert [image.path for image in page.images] == [path for path in sorted(truth)[20:] if truth[path]]
    assert all(brief(image.boxes) == brief(truth[image.path]) for image in page.images)
    assert {box.origin for image in page.images for box in image.boxes} == {"model"}
    assert begun.model_boxes(offset=28).images == page.images[28:]


@pytest.mark.parametrize("turns_owed", [5, 10**6])
def test_the_worker_learns_first_but_does_not_wait_for_labelling_to_end(begun, turns_owed):
    class Eager(Spotter):
        rehearse = leave_project = print
        turns = 0

        def backlog(self):
            return 0

        def learn(self):
            self.turns += 1
            return int(self.turns <= turns_owed)

    files, request = JobFiles(begun.layout.cache), Request("rest", 1)
    with files.asking(request), closing(Worker(begun.layout, Eager(SPOTTER, None))) as worker:
        for _ in range(jobs.TURNS_TO_SETTLE + 100):
            worker.step()
        reports = list(files.take_reports(request))
    waited = min(turns_owed, jobs.TURNS_TO_SETTLE)
    assert [(report.stage, report.done) for report in reports[:waited]] == [
        (jobs.CATCHING_UP, n) for n in range(waited)
    ]
    assert all(report.answer for report in reports[waited:-1]) and len(reports[waited:-1]) == 40 and reports[-1].is_last


def test_they_are_exported_only_on_request_and_never_as_background(begun, truth, tmp_path):
    before = exported(begun, tmp_path)
    begun.label_rest(SPOTTER)
    assert exported(begun, tmp_path) == exported(begun, tmp_path, unfinished=True) == before
    assert exported(begun, tmp_path, model_boxes=True) == before | {p: brief(b) for p, b in truth.items() if b}


def test_they_teach_nothing(begun):
    begun.label_rest(SPOTTER)
    worker = Worker(begun.layout, Spotter(SPOTTER, None))
    worker.follow_labels()
    worker.close()
    assert sorted(e.picture.path.name for e in worker.learner.examples.values()) == [f"{n:02}.png" for n in range(20)]


def test_a_persons_boxes_rejections_and_skips_stand(begun, truth, tmp_path):
    first, second, third = truth["23.png"]
    own = Box("other", first.box)
    begun.save("23.png", [own], done=False, rejected=[Proposal(second.label, second.box, 0.5)])
    begun.label_rest(SPOTTER)
    begun.skip("25.png")
    assert brief(begun.image("23.png").boxes) == brief([own])
    labels = exported(begun, tmp_path, model_boxes=True)
    assert labels["23.png"] == brief([own, third])
    assert "25.png" not in labels


def test_undo_takes_back_every_run_but_not_what_a_person_accepted(begun, truth, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        begun.label_rest(SPOTTER, interrupt_after(9))
    view = begun.image(begun.model_boxes().images[0].id)
    saved = begun.save(view.id, [Box(proposal.label, proposal.box) for proposal in view.proposals])
    assert {box.origin for box in saved.boxes} == {"accepted"}
    assert begun.label_rest(SPOTTER).total == 29
    assert begun.undo_label_rest() == 39
    assert exported(begun, tmp_path, model_boxes=True) == {p: brief(truth[p]) for p in [*sorted(truth)[:20], view.path]}
    assert not begun.image("59.png").proposals
    with pytest.raises(IadetError, match="nothing to undo"):
        begun.undo_label_rest()


def test_an_interrupted_run_goes_on_and_new_labels_renew_it(begun, truth):
    def labelled_by_a_run():
        stages = []
        begun.label_rest(SPOTTER, lambda stage, *_: stages.append(stage))
        return stages.count("Labelling")

    with pytest.raises(KeyboardInterrupt):
        begun.label_rest(SPOTTER, interrupt_after(15))
    assert (begun.model_boxes().labelled, begun.model_boxes().unlabelled) == (15, 25)
    assert [labelled_by_a_run(), labelled_by_a_run()] == [25, 0]
    begun.save("20.png", truth["20.png"])
    assert labelled_by_a_run() == 39


def test_they_follow_merged_and_deleted_classes(begun, truth, tmp_path):
    begun.label_rest(SPOTTER)
    begun.merge_class("blue", "red")
    as_red = brief(Box("red", box.box) for box in truth["59.png"])
    assert exported(begun, tmp_path, model_boxes=True)["59.png"] == brief(begun.image("59.png").proposals) == as_red
    begun.delete_class("red")
    assert "59.png" not in exported(begun, tmp_path, model_boxes=True)


def test_a_replaced_picture_loses_them_and_a_broken_one_is_counted(begun, tmp_path):
    (begun.layout.images / "58.png").write_bytes(b"\x89PNG\r\n\x1a\nbroken")
    assert begun.label_rest(SPOTTER).unlabelled == 1
    Image.new("RGB", (120, 80)).save(begun.layout.images / "59.png")
    assert "59.png" not in exported(begun, tmp_path, model_boxes=True)
    assert not begun.image("59.png").proposals


def test_it_refuses_without_labels_a_model_or_images(project, truth):
    with pytest.raises(IadetError, match="nothing to learn from"):
        project.label_rest(SPOTTER)
    for path, boxes in truth.items():
        project.save(path, boxes)
    with pytest.raises(IadetError, match="has no model"):
        project.label_rest(LearnerSettings("none"))
    with pytest.raises(IadetError, match="no image is left"):
        project.label_rest(SPOTTER)


def test_a_box_below_a_learners_own_threshold_is_left_out(begun, monkeypatch):
    monkeypatch.setattr("finishing_inputs.Spotter.threshold", 0.8, raising=False)
    page = begun.label_rest(SPOTTER)
    assert 0 < page.total < 30 and min(box.score for image in page.images for box in image.boxes) >= 0.8
