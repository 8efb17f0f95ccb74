import json
import re
import shutil
import tempfile

import numpy as np
import pytest
from models.model_inputs import boxes_in, labelled, write_squares
from PIL import Image
from pycocotools.coco import COCO
from serving import iadet

from iadet import LearnerSettings, Project
from iadet.errors import InputError, ModelError
from iadet.models.model import Model


@pytest.fixture
def new(tmp_path):
    write_squares(tmp_path / "new" / "day", 6)
    return tmp_path / "new"


def test_the_command_needs_only_the_project_folder_and_reports_bad_images(project, new, tmp_path):
    alone, out = shutil.copytree(project.layout.root, tmp_path / "alone"), tmp_path / "found.json"
    shutil.rmtree(project.layout.images)
    (new / "broken.jpg").write_text("no picture")
    done = iadet("predict", new, "--model", alone, "--out", out, "--min-score", 0.01)
    assert (done.returncode, done.stderr) == (0, "Left out broken.jpg: not an image, or damaged\n")
    assert boxes_in(out)[:2] == [("day/0.png", "red", [10, 5, 30, 30]), ("day/0.png", "blue", [10, 50, 30, 30])]
    assert [a["score"] for a in COCO(out).anns.values()] == [0.9, 0.225] * 6
    assert not list(tmp_path.glob(".*"))


def test_no_features_are_kept(project, new, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    before, held = set(project.layout.root.rglob("*")), []

    def count(*_):
        held.append(len(list(scratch.glob("*/features/*"))))

    project.model(threads=1).predict_files(new, tmp_path / "found.json", progress=count)
    assert max(held) <= 1
    assert not list(scratch.iterdir())
    assert set(project.layout.root.rglob("*")) == before


def interrupted(model, images, out, **options):
    def stop(stage, done, total):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model.predict_files(images, out, progress=stop, **options)
    assert not out.exists()


def test_an_interrupted_run_resumes_and_redoes_a_changed_image(project, new, tmp_path):
    model, out = project.model(), tmp_path / "found.json"
    interrupted(model, new, out)
    with (tmp_path / ".found.json.journal").open("ab") as journal:
        journal.write(b'[["day/4.p')
    Image.new("RGB", (50, 50)).save(new / "day" / "1.png")
    assert model.predict_files(new, out).resumed == 3
    model.predict_files(new, tmp_path / "whole.json")
    assert out.read_bytes() == (tmp_path / "whole.json").read_bytes()


def test_other_settings_do_not_resume(project, new, tmp_path):
    interrupted(project.model(), new, out := tmp_path / "found.json")
    report = project.model().predict_files(new, out, min_score=0)
    assert (report.resumed, report.boxes) == (0, 12)


@pytest.mark.parametrize(
    ("format", "name"),
    [("coco", "a.json"), (None, "a.csv"), (None, "a.xml"), ("voc", "a"), ("yolo", "a"), ("labelme", "a.zip")],
)
def test_each_format_comes_back_as_proposals(project, new, tmp_path, format, name):
    project.model().predict_files(new, tmp_path / name, format=format)
    with Project(new) as other:
        other.import_labels(tmp_path / name, as_proposals=True)
        (proposal,) = other.image("day/1.png").proposals
    assert (proposal.label, proposal.box) == ("red", pytest.approx((30, 5, 60, 35), abs=0.01))


def test_files_are_named_from_their_common_folder_and_drawn(project, new, tmp_path):
    write_squares(new / "night", 1)
    out, pictures = tmp_path / "found.json", new / "drawn"
    project.model().predict_files([new / "day" / "1.png", new / "night"], out, pictures=pictures)
    assert [name for name, *_ in boxes_in(out)] == ["day/1.png", "night/0.png"]
    with Image.open(pictures / "day" / "1.jpg") as drawn:
        assert drawn.getpixel((45, 34))[1] > 150 > drawn.getpixel((45, 25))[1]
    assert project.model().predict_files(new, out, pictures=pictures).images == 7


def test_only_earlier_predictions_are_replaced(project, new, tmp_path):
    project.export("coco", labels := tmp_path / "labels.json")
    project.export("voc", voc := tmp_path / "voc")
    before = labels.read_bytes()
    for out, options, cause in [
        (labels, {}, "--overwrite"),
        (voc, {"format": "voc"}, "--overwrite"),
        (new / "day" / "0.png", {"overwrite": True}, "is an image"),
        (project.layout.store, {"overwrite": True}, "project's own"),
        (tmp_path / "a.json", {"pictures": new / "day"}, "folder of their own"),
    ]:
        with pytest.raises(InputError, match=cause):
            project.model().predict_files(new, out, **options)
    assert labels.read_bytes() == before


def test_a_path_an_image_and_an_array_give_the_same(project, new):
    model, path = project.model(), new / "day" / "1.png"
    with Image.open(path) as image:
        turned = image.transpose(Image.Transpose.ROTATE_90)
        turned.getexif()[0x0112] = 6
        found = [
            list(model.predict(each)) for each in (path, str(path), image, turned, np.asarray(image.convert("RGBA")))
        ]
    assert found == [found[0]] * 5
    assert [(one.label, one.box) for one in found[0]] == [("red", (30, 5, 60, 35))]
    converted = model.predict(path, min_score=0).to_supervision()
    assert converted["class_name"].tolist() == [model.classes[i] for i in converted.class_id] == ["red", "blue"]
    assert len(model.predict(np.zeros((9, 9), np.uint8)).to_supervision()) == 0
    with pytest.raises(InputError, match=r"float64 of shape \(3, 9, 9\)"):
        model.predict(np.zeros((3, 9, 9)))


def test_missing_or_lagging_weights_are_trained_first(tmp_path):
    with labelled(tmp_path / "taught", 4, lefts=[10]) as project:
        project.remember_learner(LearnerSettings("rote"))
        assert len(project.model().predict(project.layout.images / "0.png")) == 1
        assert project.model().remark is None
        (path, boxes), *_ = write_squares(project.layout.images / "more", 1, lefts=[70]).items()
        project.folder.scan()
        project.save(f"more/{path}", boxes)
        assert len(project.model().predict(project.layout.images / "more" / path)) == 1


def test_bad_models_say_what_to_do(project, new, tmp_path):
    with pytest.raises(InputError, match="not a project"):
        Model(new)
    with Project(new) as empty, pytest.raises(InputError, match=r"no labels.*iadet annotate"):
        empty.model()
    with pytest.raises(ModelError, match="no ONNX form"):
        project.export_model(tmp_path / "model.onnx")
    (weights := project.layout.weights("rote")).write_text(json.dumps({})[:1])
    with pytest.raises(ModelError, match=f"{re.escape(str(weights))}: damaged.*iadet train"):
        project.model().predict_files(new, tmp_path / "found.json")
    assert not list(tmp_path.glob("*found*"))
