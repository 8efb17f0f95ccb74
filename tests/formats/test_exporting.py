"""What an export holds, and what it may write over."""

import csv
import json
from collections import Counter

import pytest
import yaml
from format_samples import CAT, DOG, OUT, class_ids, coco, held, pictures, splits, tree, write
from PIL import Image

from iadet import Box, IadetError
from iadet.formats import output
from iadet.store.class_changes import ClassChanges


def label_all(project):
    for path in splits(project):
        project.save(path, [Box("cat", CAT[1:])])
    return project


def exported(project, out, **options):
    report = project.export("coco", out, **options)
    content = json.loads(out.read_text())
    return report.unfinished, [image["file_name"] for image in content["images"]], len(content["annotations"])


def test_only_what_a_person_confirmed_is_exported_unless_told(open_project, tmp_path):
    project, out = open_project("done.jpg", "draft.jpg", "empty.jpg", "model.jpg", "unseen.jpg"), tmp_path / "c.json"
    project.save("done.jpg", [Box("cat", CAT[1:])])
    project.save("draft.jpg", [Box("cat", CAT[1:])], done=False)
    project.save("empty.jpg", [])
    project.save("model.jpg", [Box("cat", CAT[1:], "model")])
    assert project.image("model.jpg").boxes[0].origin == "accepted"
    assert exported(project, out) == (2, ["done.jpg", "empty.jpg", "model.jpg"], 2)
    assert exported(project, out, unfinished=True) == (1, ["done.jpg", "draft.jpg", "empty.jpg", "model.jpg"], 3)


@pytest.mark.parametrize("format", [*OUT, "counts"])
def test_a_project_with_no_labels_exports(format, open_project, tmp_path):
    assert open_project("a.jpg").export(format, tmp_path / "new/out").boxes == 0
    assert (tmp_path / "new/out").exists()


def test_a_file_is_replaced_only_if_ours_or_told_and_never_an_image(open_project, tmp_path):
    project, out = label_all(open_project("a.jpg")), tmp_path / "c.json"
    project.export("coco", out)
    project.export("coco", out)
    out.write_text("my notes")
    with pytest.raises(IadetError, match=r"changed since .*--overwrite"):
        project.export("coco", out)
    assert out.read_text() == "my notes"
    assert exported(project, out, overwrite=True)[1] == ["a.jpg"]
    for precious in (tmp_path / "images/a.jpg", project.layout.store):
        before = precious.read_bytes()
        with pytest.raises(IadetError):
            project.export("coco", precious, overwrite=True)
        assert precious.read_bytes() == before


@pytest.mark.parametrize("foreign", [{}, {"labels/train.cache": b"a trainer's"}])
def test_a_repeated_export_drops_its_stale_files_and_keeps_others(foreign, open_project, tmp_path):
    project, out = label_all(open_project("a.jpg", "b.jpg", "c.jpg")), tmp_path / "set"
    project.export("yolo", out)
    write(out, foreign)
    (tmp_path / "images/b.jpg").unlink()
    assert "missing or cannot be read: 1" in str(project.export("yolo", out))
    names = sorted(name.rpartition("/")[2] for name in tree(out).keys() - foreign.keys())
    assert names == [".iadet-export", "a.jpg", "a.txt", "c.jpg", "c.txt", "data.yaml"]
    assert foreign.items() <= tree(out).items()
    assert not list(tmp_path.glob(".*"))


def test_a_folder_export_that_is_refused_or_fails_changes_nothing(open_project, tmp_path, monkeypatch):
    project, out = label_all(open_project("a.jpg")), write(tmp_path / "set", {"data.yaml": "mine"})
    with pytest.raises(IadetError, match=r"data.yaml: .*--overwrite"):
        project.export("yolo", out)
    assert (tree(out), splits(project)) == ({"data.yaml": b"mine"}, {"a.jpg": None})
    project.export("yolo", out, overwrite=True)
    before = tree(out)

    def full_disk(source, target):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(output, "write_upright_copy", full_disk)
    project.save("a.jpg", [])
    with pytest.raises(IadetError, match="No space left"):
        project.export("yolo", out)
    assert (tree(out), list(tmp_path.glob(".*"))) == (before, [])


def test_copies_never_replace_or_join_the_users_images(open_project, tmp_path):
    project = label_all(open_project("day/a.jpg"))
    other = pictures(tmp_path / "other", "images/train/day/a.jpg")
    for out in (other, tmp_path, tmp_path / "images", tmp_path / "images/day"):
        before = tree(out / "images")
        with pytest.raises(IadetError, match=r"is an image|among the images"):
            project.export("yolo", out, overwrite=True)
        assert tree(out / "images") == before


def test_exports_among_the_images_neither_add_nor_hide_any(open_project, tmp_path):
    project, images = label_all(open_project("day/a.jpg")), tmp_path / "images"
    for _ in range(2):
        project.export("yolo", images / "set")
        project.export("voc", images / "day")
        project.export("labelme", images)
    assert (project.folder.scan().usable, held(project)) == (1, {"day/a.jpg": [CAT]})
    assert json.loads((images / "day/a.json").read_text())["imagePath"] == "a.jpg"


def test_labelme_files_lead_to_their_images(open_project, tmp_path):
    label_all(open_project("day/a.jpg")).export("labelme", tmp_path / "out")
    content = json.loads((tmp_path / "out/day/a.json").read_text())
    assert (tmp_path / "out/day" / content["imagePath"]).samefile(tmp_path / "images/day/a.jpg")
    assert content["imageData"] is None


