"""Whatever a label file holds, an import takes it or refuses it with a message and changes nothing."""

import copy
import json
import re
import tempfile
import zipfile
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest
from format_samples import CAT, DOG, OUT, coco, pictures, places, tree, write
from hypothesis import given, settings
from hypothesis import strategies as st

from iadet import Box, InputError, Project
from iadet.formats.source import Hints, Source
from iadet.store.scratch import skip_syncing

EXAMPLES = 60
AWKWARD = [
    "",
    "-1",
    "0",
    "1e308",
    "-1e308",
    "1e-320",
    "nan",
    "inf",
    "9" * 30,
    "9" * 5000,
    "²",
    "\0",
    "../a",
    '"',
    "<",
    "\n",
]
VALUES = st.sampled_from(
    [*AWKWARD, None, True, -1, 0, 2**63, 10**400, 1e308, -1e308, 0.5, [], {}, [[]], [None], [1, 2]]
)
STUDIO = {"x": 10, "y": 20, "width": 30, "height": 40, "rotation": 0, "rectanglelabels": ["cat"]}
READ_ONLY = {
    "labelstudio": [
        {
            "data": {"image": "a.png"},
            "annotations": [
                {"result": [{"type": "rectanglelabels", "original_width": 80, "original_height": 50, "value": STUDIO}]}
            ],
        }
    ],
    "coco-results": [{"image_id": "a", "category_id": 1, "bbox": [1, 2, 30, 40], "score": 0.9}],
    "megadetector": {
        "detection_categories": {"1": "animal"},
        "images": [{"file": "a.png", "detections": [{"category": "1", "conf": 0.9, "bbox": [0.1, 0.1, 0.5, 0.5]}]}],
    },
    "coco-shapes": coco({"a.png": [CAT]}, segmentation=[[8, 10, 32, 10, 32, 30]], iscrowd=0),
}


class Undo(Exception):
    pass


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    with Project(pictures(tmp_path_factory.mktemp("photos"), "a.png", "b.png")) as opened:
        skip_syncing(opened.store.db)
        opened.save("a.png", [Box(name, tuple(box)) for name, *box in (CAT, DOG)])
        yield opened


def spoiled(name, content, draw):
    """With a value swapped, or some bytes cut out or put in."""
    if draw(st.integers(0, 4)) == 4:
        at = draw(st.integers(0, len(content)))
        return content[:at] + draw(st.binary(max_size=3)) + content[at + draw(st.integers(0, 200)) :]
    if name.endswith(".json"):
        document = json.loads(content)
        *above, key = draw(st.sampled_from(places(document)))
        reduce(getitem, above, document)[key] = copy.deepcopy(draw(VALUES))
        return json.dumps(document).encode()
    start, end = draw(st.sampled_from([word.span() for word in re.finditer(rb"[\w.]+", content)]))
    return content[:start] + draw(st.sampled_from(AWKWARD)).encode() + content[end:]


@pytest.mark.parametrize("format", [*OUT, *READ_ONLY])
def test_a_spoiled_file_is_taken_or_refused(project, tmp_path, format):
    if format in OUT:
        project.export(format, tmp_path / OUT[format], copy_images=False)
    else:
        write(tmp_path, {"out.json": READ_ONLY[format]})
    source = OUT.get(format, "out.json")
    files = {name: content for name, content in tree(tmp_path).items() if content and "/." not in name}
    options = {"as_proposals": True} if format in ("coco-results", "megadetector") else {"replace": True}

    def boxes_taken(folder):
        db, before = project.store.db, project.store.revisions.last_change()
        with pytest.raises(Undo), db.transaction():
            try:
                project.import_labels(folder / source, **options)
                boxes = [box.box for box in [*project.image("a.png").boxes, *project.image("a.png").proposals]]
            except InputError:
                boxes = None
                assert project.store.revisions.last_change() == before
            raise Undo
        return boxes

    @settings(max_examples=EXAMPLES)
    @given(st.data())
    def fuzz(data):
        name = data.draw(st.sampled_from(sorted(files)))
        with tempfile.TemporaryDirectory() as folder:
            boxes = boxes_taken(write(Path(folder), files | {name: spoiled(name, files[name], data.draw)}))
        assert all(0 <= x1 < x2 <= 80 and 0 <= y1 < y2 <= 50 for x1, y1, x2, y2 in boxes or ())

    assert boxes_taken(tmp_path)
    fuzz()


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_with_any_byte_spoiled_is_read_or_refused(tmp_path, method):
    with zipfile.ZipFile(path := tmp_path / "labels.zip", "w", method) as archive:
        archive.writestr("é.json", "{}")
    whole, outcomes = path.read_bytes(), set()
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + b"\xff" + whole[at + 1 :])
        try:
            with Source(path, Hints(tmp_path)) as source:
                outcomes.update(map(source.text, source.files))
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"{}", "refused"}
