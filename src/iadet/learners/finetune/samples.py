"""From an example to a square of pixels and its target."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

import numpy as np
import torch
from PIL import Image, ImageEnhance, ImageOps
from torch import Tensor
from torchvision.transforms.functional import adjust_hue, pil_to_tensor

from iadet.boxes import Floats, area
from iadet.images.decode import load
from iadet.learners.protocol import Example, Picture

SMALLEST_CROP = 0.6
"""Of each side."""
VISIBLE_SHARE = 0.5
"""An object of which a crop shows less is ignored."""


@dataclass(frozen=True)
class Target:
    """What is known of one input. Boxes are in the input's pixels."""

    boxes: Tensor
    columns: Tensor
    """(N,) each box's column of the class scores."""
    ignored: Tensor
    possible: Tensor
    """(columns,) what a place without a box may hold: the background, and classes that nobody looked for."""

    def unknown(self, places: Tensor) -> Tensor:
        """(P,) which of these boxes lie mostly in an ignored region."""
        low = torch.maximum(places[:, None, :2], self.ignored[:, :2])
        high = torch.minimum(places[:, None, 2:], self.ignored[:, 2:])
        shared = (high - low).clamp(min=0).prod(2)
        return (shared >= 0.5 * (places[:, 2:] - places[:, :2]).prod(1, keepdim=True)).any(1)


def pixels_of(picture: Picture, size: int) -> Tensor:
    """(3, size, size) bytes: the whole picture, stretched."""
    return pil_to_tensor(load(picture.path, (size, size)).resize((size, size), Image.Resampling.BILINEAR))  # type: ignore[no-any-return]


def sample_of(
    example: Example, columns: Mapping[int, int], size: int, device: torch.device, augment: Random | None
) -> tuple[Tensor, Target]:
    """`columns` gives each class id's column. With `augment`, the picture is cropped, flipped and recoloured."""
    picture = example.picture
    pixels, window = _augmented(picture, size, augment) if augment else (pixels_of(picture, size), (0.0, 0.0, 1.0, 1.0))

    def moved(boxes: Floats) -> Floats:
        corners = boxes.reshape(-1, 2, 2) / (picture.width, picture.height)
        corners = (corners - window[:2]) / np.subtract(window[2:], window[:2]) * size
        return np.sort(corners, axis=1).reshape(-1, 4).astype(np.float32)

    listed = np.isin(example.class_ids, list(columns))
    whole, class_ids = moved(example.boxes[listed]), example.class_ids[listed]
    boxes = whole.clip(0, size)
    kept = area(boxes) > VISIBLE_SHARE * area(whole)
    ignored = np.concatenate([moved(example.ignored).clip(0, size), boxes[~kept]])
    return pixels, Target(
        torch.tensor(boxes[kept], device=device),
        torch.tensor([columns[class_id] for class_id in class_ids[kept]], dtype=torch.int64, device=device),
        torch.tensor(ignored[area(ignored) > 0], device=device),
        torch.tensor([True, *(class_id not in example.covers for class_id in columns)], device=device),
    )


def _augmented(picture: Picture, size: int, random: Random) -> tuple[Tensor, tuple[float, float, float, float]]:
    """The pixels, and the window that they show in shares of the picture. A flip swaps its left and right."""
    width, height = random.uniform(SMALLEST_CROP, 1), random.uniform(SMALLEST_CROP, 1)
    left, top = random.uniform(0, 1 - width), random.uniform(0, 1 - height)
    right, bottom = min(left + width, 1), min(top + height, 1)
    image = load(picture.path, (round(size / width), round(size / height)))
    crop = (left * image.width, top * image.height, right * image.width, bottom * image.height)
    image = image.resize((size, size), Image.Resampling.BILINEAR, crop)
    if random.random() < 0.5:
        image, left, right = ImageOps.mirror(image), right, left
    for quality in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        image = quality(image).enhance(random.uniform(0.7, 1.3))
    return pil_to_tensor(adjust_hue(image, random.uniform(-0.05, 0.05))), (left, top, right, bottom)