def test_a_yolo_export_is_ready_for_a_trainer(open_project, tmp_path):
    pictures(tmp_path / "images", "turned.jpg", size=(50, 80), orientation=6)
    Image.new("I;16", (80, 50), 3000).save(tmp_path / "images/deep.tif")
    project, out = label_all(open_project("images/a.jpg", "images/a.png", "x/images/y/a.jpg")), tmp_path / "set"
    project.export("yolo", out)
    settings = yaml.safe_load((out / "data.yaml").read_text())
    assert settings.items() >= {"train": "images/train", "val": "images/val", "nc": 1, "names": {0: "cat"}}.items()
    assert "path" not in settings
    copies = [path for split in ("train", "val") for path in (out / settings[split]).rglob("*.*")]
    # Trainers find a label by swapping the last `images` of the path.
    labels = {"/labels/".join(path.with_suffix(".txt").as_posix().rsplit("/images/", 1)) for path in copies}
    assert len(labels) == len(copies) == 5
    assert {(out / label).read_text() for label in labels} == {"0 0.25 0.4 0.3 0.4\n"}
    for path in copies:
        with Image.open(path) as copy:
            assert (copy.size, copy.getexif().get(0x0112, 1), copy.mode in ("RGB", "L")) == ((80, 50), 1, True)
        assert (path.is_symlink(), path.stat().st_nlink) == (False, 1)


def test_a_split_is_seeded_stored_and_can_follow_folders(open_project, tmp_path):
    names = [f"site{site}/{number}.jpg" for site in range(5) for number in range(4)]
    project, twin, out = label_all(open_project(*names)), label_all(open_project()), tmp_path / "set"
    assert project.export("yolo", out, split=(70, 20, 10)).splits == {"train": 14, "val": 4, "test": 2}
    twin.export("coco", tmp_path / "twin.json", split=(70, 20, 10))
    first = splits(project)
    assert splits(twin) == first
    pictures(tmp_path / "images", *(f"site9/{number}.jpg" for number in range(4)))
    project.folder.scan()
    label_all(project).export("yolo", out)
    assert first.items() < splits(project).items()
    project.export("yolo", out, resplit=True, group_by_folder=True)
    by_folder = Counter(split for _, split in {(path[:5], split) for path, split in splits(project).items()})
    assert by_folder == {"train": 5, "val": 1}


def test_deleting_a_class_shifts_no_other_id(open_project, tmp_path):
    project = open_project("a.jpg")
    ids = {"cat": 3, "dog": 900017}
    project.import_labels(write(tmp_path / "source", {"c.json": coco({"a.jpg": [DOG]}, ids)}))
    ClassChanges(project.store.db).retire(project.store.classes.ids()["cat"], None)
    for format, expected in (("coco", (900017, 0)), ("yolo", (2, 1))):
        project.export(format, tmp_path / OUT[format])
        again = open_project()
        again.import_labels(tmp_path / OUT[format])
        assert class_ids(again) == {"dog": expected}


@pytest.mark.parametrize("format", ["voc", "cvat"])
def test_a_name_that_xml_cannot_hold_is_refused(format, open_project, tmp_path):
    project = open_project("a.jpg")
    project.add_classes("a\uffff")
    with pytest.raises(IadetError, match="XML cannot"):
        project.export(format, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_counts_list_every_image_and_formulas_stay_text(open_project, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = "2024:05:06 07:08:09"
    Image.new("RGB", (80, 50)).save(pictures(tmp_path / "images", "@site/a.jpg") / "b.jpg", exif=exif)
    project = open_project()
    project.add_classes("total")
    project.save("@site/a.jpg", [Box("=1+1", CAT[1:]), Box("=1+1", DOG[1:])])
    project.export("counts", tmp_path / "counts.csv")
    assert rows(tmp_path / "counts.csv") == [
        ["filename", "folder", "captured_at", "state", "split", "total", "total (class)", "'=1+1"],
        ["'@site/a.jpg", "'@site", "", "done", "", "2", "0", "2"],
        ["b.jpg", "", "2024-05-06T07:08:09", "unseen", "", "0", "0", "0"],
    ]
    project.export("csv", tmp_path / "boxes.csv")
    assert rows(tmp_path / "boxes.csv")[1][:4] == ["'@site/a.jpg", "80", "50", "'=1+1"]


def test_another_projects_export_is_not_replaced_unless_told(open_project, tmp_path):
    label_all(open_project("a.jpg")).export("voc", out := tmp_path / "set")
    other, before = label_all(open_project("b.jpg", images=tmp_path / "other")), tree(out)
    with pytest.raises(IadetError, match=r"another project.*--overwrite"):
        other.export("voc", out)
    assert tree(out) == before
    other.export("voc", out, overwrite=True)
    assert [path.name for path in (out / "Annotations").iterdir()] == ["b.xml"]


def test_an_export_among_a_users_label_files_hides_none_from_an_import(open_project, tmp_path):
    images = write(tmp_path / "images", {"labels/c.json": coco({"a.jpg": [DOG]})})
    label_all(open_project("a.jpg")).export("voc", images / "labels")
    again = open_project()
    again.import_labels(images)
    assert held(again) == {"a.jpg": [DOG]}


def test_boxes_of_an_image_that_shrank_are_exported_inside_it(open_project, tmp_path):
    project = open_project("a.jpg")
    project.save("a.jpg", [Box("cat", CAT[1:]), Box("dog", DOG[1:])])
    pictures(tmp_path / "images", "a.jpg", size=(40, 25))
    out = tmp_path / "c.json"
    assert exported(project, out) == (1, [], 0)
    project.export("coco", out, unfinished=True)
    assert [item["bbox"] for item in json.loads(out.read_text())["annotations"]] == [[8, 10, 24, 15]]
