"""Label files as other tools and people write them."""

import zipfile

import pytest
from format_samples import CAT, DOG, YOLO_CAT, YOLO_DOG, class_ids, coco, held, pictures, splits, voc, write

NAMES = {"classes.txt": "cat\ndog\n"}
HEAD = "filename,class,xmin,ymin,xmax,ymax\n"


def labelme(*shapes, path="a.jpg"):
    listed = [{"label": label, "shape_type": kind, "points": points} for label, kind, points in shapes]
    return {"shapes": listed, "imagePath": path, "imageData": None, "imageWidth": 80, "imageHeight": 50}


def cvat(shapes):
    return f'<annotations><image id="0" name="a.jpg" width="80" height="50">{shapes}</image></annotations>'


def region(key, **value):
    return {"id": key, "original_width": 80, "original_height": 50, "value": value}


CAT_REGION = region("c", x=10, y=20, width=30, height=40, rectanglelabels=["cat"])
DOG_REGION = region("d", x=60, y=10, width=30, height=80, rectanglelabels=["dog"])
CAT_AND_DOG = {
    "coco, text ids": {"c.json": coco({"a.jpg": [CAT, DOG]}, {"cat": "c", "dog": "7"})},
    "coco, windows path": {"c.json": coco({"C:\\Users\\me\\Old\\A.JPG": [CAT, DOG]})},
    "coco, image since converted": {"c.json": coco({"a.png": [CAT, DOG]})},
    "coco, label studio's upload": {"c.json": coco({"images/8f3a1b2c-a.jpg": [CAT, DOG]})},
    "coco, beside captions": {
        "instances_val.json": coco({"a.jpg": [CAT, DOG]}),
        "person_keypoints_val.json": coco({"a.jpg": [CAT]}),
        "captions_val.json": {"images": [], "annotations": []},
    },
    "voc, stale name and size": {"a.xml": voc(CAT, DOG, filename="b.jpg", size=(0, 0))},
    "voc, wrong size": {"a.xml": voc(CAT, DOG, size=(640, 480))},
    "voc, named only inside": {"0001.xml": voc(CAT, DOG, filename="a.jpg")},
    "voc, parts": {"a.XML": voc(CAT, DOG, inside="<part><name>ear</name><bndbox><xmin>1</xmin></bndbox></part>")},
    "voc, mark and blank line": {"a.xml": '\ufeff\r\n<?xml version="1.0"?>' + voc(CAT, DOG), "._a.xml": b"\0\5"},
    "voc, declared encoding": {
        "a.xml": ('<?xml version="1.0" encoding="GB2312"?>' + voc(CAT, DOG, filename="照片.jpg")).encode("gb2312")
    },
    "yolo, windows": {"a.txt": "\ufeff" + f"{YOLO_CAT}\n{YOLO_DOG}".replace("\n", " \r\n"), **NAMES},
    "yolo, decimal commas": {"a.txt": (YOLO_CAT + YOLO_DOG).replace(".", ","), **NAMES},
    "yolo, commas": {"a.txt": (YOLO_CAT + YOLO_DOG).replace(" ", ","), **NAMES},
    "yolo, polygon": {"a.txt": "0.0 .25 .4 .3 4e-1\n1 0.75 0.1 0.9 0.5 0.75 0.9 0.6 0.5", **NAMES},
    "yolo, keypoints": {
        "a.txt": (YOLO_CAT + YOLO_DOG).replace("\n", " 0.1 0.1 2 0 0 0\n"),
        "data.yaml": "kpt_shape: [2, 3]\nnames:\n  1: dog\n  0: cat",
    },
    "yolo, darknet": {
        "data/obj/a.txt": YOLO_CAT + YOLO_DOG,
        "cfg/obj.names": "cat\ndog",
        "train.txt": "data/obj/a.jpg",
        "README.txt": "Hello",
        "to do.txt": "label the rest",
    },
    "labelme": {
        "a.json": labelme(
            ("cat", "rectangle", [[32, 10], [8, 30]]),
            ("dog", "polygon", [[60, 5], [72, 25], [60, 45], [48, 25]]),
            ("dog", "point", [[1, 1]]),
            path="..\\old\\b.jpg",
        )
    },
    "cvat": {
        "annotations.xml": cvat(
            '<mask label="cat" rle="0, 480" left="8" top="10" width="24" height="20"/><tag label="day"/>'
            '<ellipse label="dog" cx="60" cy="25" rx="20" ry="12" rotation="90"/><points label="dog" points="1,1"/>'
        )
    },
    "label studio": {
        "p.json": [
            {
                "data": {"image": "/data/upload/3/0a1b2c3d-a.jpg"},
                "annotations": [
                    {"result": [], "updated_at": "2024-01-01"},
                    {
                        "updated_at": "2024-02-01",
                        "result": [
                            CAT_REGION | {"score": 0.9},
                            region("d", x=90, y=10, width=50, height=48, rotation=90),
                            region("d", labels=["dog"]),
                        ],
                    },
                ],
                "predictions": [4],
            },
            {"data": {"image": "/data/local-files/?d=b.jpg"}, "annotations": [{"was_cancelled": True}]},
        ]
    },
    "label studio, minimal": {
        "p.json": [{"image": "s3://x/a.jpg", "annotation_id": 1, "label": [CAT_REGION["value"], DOG_REGION["value"]]}]
    },
    "csv, european": {
        "t.csv": "\ufeffsep=;\r\nMy boxes;;\r\n;;\r\nX Max;Y Max;X Min (px);Y Min;Label;File Name\r\n"
        "32,0;30;8;10;cat;D:\\x\\a.jpg\r\n;;;;;\r\n72;45,00;48;5; dog ;D:\\x\\a.jpg\r\n"
    },
    "csv, sizes": {"t.tsv": "image\tlabel\tx\ty\twidth\theight\na.jpg\tcat\t8\t10\t24\t20\na.jpg\tdog\t48\t5\t24\t40"},
    "csv, centres": {"t.csv": "file,class,cx,cy,w,h\na.jpg,cat,20,20,24,20\na.jpg,dog,60,25,24,40"},
    "csv, shares": {"t.csv": "ImageID,LabelName,XMin,XMax,YMin,YMax\na,cat,.1,.4,.2,.6\na,dog,.6,.9,.1,.9"},
    "csv, no headings": {"t.csv": "a.jpg,8,10,32,30,cat\na.jpg,48,5,72,45,dog\n"},
    "csv, percent": {"t.csv": "file,class,x (%),y (%),w (%),h (%)\na.jpg,cat,10,20,30,40\na.jpg,dog,60,10,30,80"},
    "csv, ids beside names": {"t.csv": "image,class,name,x1,y1,x2,y2\na.jpg,0,cat,8,10,32,30\na.jpg,1,dog,48,5,72,45"},
    "csv, name is the image": {"t.csv": "Name,Class,x1,y1,x2,y2\na.jpg,cat,8,10,32,30\na.jpg,dog,48,5,72,45"},
    "coco, a second file beside instances": {
        "instances_train.json": coco({"gone.jpg": []}),
        "more.json": coco({"a.jpg": [CAT, DOG]}),
    },
    "yolo, beside a trainer's runs": {
        "labels/a.txt": YOLO_CAT + YOLO_DOG,
        "runs/detect/val/predictions.json": [{"image_id": "a", "category_id": 1, "bbox": [1, 1, 2, 2], "score": 0.4}],
        "runs/detect/predict/labels/b.txt": YOLO_CAT,
        **NAMES,
    },
    "labelme, an object in two parts": {
        "a.json": {
            "shapes": [
                {"label": "cat", "group_id": 1, "shape_type": "polygon", "points": [[8, 10], [12, 10], [8, 20]]},
                {"label": "dog", "group_id": 1, "shape_type": "rectangle", "points": [[48, 5], [72, 45]]},
                {"label": "cat", "group_id": 1, "shape_type": "polygon", "points": [[32, 30], [30, 20], [20, 30]]},
            ]
        }
    },
    "csv, two spellings of a name": {"t.csv": HEAD + "a.jpg,cat,8,10,32,30\n.\\A.JPG,dog,48,5,72,45\n"},
}


