"""Each architecture, from each kind of start."""

import os
from dataclasses import replace
from urllib.error import URLError

import pytest
import torch
from finetune.finetune_inputs import (
    BLUE,
    HEIGHT,
    RED,
    WIDTH,
    example,
    learner_of,
    same,
    save_tiny_detector,
    teach,
    train,
)
from safetensors.torch import load_file, save_file
from torchvision.models import WeightsEnum, detection

from iadet.boxes import iou, stack
from iadet.errors import InputError, ModelError
from iadet.learners.finetune.faster_rcnn import FasterRcnn
from iadet.learners.finetune.options import Options
from iadet.learners.finetune.samples import pixels_of, sample_of
from iadet.learners.finetune.ssd import Ssd300
from iadet.learners.protocol import Workplace

SHEEP = 20
"""In COCO."""


@pytest.fixture(autouse=True)
def no_coco_download(monkeypatch):
    def refuse(*_, **__):
        raise URLError("no route")

    monkeypatch.setattr(WeightsEnum, "get_state_dict", refuse)


@pytest.mark.parametrize("name", ["ssd300", "fasterrcnn"])
def test_a_failed_download_says_what_to_do(tmp_path, name):
    with pytest.raises(ModelError, match=r"no route.*_coco-\w+\.pth.*start=FILE.*start=imagenet"):
        learner_of(name, tmp_path)


def test_ssd300_has_one_size(tmp_path):
    with pytest.raises(InputError, match="only 300"):
        learner_of("ssd300", tmp_path, size=320)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_a_start_file_runs_no_code_and_must_fit(tiny, tmp_path):
    torch.save({"weight": Trap(str(tmp_path / "ran"))}, tmp_path / "code.pth")
    with pytest.raises(ModelError, match="plain tensors"):
        learner_of("ssd300", tmp_path, start=tmp_path / "code.pth")
    assert not (tmp_path / "ran").exists()
    torch.save({"weight": torch.ones(1)}, tmp_path / "other.pth")
    for name in ("fasterrcnn", tiny):
        with pytest.raises(ModelError, match=r"other\.pth.*lacks"):
            learner_of(name, tmp_path, start=tmp_path / "other.pth")


def test_ssd300_from_coco_computes_what_torchvision_does(tmp_path, monkeypatch):
    torch.manual_seed(0)
    theirs = detection.ssd300_vgg16(weights_backbone=None).eval()
    monkeypatch.setattr(WeightsEnum, "get_state_dict", lambda *_, **__: theirs.state_dict())
    ours = Ssd300(Options(head="named"), Workplace(tmp_path))
    assert ours.set_classes({1: "Sheep", 2: "raccoon"}) == {1}
    pixels = pixels_of(example(tmp_path, 0).picture, 300)
    with torch.no_grad():
        logits, _ = ours.detect(ours.normalise([pixels]))
        features = theirs.backbone(theirs.transform([pixels / 255])[0].tensors)
        expected = theirs.head.classification_head(list(features.values()))[0]
    assert torch.allclose(logits[:, :2], expected[:, [0, SHEEP]], atol=1e-4 * expected.abs().max())


def test_faster_rcnn_from_a_file_finds_what_torchvision_does(tmp_path):
    torch.manual_seed(0)
    start = FasterRcnn(Options(start="imagenet", size=64), Workplace(tmp_path)).network
    sizes = {"min_size": 64, "max_size": 64, "rpn_post_nms_top_n_test": 125}
    theirs = detection.FasterRCNN(start.backbone, 91, box_score_thresh=0, box_detections_per_img=10**6, **sizes).eval()
    torch.save(theirs.state_dict(), tmp_path / "coco.pth")
    ours = FasterRcnn(Options(start=str(tmp_path / "coco.pth"), head="named", size=64), Workplace(tmp_path)).eval()
    ours.set_classes({1: "sheep"})
    pixels = pixels_of(example(tmp_path, 0).picture, 64)
    with torch.no_grad():
        _, boxes = ours.detect(ours.normalise([pixels]))
        (found,) = theirs([pixels / 255])
    expected = found["boxes"][found["labels"] == SHEEP]
    assert len(expected) > 3
    assert torch.cdist(expected, boxes[:, 1].clamp(0, 64), p=1).min(1).values.max() < 0.05


def test_faster_rcnn_trains_its_backbone_from_a_random_start(tmp_path, examples):
    learner = teach(learner_of("fasterrcnn", tmp_path, start="random", epochs=1, size=64), examples[:2])
    assert train(learner) == [2]
    assert set(learner.predict(examples[0].picture).class_ids) == {RED}


def test_faster_rcnn_learns_no_background_in_either_stage_where_none_is_known(tmp_path):
    detector = FasterRcnn(Options(start="random", size=64), Workplace(tmp_path))
    detector.set_classes({RED: "red"})

    def loss(taught):
        pixels, target = sample_of(taught, {RED: 1}, 64, torch.device("cpu"), None)
        return detector.loss(detector.normalise([pixels]), [target]).item()

    empty = example(tmp_path, 0, None)
    assert loss(empty) > 0.1
    assert loss(replace(empty, covers=frozenset({BLUE}))) == 0
    assert loss(replace(empty, ignored=stack([(0, 0, WIDTH, HEIGHT)]))) < loss(empty)


@pytest.mark.parametrize("kind", ["conditional_detr", "deformable_detr", "rt_detr", "d_fine", "yolos"])
def test_other_transformers_detectors_train(tmp_path, examples, kind):
    folder = save_tiny_detector(tmp_path / kind, kind)
    learner = teach(learner_of(folder, tmp_path, head="named", epochs=2), [examples[0], example(tmp_path, 1, None)])
    before = learner.predict(examples[0].picture)
    assert set(before.class_ids) == {RED}
    assert train(learner) == [2, 2]
    assert learner.predict(examples[0].picture).scores.max() != before.scores.max()


def test_a_transformers_detector_starts_from_a_file(tiny, tmp_path, examples):
    def first_prediction(**options):
        return learner_of(tiny, tmp_path, head="named", **options).predict(examples[0].picture)

    tensors = load_file(tiny / "model.safetensors")
    torch.save(tensors, tmp_path / "same.pth")
    save_file({name: tensor * 2 for name, tensor in tensors.items()}, tmp_path / "other.safetensors")
    assert same(first_prediction(start=tmp_path / "same.pth"), first_prediction())
    assert not same(first_prediction(start=tmp_path / "other.safetensors"), first_prediction())


def test_a_folder_that_holds_no_such_detector_is_refused(tiny, tmp_path):
    with pytest.raises(ModelError, match="cannot be loaded"):
        learner_of(tmp_path, tmp_path)
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(ModelError, match="not an object detector"):
        learner_of(tmp_path, tmp_path)
    with pytest.raises(ModelError, match="ResNet-50"):
        learner_of(tiny, tmp_path, start="imagenet")


def test_pretrained_detr_learns_a_new_class(tmp_path, examples):
    *examples, unseen = examples
    learner = teach(learner_of("facebook/detr-resnet-50", tmp_path, size=256, frozen=True, epochs=3), examples)
    train(learner)
    assert iou(learner.predict(unseen.picture).boxes[:1], unseen.boxes)[0, 0] > 0.7
