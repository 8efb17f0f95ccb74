"""What is broken or ambiguous gets one message, and nothing is imported."""

import contextlib
import json

import pytest
from format_samples import CAT, DOG, OUT, YOLO_CAT, YOLO_DOG, coco, held, pictures, tree, voc, write
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from iadet import Box, IadetError

NAMES = {"classes.txt": "cat\n"}
HEAD = "filename,class,xmin,ymin,xmax,ymax\n"
ENTITY = '<?xml version="1.0"?>\n<!DOCTYPE annotation [<!ENTITY e SYSTEM "classes.txt">]>\n'
CVAT = (
    '<annotations>\n<image name="a.jpg">\n<box label="cat" xtl="1" ytl="1" xbr="9" ybr="9"/>\n%s</image></annotations>'
)
REFUSED = {
    r"b.xml, line 4: not well-formed": {"a.xml": voc(CAT), "b.xml": voc(CAT, DOG)[:-40]},
    r"b.xml, line 1: not well-formed": {"a.xml": voc(CAT), "b.xml": ""},
    r"a.xml, line 4: xmax is 'far'": {"a.xml": voc(CAT, ("dog", 1, 1, "far", 9))},
    r"a.xml, line 3: xmax is 'nan'": {"a.xml": voc(("dog", 1, 1, "nan", 9))},
    r"a.xml, line 2: XML entities": {"a.xml": ENTITY + voc(("&e;", 1, 1, 9, 9))},
    r"a.xml: a.jpg is declared 160 x 100 .* resized": {"a.xml": voc(("cat", 9, 9, 150, 90), size=(160, 100))},
    r"0a.xml: turned.jpg is declared 50 x 80 .* EXIF": {"x/0a.xml": voc(CAT, filename="turned.jpg", size=(50, 80))},
    r"c.json: turned.jpg is declared 50 x 80 .* EXIF": {"c.json": coco({"turned.jpg": [CAT]}, size=(50, 80))},
    r"c.json: a.jpg is declared 160 x 100": {"c.json": coco({"a.jpg": [CAT]}, size=(160, 100))},
    r"c.json: annotations\[0\] has the category_id 9": {"c.json": coco({"a.jpg": [CAT]}, category_id=9)},
    r"c.json: annotations\[0\] has the image_id 9": {"c.json": coco({"a.jpg": [CAT]}, image_id=9)},
    r"c.json: annotations\[0\] has a bbox of 3": {"c.json": coco({"a.jpg": [CAT]}, bbox=[1, 2, 3])},
    r"c.json: .*annotations\[0\].bbox\[1\]": {"c.json": coco({"a.jpg": [CAT]}, bbox=[1, "x", 3, 4])},
    r"c.json: .* not four finite": {"c.json": coco({"a.jpg": [CAT]}, bbox=[1, "nan", 3, 4])},
    r"c.json: .* both have the id 1": {"c.json": coco({"a.jpg": [CAT]}, {"cat": 1, "dog": 1})},
    r"c.json: .* scores.*--as-proposals": {"c.json": coco({"a.jpg": [CAT]}, score=0.9)},
    r"c.json, line 2: .*truncated": {"c.json": json.dumps(coco({"a.jpg": [CAT]})).replace(" ", "\n", 1)[:-9]},
    r"c.json: .*nested too deeply": {"c.json": "[" * 100_000},
    r"c.json: none of the images .* z.jpg": {"c.json": coco({"z.jpg": [CAT]})},
    r"source: .*control character": {"c.json": coco({"a.jpg": []}, {"a\nb": 1})},
    r"a.txt, line 2: the class id 1 is not listed by classes.txt": {"a.txt": YOLO_CAT + YOLO_DOG, **NAMES},
    r"a.txt, line 1: 20 is not a share": {"a.txt": "0 20 20 24 20", **NAMES},
    r"a.txt, line 2: .* has 3 values": {"a.txt": YOLO_CAT + "0 0.5 0.", **NAMES},
    r"a.txt: .* scores": {"a.txt": "0 0.25 0.4 0.3 0.4 0.87", **NAMES},
    r"twin.txt matches both twin.jpg and twin.png": {"twin.txt": YOLO_CAT, **NAMES},
    r"x/a.txt and .*y/a.txt give a.jpg different": {"x/a.txt": YOLO_CAT, "y/a.txt": "", **NAMES},
    r"data.yaml, line 1: the YAML tag": {"a.txt": YOLO_CAT, "data.yaml": "names: !!python/object/apply:os.getcwd []"},
    r"list different classes": {"a.txt": YOLO_CAT, "data.yaml": "names: [dog]", **NAMES},
    r"holds yolo \(a.txt\) and voc \(a.xml\).*--format": {"a.txt": YOLO_CAT, "a.xml": voc(CAT)},
    r"t.csv, line 3: ymax is missing": {"t.csv": HEAD + "a.jpg,cat,1,1,9,9\na.jpg,cat,1,1,9"},
    r"t.csv, line 2: the row has 7 cells": {"t.csv": HEAD + "a.jpg,cat,1,5,1,9,9"},
    r"t.csv, line 2: xmax is 1,234, which may mean 1234": {"t.csv": HEAD + 'a.jpg,cat,1,1,"1,234",9'},
    r"t.csv, line 2: not utf-8 text": {"t.csv": f"{HEAD}a.jpg,bébé,1,1,9,9".encode("cp1252")},
    r"t.csv, line 1: no row has the headings": {"t.csv": "a,b\n1,2"},
    r"c.xml, line 4: ytl is missing": {"c.xml": CVAT % '<box label="cat" xtl="1"/>'},
    r"c.xml: holds video tracks": {"c.xml": "<annotations><track/></annotations>"},
    r"holds no labels in a known format": {"other.json": {"a": 1}, "README.txt": "Hello"},
    r"c.json: its boxes are shares": {"c.json": coco({"a.jpg": [("cat", 0.1, 0.2, 0.4, 0.6)]})},
    r"t.csv: 12 of 13 boxes are inside out": {"t.csv": HEAD + "a.jpg,cat,40,30,9,9\n" * 12 + "a.jpg,cat,1,1,9,9"},
    r"t.csv, line 2: difficult is 'WAHR'": {"t.csv": HEAD.replace("\n", ",difficult\n") + "a.jpg,cat,1,1,9,9,WAHR"},
    r"data.yaml, line 2: `names` is no list": {"a.txt": YOLO_CAT, "data.yaml": "train: .\nnames:\n  0:cat\n  1:dog"},
    r"p.json: a.jpg is declared 100 x 160 .* turned": {
        "p.json": [
            {
                "image": "a.jpg",
                "annotation_id": 1,
                "label": [
                    {"x": 1, "y": 1, "width": 9, "height": 9, "labels": ["cat"]}
                    | {"original_width": 100, "original_height": 160}
                ],
            }
        ]
    },
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_fault_is_named_and_changes_nothing(message, open_project, tmp_path):
    pictures(tmp_path / "images", "turned.jpg", size=(50, 80), orientation=6)
    project = open_project("a.jpg", "b.jpg", "twin.jpg", "twin.png")
    with pytest.raises(IadetError, match=message):
        project.import_labels(write(tmp_path / "source", REFUSED[message]))
    assert (held(project), project.classes, project.imports()) == ({}, [], [])


def test_ids_without_names_are_not_guessed_to_be_the_projects(open_project, tmp_path):
    project = open_project("a.jpg")
    project.add_classes("dog")
    with pytest.raises(IadetError, match="--classes"):
        project.import_labels(write(tmp_path / "source", {"a.txt": YOLO_CAT}))


@pytest.mark.parametrize("format", OUT)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(format, open_project, tmp_path):
    project, out = open_project("a.jpg"), tmp_path / "set" / OUT[format]
    project.save("a.jpg", [Box("cat", CAT[1:], difficult=True), Box("dog", DOG[1:])])
    project.export(format, out, copy_images=False)
    files = {name: content for name, content in tree(out.parent).items() if "/." not in name}
    pieces = st.sampled_from([b"", b"-", b"1e999", b"null", b"[]", b"{}", b'"', b"\0", b"\xff", b"\n", b"9" * 400])

    @settings(derandomize=True, deadline=None, max_examples=100, phases=[Phase.generate])
    @given(st.sampled_from(sorted(files)), st.randoms(use_true_random=False), st.integers(0, 8), pieces)
    def check(name, random, length, piece):
        at = random.randrange(len(files[name]))
        write(out.parent, files | {name: files[name][:at] + piece + files[name][at + length :]})
        with contextlib.suppress(IadetError):
            project.import_labels(out, replace=True)
        corners = [box.box for box in project.image("a.jpg").boxes]
        assert all(0 <= x1 < x2 <= 80 and 0 <= y1 < y2 <= 50 for x1, y1, x2, y2 in corners)

    check()