@pytest.mark.parametrize("kind", CAT_AND_DOG)
def test_every_spelling_gives_the_same_boxes(kind, open_project, tmp_path):
    project = open_project("a.jpg", "b.jpg")
    project.import_labels(write(tmp_path / "source", CAT_AND_DOG[kind]))
    assert held(project) == {"a.jpg": [CAT, DOG]}


@pytest.mark.parametrize("kind", ["coco, text ids", "voc, parts", "yolo, darknet", "cvat"])
def test_a_zip_is_read_as_its_folder(kind, open_project, tmp_path):
    project, folder = open_project("a.jpg"), write(tmp_path / "source", CAT_AND_DOG[kind])
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        for path in folder.rglob("*"):
            archive.write(path, path.relative_to(tmp_path))
        archive.writestr("__MACOSX/source/._a.xml", b"\0\5")
    project.import_labels(tmp_path / "set.zip")
    assert held(project) == {"a.jpg": [CAT, DOG]}


def test_names_that_yaml_would_convert_stay_text(open_project, tmp_path):
    project = open_project("a.jpg")
    write(tmp_path / "source", {"data.yaml": "names: [no, 010, 1e3, null]", "labels/a.txt": YOLO_DOG})
    project.import_labels(tmp_path / "source/labels")
    assert class_ids(project) == {"no": (1, 0), "010": (2, 1), "1e3": (3, 2), "null": (4, 3)}


