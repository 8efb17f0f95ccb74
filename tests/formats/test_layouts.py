"""Which image, split and view a label belongs to, in the layouts that people bring."""

import numpy as np
import pytest
from format_samples import CAT, DOG, YOLO_CAT, YOLO_DOG, coco, held, pictures, splits, voc, write
from PIL import Image

from iadet import Box, IadetError
from iadet.images.decode import load

NAMES = {"classes.txt": "cat\ndog\n"}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("train2017", "annotations/instances_train2017.json"), ("val2017", "annotations/instances_val2017.json")),
        (("cam_1", "labels/cam_1.json"), ("cam_2", "labels/cam_2.json")),
        (("train/images", "train/labels/c.json"), ("valid/images", "valid/labels/c.json")),
    ],
)
def test_a_file_of_bare_names_means_the_folder_that_it_is_in_or_named_for(first, second, open_project, tmp_path):
    project = open_project(f"{first[0]}/1.jpg", f"{first[0]}/2.jpg", f"{second[0]}/1.jpg")
    files = {first[1]: coco({"1.jpg": [CAT]}), second[1]: coco({"1.jpg": [DOG], "2.jpg": [DOG]})}
    assert project.import_labels(write(tmp_path / "images", files)).unmatched == ["2.jpg"]
    assert held(project) == {f"{first[0]}/1.jpg": [CAT], f"{second[0]}/1.jpg": [DOG]}


def test_a_splits_file_never_labels_a_namesake_outside_the_split(open_project, tmp_path):
    whole = open_project("1.jpg", "train/1.jpg", "valid/1.jpg")
    files = {"train/c.json": coco({"1.jpg": [CAT]}), "valid/c.json": coco({"1.jpg": [DOG]})}
    whole.import_labels(write(tmp_path / "images", files))
    assert held(whole) == {"train/1.jpg": [CAT], "valid/1.jpg": [DOG]}
    part = open_project(images=tmp_path / "images/train")
    part.import_labels(tmp_path / "images")
    assert held(part) == {"1.jpg": [CAT]}


def test_a_table_may_name_folders_ids_and_nothing(open_project, tmp_path):
    project = open_project("x/a.jpg", "y/a.jpg", "y/b.jpg")
    table = "folder,file,class_id,x1,y1,x2,y2\nx,a.jpg,0,8,10,32,30\ny,a.jpg,1,48,5,72,45\ny,b.jpg,NA,NA,NA,NA,NA"
    project.import_labels(write(tmp_path / "source", {"t.csv": table}), classes=["cat", "dog"])
    assert held(project) == {"x/a.jpg": [CAT], "y/a.jpg": [DOG], "y/b.jpg": []}


@pytest.mark.parametrize("name", ["0a1b2c3d-my_photo_1.txt", "0a1b2c3d__my%20photo%20%281%29.txt"])
def test_a_name_that_label_studio_rewrote_finds_its_image(name, open_project, tmp_path):
    project = open_project("My photo (1).jpg", "My photo (2).jpg")
    project.import_labels(write(tmp_path / "source", {f"labels/{name}": YOLO_CAT, **NAMES}))
    assert held(project) == {"My photo (1).jpg": [CAT]}


def test_images_may_be_named_like_a_data_sets_other_files(open_project, tmp_path):
    project = open_project("license1.jpg", "test.jpg", "classes.jpg")
    files = {"labels/license1.txt": "", "labels/test.txt": "", "labels/classes.txt": YOLO_DOG}
    project.import_labels(write(tmp_path / "source", files | {"Classes.txt": "cat\ndog"}) / "labels")
    assert held(project) == {"license1.jpg": [], "test.jpg": [], "classes.jpg": [DOG]}


@pytest.mark.parametrize(
    ("files", "split"),
    [
        ({"x/a.txt": YOLO_CAT, "data.yaml": "train: y\nval: x\ntest: x\nnames: [cat]"}, "val"),
        ({"annotations/a.xml": voc(CAT), "ImageSets/Main/val.txt": "a.jpg\n"}, "val"),
        ({"Annotations/a.xml": voc(CAT), "ImageSets/Main/Validation.txt": "a\n"}, "val"),
        ({"train_val.json": coco({"a.jpg": [CAT]})}, None),
    ],
)
def test_a_split_is_read_however_it_is_spelled(files, split, open_project, tmp_path):
    project = open_project("a.jpg")
    project.import_labels(write(tmp_path / "source", files))
    assert (held(project), splits(project)) == ({"a.jpg": [CAT]}, {"a.jpg": split})


@pytest.mark.parametrize("labelled", [slice(1), slice(1, 2), slice(None)])
def test_a_yolo_export_keeps_apart_images_whose_folders_it_drops(labelled, open_project, tmp_path):
    paths = ["a.jpg", "images/a.jpg", "train/a.jpg", "train/images/a.jpg", "valid/a.jpg"]
    project = open_project(*paths)
    for number, path in enumerate(paths[labelled]):
        project.save(path, [Box("cat", (number, 10, 32, 30))])
    project.export("yolo", tmp_path / "set")
    again, copies = open_project(), open_project(images=tmp_path / "set/images")
    again.import_labels(tmp_path / "set")
    assert held(again) == held(project)
    copies.import_labels(tmp_path / "set")
    assert sorted(held(copies).values()) == sorted(held(project).values())


@pytest.mark.parametrize("orientation", range(1, 9))
def test_boxes_of_the_stored_view_turn_with_the_photo(orientation, open_project, tmp_path):
    picture, exif = Image.new("RGB", (80, 50)), Image.Exif()
    picture.paste("white", CAT[1:])
    exif[0x0112] = orientation
    (tmp_path / "images").mkdir()
    picture.save(tmp_path / "images/a.png", exif=exif)
    shown = load(tmp_path / "images/a.png").getbbox()
    for name, files in enumerate([{"a.xml": voc(CAT)}, {"a.txt": YOLO_CAT, **NAMES}]):
        project = open_project()
        project.import_labels(write(tmp_path / str(name), files), boxes_on="stored")
        assert np.allclose(held(project)["a.png"][0][1:], shown)


def test_boxes_of_the_displayed_view_stay(open_project, tmp_path):
    pictures(tmp_path / "images", "a.jpg", size=(50, 80), orientation=6)
    for view, size in (("displayed", (50, 80)), ("stored", (80, 50))):
        project = open_project()
        project.import_labels(write(tmp_path / "source", {"a.xml": voc(CAT, size=size)}), boxes_on=view)
        assert held(project) == {"a.jpg": [CAT]}
    with pytest.raises(IadetError, match="displayed or stored"):
        project.import_labels(tmp_path / "source", boxes_on="raw")


def test_an_image_whose_only_box_is_inside_out_is_not_background(open_project, tmp_path):
    project = open_project("a.jpg", "b.jpg")
    project.import_labels(write(tmp_path / "source", {"a.xml": voc(("cat", 32, 30, 8, 10)), "b.xml": voc(CAT)}))
    assert held(project) == {"b.jpg": [CAT]}
