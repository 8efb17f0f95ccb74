"""Each architecture as an ONNX graph, at another size than it was traced at."""

import numpy as np
import pytest
import torch
from finetune.finetune_inputs import CLASSES, HEIGHT, WIDTH, example, learner_of, same, save_tiny_detector, teach, train
from PIL import Image
from safetensors.torch import load_file, save_file

from iadet.boxes import best_overlap
from iadet.errors import ModelError
from iadet.learners.graph import resized, sides, write_graph
from iadet.models import onnx_file
from iadet.records import LabelClass

LABEL_CLASSES = [LabelClass(class_id, name, class_id, class_id) for class_id, name in CLASSES.items()]
SIZES = {"fasterrcnn": 64, "ssd300": 300}


def loaded(path, exported):
    onnx_file.describe(path, exported, LABEL_CLASSES)
    return onnx_file.OnnxDetector(path, *onnx_file.read(path), "cpu", 1)


@pytest.mark.parametrize("kind", ["detr", "yolos", "rt_detr", "fasterrcnn", "ssd300"])
def test_it_trains_and_the_graph_gives_the_learners_boxes(tmp_path, examples, kind):
    if kind in SIZES:
        learner = learner_of(kind, tmp_path, start="random", frozen=True, epochs=1, size=SIZES[kind])
    else:
        folder = save_tiny_detector(tmp_path / kind, kind)
        # An untrained RT-DETR ranks all places equally, so which it takes would be arbitrary.
        tensors = load_file(file := folder / "model.safetensors")
        save_file({name: t + 0.1 * torch.randn_like(t) if t.ndim > 1 else t for name, t in tensors.items()}, file)
        learner = learner_of(folder, tmp_path, epochs=1)
    with pytest.raises(ModelError, match="iadet train"):
        learner.export_onnx(tmp_path / "model.onnx")
    taught = [examples[0], example(tmp_path, 1, None)] if kind in SIZES else examples[:1]
    assert train(teach(learner, taught)) == [len(taught)]
    exported = learner.export_onnx(tmp_path / "model.onnx")
    ours, theirs = (each.predict(examples[1].picture) for each in (learner, loaded(tmp_path / "model.onnx", exported)))
    assert {exported.class_ids[label] for label in theirs.class_ids} == set(ours.class_ids.tolist()) == {3}
    assert (ours.boxes >= 0).all() and (ours.boxes <= [WIDTH, HEIGHT] * 2).all()
    assert (np.diff(ours.scores) <= 0).all() and (kind not in SIZES or ours.scores[0] > ours.scores[-1])
    assert theirs.scores[:3] == pytest.approx(ours.scores[:3], abs=0.01)
    assert np.median(best_overlap(ours.boxes[:8], theirs.boxes)) > 0.9


def test_a_network_that_onnx_runtime_cannot_run_is_refused(tmp_path, examples):
    learner = learner_of(save_tiny_detector(tmp_path / "tiny", "deformable_detr"), tmp_path, epochs=1)
    train(teach(learner, examples[:1]))
    with pytest.raises(ModelError, match="predict from the project instead"):
        loaded(tmp_path / "model.onnx", learner.export_onnx(tmp_path / "model.onnx"))


def test_resizing_follows_the_input_and_matches_pillow(tmp_path, monkeypatch):
    import onnxruntime

    class Third(torch.nn.Module):
        def forward(self, image):
            height, width = sides(image)
            return resized(image, height // 3, width // 3), height, width

    write_graph(Third(), tmp_path / "third.onnx")
    pixels = np.random.default_rng(0).integers(0, 256, (400, 95, 3), np.uint8)
    small, *_ = onnxruntime.InferenceSession(tmp_path / "third.onnx").run(None, {"image": pixels})
    assert np.abs(small - Image.fromarray(pixels).resize((31, 133), Image.Resampling.BICUBIC)).max() <= 1


def test_weights_bring_their_size(tiny, tmp_path, examples):
    train(trained := teach(learner_of(tiny, tmp_path, size=96, epochs=1), examples[:2]))
    trained.save(tmp_path / "weights")
    (resumed := learner_of(tiny, tmp_path, epochs=1)).load(tmp_path / "weights")
    assert same(resumed.predict(examples[2].picture), trained.predict(examples[2].picture))
    assert train(teach(resumed, examples[:2])) == []