def test_yolo_without_names_takes_them_from_the_caller_or_uses_numbers(open_project, tmp_path):
    source = write(tmp_path / "source", {"a.txt": YOLO_DOG})
    named, bare = open_project("a.jpg"), open_project()
    named.import_labels(source, classes=["cat", "dog"])
    assert held(named) == {"a.jpg": [DOG]}
    assert "named by its number" in str(bare.import_labels(source))
    assert class_ids(bare) == {"1": (2, 1)}


@pytest.mark.parametrize("source", ["", "data.yaml"])
def test_roboflow_yolo_keeps_its_splits_and_namesakes_apart(source, open_project, tmp_path):
    project = open_project("train/images/a.jpg", "valid/images/a.jpg", "test/images/b.jpg", "test/images/c.jpg")
    files = {
        "data.yaml": "train: ../train/images\nval: ../valid/images\ntest: ../test/images\nnames: ['cat', 'dog']",
        "README.roboflow.txt": "Exported on Monday",
        "train/labels/a.txt": YOLO_CAT,
        "valid/labels/a.txt": YOLO_DOG,
        "test/labels/b.txt": "",
    }
    assert project.import_labels(write(tmp_path / "images", files) / source).empty == 1
    assert held(project) == {"train/images/a.jpg": [CAT], "valid/images/a.jpg": [DOG], "test/images/b.jpg": []}
    assert [splits(project)[path] for path in sorted(held(project))] == ["test", "train", "val"]


def test_roboflow_coco_keeps_its_splits_and_drops_its_group(open_project, tmp_path):
    project = open_project("train/a.jpg", "valid/a.jpg")
    for folder, box in (("train", CAT), ("valid", DOG)):
        content = coco({"a.jpg": [box]}, {"pets": 0, "cat": 1, "dog": 2}, first_image=0)
        for category in content["categories"]:
            category["supercategory"] = "pets" if category["id"] else "none"
        write(tmp_path / "images" / folder, {"_annotations.coco.json": content})
    project.import_labels(tmp_path / "images")
    assert held(project) == {"train/a.jpg": [CAT], "valid/a.jpg": [DOG]}
    assert splits(project) == {"train/a.jpg": "train", "valid/a.jpg": "val"}
    assert class_ids(project) == {"cat": (1, 0), "dog": (2, 1)}


def test_darknet_lists_give_the_split(open_project, tmp_path):
    project = open_project("obj/a.jpg", "obj/b.jpg")
    files = {"obj/a.txt": YOLO_CAT, "obj/b.txt": YOLO_DOG, "obj.names": "cat\ndog\n"}
    files |= {"train.txt": "data/obj/a.jpg\n", "test.txt": "data\\obj\\b.jpg\r\n"}
    files["obj.data"] = "classes = 2\ntrain = data/train.txt\nvalid = data/test.txt\nnames = data/obj.names\n"
    project.import_labels(write(tmp_path / "images", files) / "obj.data")
    assert splits(project) == {"obj/a.jpg": "train", "obj/b.jpg": "val"}


