import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from finetune.finetune_inputs import save_tiny_detector
from models.model_inputs import boxes_in, labelled
from PIL import Image
from serving import iadet

from iadet.errors import InputError, ModelError
from iadet.models.model import Model

MANUAL = (Path(__file__).parents[2] / "docs" / "predicting.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """A project that fine-tuned a tiny DETR, and its ONNX file."""
    folder = tmp_path_factory.mktemp("exported")
    with labelled(folder / "taught", 5) as project:
        project.train(learner=str(save_tiny_detector(folder / "tiny")), options={"epochs": "40", "lr_scale": "20"})
        return project.layout.images, project.export_model(folder / "model.onnx")


def test_the_file_finds_what_the_project_finds(exported, tmp_path):
    (images, file), out = exported, tmp_path / "found.json"
    Model(images).predict_files(images, out, min_score=0.05)
    ours = sorted(boxes_in(out))
    done = iadet("predict", images, "--model", file, "--out", out, "--min-score", 0.05)
    assert (done.returncode, done.stderr) == (0, "")
    theirs = sorted(boxes_in(out))
    assert ours and [row[:2] for row in ours] == [row[:2] for row in theirs]
    assert np.allclose([row[2] for row in ours], [row[2] for row in theirs], atol=0.5)


def test_the_manuals_lines_need_no_iadet(exported, tmp_path):
    images, file = exported
    (lines,) = [block for block in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL) if "onnxruntime" in block]
    graph = onnx.load(file)
    next(entry for entry in graph.metadata_props if entry.key == "threshold").value = "0.05"
    onnx.save(graph, tmp_path / "model.onnx")
    with Image.open(images / "0.png") as image:
        image.save(tmp_path / "field.jpg")
    barred = "import sys; sys.modules.update(iadet=None, torch=None, onnx=None)\n"
    said = subprocess.check_output([sys.executable, "-c", barred + lines], cwd=tmp_path, text=True)
    found = Model(tmp_path / "model.onnx").predict(tmp_path / "field.jpg")
    assert found and [line.split()[0] for line in said.splitlines()] == found.labels


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_bad_files_say_what_to_do_and_run_nothing(exported, tmp_path):
    content = exported[1].read_bytes()

    def with_metadata(**entries):
        graph = onnx.load_model_from_string(content)
        onnx.helper.set_model_props(graph, entries)
        return graph.SerializeToString()

    for bad, advice in [
        (content[: len(content) // 2], "cut short"),
        (b"", "iadet export-model"),
        (pickle.dumps(Trap(tmp_path / "ran")), "iadet export-model"),
        (with_metadata(), "not a model from IAdet"),
        (with_metadata(iadet_format="1"), "damaged"),
        (with_metadata(iadet_format="2"), "newer IAdet.*upgrade"),
    ]:
        (tmp_path / "bad.onnx").write_bytes(bad)
        with pytest.raises(ModelError, match=rf"bad\.onnx: .*{advice}"):
            Model(tmp_path / "bad.onnx")
    assert not (tmp_path / "ran").exists()


def test_an_export_leaves_other_files_alone(exported, tmp_path):
    (other := tmp_path / "other.onnx").write_text("someone's")
    with pytest.raises(InputError, match="--overwrite"):
        Model(exported[0]).export(other)
    assert other.read_text() == "someone's"
