"""Every export reads back, here and in other libraries."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from format_samples import CAT, DOG, HEIGHT, OUT, WIDTH, held, pictures, splits
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from iadet import Box, Project
from iadet.store.classes import clean_name

PATHS = ["a.jpg", "a.png", "B.JPG", "day/a.jpg", "night/day/a.jpg", "images/b.c.bmp", "train/c.jpg", "写真/-é & #1.tif"]
AWKWARD = ["=1+1", "'=x", "no", "010", "a,b;c", '<&">', "猫", "x: [y", "🐑", "a\u2028b", "# a"]
names = st.sampled_from(AWKWARD) | st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=6)


def spans(limit):
    ends = st.tuples(st.floats(0, limit), st.floats(0, limit)).map(sorted)
    return ends.filter(lambda span: span[1] - span[0] > 0.01 and span[1] > 1.6)


boxes = st.builds(
    lambda label, xs, ys, difficult, iscrowd: Box(label, (xs[0], ys[0], xs[1], ys[1]), None, None, difficult, iscrowd),
    *(names.map(clean_name), spans(WIDTH), spans(HEIGHT), st.booleans(), st.booleans()),
)


@pytest.mark.parametrize("format", OUT)
@settings(derandomize=True, deadline=None, max_examples=15, phases=[Phase.generate])
@given(labels=st.dictionaries(st.sampled_from(PATHS), st.lists(boxes, max_size=4), min_size=1), zipped=st.booleans())
def test_labels_come_back_as_they_were(format, labels, zipped):
    with tempfile.TemporaryDirectory() as scratch:
        images, out = pictures(Path(scratch, "photos"), *PATHS), Path(scratch, OUT[format])
        out = out.with_suffix(".zip") if zipped and not out.suffix else out
        with Project(images, f"{scratch}/first") as first, Project(images, f"{scratch}/second") as second:
            first.folder.scan()
            for path, drawn in labels.items():
                first.save(path, drawn)
            first.export(format, out, split=(60, 20, 20))
            second.import_labels(out)
            assert held(second).keys() == labels.keys()
            assert splits(second) == splits(first) or len(labels) == 1
            for path, drawn in labels.items():
                back = second.image(path).boxes
                assert [box.label for box in back] == [box.label for box in drawn]
                error = np.abs(np.array([box.box for box in back]) - [box.box for box in drawn])
                assert (error <= (0.5 if format == "voc" else 0.02)).all()
                if format != "yolo":
                    assert [(b.difficult, b.iscrowd) for b in back] == [(b.difficult, b.iscrowd) for b in drawn]


@pytest.fixture
def project(open_project):
    project = open_project("a.jpg", "b.jpg", "c.jpg")
    project.save("a.jpg", [Box("cat", CAT[1:]), Box("dog", DOG[1:])])
    project.save("b.jpg", [])
    return project


def test_pycocotools_scores_our_boxes_against_themselves_as_perfect(project, tmp_path):
    project.export("coco", tmp_path / "c.json")
    truth = COCO(tmp_path / "c.json")
    assert [(key, item["bbox"], item["area"]) for key, item in truth.anns.items()] == [
        (1, [8, 10, 24, 20], 480),
        (2, [48, 5, 24, 40], 960),
    ]
    evaluation = COCOeval(truth, truth.loadRes([item | {"score": 1} for item in truth.anns.values()]), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    assert evaluation.stats[0] == pytest.approx(1)


@pytest.mark.parametrize("format", ["coco", "voc", "yolo", "labelme"])
def test_supervision_reads_our_exports(format, project, tmp_path):
    from supervision import DetectionDataset

    out, images = tmp_path / OUT[format], str(tmp_path / "images")
    project.export(format, out)
    if format == "yolo":
        folders = [(f"{out}/images/{split}", f"{out}/labels/{split}") for split in ("train", "val")]
        dataset = DetectionDataset.merge([DetectionDataset.from_yolo(*pair, f"{out}/data.yaml") for pair in folders])
    elif format == "voc":
        dataset = DetectionDataset.from_pascal_voc(images, f"{out}/Annotations")
    else:
        dataset = getattr(DetectionDataset, f"from_{format}")(images, str(out))
    found = {Path(path).name: detections for path, detections in dataset.annotations.items()}
    assert [dataset.classes[key] for key in found["a.jpg"].class_id] == ["cat", "dog"]
    assert np.allclose(found["a.jpg"].xyxy, [CAT[1:], DOG[1:]], atol=0.02)
    assert len(found["b.jpg"]) == 0