def test_a_vocdevkit_of_two_years_keeps_its_image_sets(open_project, tmp_path):
    paths = ["VOC2007/JPEGImages/1.jpg", "VOC2007/JPEGImages/2.jpg", "VOC2012/JPEGImages/1.jpg"]
    project = open_project(*paths, "VOC2007/SegmentationClass/1.png")
    files = {
        "VOC2007/Annotations/1.xml": voc(CAT, filename="1.jpg"),
        "VOC2007/Annotations/2.xml": voc(filename="2.jpg"),
        "VOC2007/ImageSets/Main/train.txt": "1\n",
        "VOC2007/ImageSets/Main/test.txt": "2\n",
        "VOC2007/ImageSets/Main/cat_train.txt": "1  1\n2 -1\n",
        "VOC2012/Annotations/1.xml": voc(DOG, filename="1.jpg"),
        "VOC2012/ImageSets/Main/val.txt": "1\r\n",
    }
    project.import_labels(write(tmp_path / "images", files))
    assert held(project) == dict(zip(paths, [[CAT], [], [DOG]], strict=True))
    assert [splits(project)[path] for path in paths] == ["train", "test", "val"]


def test_labels_of_another_folder_never_land_on_a_namesake(open_project, tmp_path):
    listed = coco({"day/a.jpg": [CAT], "night/a.jpg": [DOG], "night/b.jpg": [DOG]})
    source = write(tmp_path, {"c.json": listed}) / "c.json"
    whole = open_project("day/a.jpg", "day/b.jpg", "night/c.jpg")
    assert sorted(whole.import_labels(source).unmatched) == ["night/a.jpg", "night/b.jpg"]
    assert held(whole) == {"day/a.jpg": [CAT]}
    part = open_project(images=tmp_path / "images/day")
    part.import_labels(source)
    assert held(part) == {"a.jpg": [CAT]}


def test_a_name_matches_in_either_unicode_form(open_project, tmp_path):
    project = open_project("写真/cafe\u0301.jpg")
    project.import_labels(write(tmp_path / "source", {"c.json": coco({"写真/caf\u00e9.jpg": [CAT]})}))
    assert list(held(project).values()) == [[CAT]]


def test_a_path_out_of_the_folder_reaches_nothing(open_project, tmp_path):
    project, secret = open_project("a.jpg"), pictures(tmp_path / "private", "b.jpg") / "b.jpg"
    listed = coco({"a.jpg": [CAT], "../private/b.jpg": [DOG], str(secret): [DOG]})
    assert len(project.import_labels(write(tmp_path / "source", {"c.json": listed})).unmatched) == 2
    assert list(splits(project)) == ["a.jpg"]


def test_boxes_without_area_are_counted_and_others_cut_to_the_image(open_project, tmp_path):
    project = open_project("a.jpg")
    boxes = [("cat", 5, 5, 5, 9), ("cat", 9, 9, 5, 20), ("cat", 90, 5, 99, 9), ("dog", -10, 5, 99, 45)]
    report = project.import_labels(write(tmp_path / "source", {"c.json": coco({"a.jpg": boxes})}))
    assert held(project) == {"a.jpg": [("dog", 0, 5, 80, 45)]}
    assert +report.left_out == {"boxes with no area": 2, "boxes wholly outside their image": 1}
    assert +report.converted == {"boxes cut to their image": 1}


def test_an_object_with_no_box_leaves_its_image_unconfirmed(open_project, tmp_path):
    project = open_project("a.jpg", "b.jpg")
    project.import_labels(write(tmp_path / "source", {"c.json": coco({"a.jpg": [CAT], "b.jpg": []}, bbox=None)}))
    assert held(project) == {"b.jpg": []}


@pytest.mark.parametrize(("cells", "corners"), [("1.234;2,5", (1234, 2.5)), ("1,234;2,5", (1.234, 2.5))])
def test_other_cells_show_what_a_separator_means(cells, corners, open_project, tmp_path):
    pictures(tmp_path / "images", "a.jpg", size=(2000, 50))
    project, table = open_project(), f"{HEAD.replace(',', ';')}a.jpg;cat;{cells};1.500,5;30"
    project.import_labels(write(tmp_path / "source", {"t.csv": table}))
    assert held(project) == {"a.jpg": [("cat", *corners, 1500.5, 30)]}


def test_another_encoding_is_read_when_named(open_project, tmp_path):
    project = open_project("a.jpg")
    source = write(tmp_path / "source", {"t.csv": f"{HEAD}a.jpg,bébé,8,10,32,30".encode("cp1252")})
    project.import_labels(source, encoding="cp1252")
    assert held(project) == {"a.jpg": [("bébé", *CAT[1:])]}
