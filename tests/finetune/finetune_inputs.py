"""Pictures of coloured squares, and detectors small enough to train in a test."""

from random import Random

import numpy as np
import torch
from PIL import Image, ImageDraw

from iadet.boxes import stack
from iadet.learners import make_learner
from iadet.learners.protocol import Example, LearnerSettings, Picture, Workplace

RED, BLUE = 3, 7
CLASSES = {RED: "red", BLUE: "blue"}
WIDTH, HEIGHT = 120, 90


def example(folder, number, class_id=RED, covers=CLASSES):
    """A picture with one square, or with `class_id` None an empty one."""
    random = Random(number)
    x, y = random.randint(0, WIDTH - 50), random.randint(0, HEIGHT - 50)
    boxes = [(x, y, x + 50, y + 50)] if class_id else []
    image, path = Image.new("RGB", (WIDTH, HEIGHT), "grey"), folder / f"{number}-{class_id}.png"
    for box in boxes:
        ImageDraw.Draw(image).rectangle((*box[:2], box[2] - 1, box[3] - 1), CLASSES[class_id])
    image.save(path)
    class_ids = np.array([class_id] * len(boxes), np.int64)
    return Example(Picture(path, WIDTH, HEIGHT), stack(boxes), class_ids, stack([]), frozenset(covers))


def learner_of(name, folder, *, seed=0, batch_size=2, **options):
    settings = LearnerSettings(
        str(name), {key: str(value) for key, value in options.items()}, "cpu", 1, seed, batch_size
    )
    learner = make_learner(settings, Workplace(folder))
    learner.set_classes(CLASSES)
    return learner


def teach(learner, examples):
    for image_id, each in enumerate(examples):
        learner.teach(image_id, each)
    return learner


def train(learner):
    """Until it is idle. Returns the size of each batch."""
    return list(iter(learner.learn, 0))


def same(a, b):
    return all(np.array_equal(getattr(a, part), getattr(b, part)) for part in vars(a))


def save_tiny_detector(folder, kind="detr"):
    from transformers import AutoConfig, AutoModelForObjectDetection, ResNetConfig

    def resnet(*stages):
        return ResNetConfig(embedding_size=8, hidden_sizes=[16] * 4, depths=[1] * 4, out_indices=list(stages))

    transformer = {"d_model": 32, "num_queries": 8, "encoder_layers": 1, "decoder_layers": 2}
    transformer |= {f"{part}_attention_heads": 2 for part in ("encoder", "decoder")}
    transformer |= {f"{part}_ffn_dim": 32 for part in ("encoder", "decoder")}
    pyramid = {"encoder_in_channels": [16] * 3, "encoder_hidden_dim": 32, "decoder_in_channels": [32] * 3}
    vit = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    shape = {
        "yolos": vit | {"num_detection_tokens": 8, "image_size": [64, 64]},
        "rt_detr": transformer | pyramid | {"backbone_config": resnet(2, 3, 4)},
        "d_fine": transformer | pyramid | {"backbone_config": resnet(2, 3, 4)},
        "deformable_detr": transformer | {"backbone_config": resnet(2, 3, 4), "num_feature_levels": 3},
    }.get(kind, transformer | {"backbone_config": resnet(4)})
    torch.manual_seed(0)
    config = AutoConfig.for_model(kind, id2label={0: "green", 1: "Red"}, **shape)
    AutoModelForObjectDetection.from_config(config).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text('{"size": {"height": 64, "width": 64}}')
    return folder
