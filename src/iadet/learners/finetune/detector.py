"""What the training loop needs of a network, and the class loss that all of them share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from iadet.learners.finetune.columns import ClassColumns
from iadet.learners.finetune.options import Options
from iadet.learners.finetune.samples import Target
from iadet.learners.pretrained import IMAGENET_MEAN, IMAGENET_STD


class Detector(nn.Module, ABC):
    """A network that scores places in a square image with a softmax over the background and the classes."""

    batch_size: int
    max_gradient_norm: float
    suppression_iou: float | None
    """None for a network that finds each object once."""
    mean: Tensor
    std: Tensor

    def __init__(
        self, options: Options, size: int, mean: Sequence[float] = IMAGENET_MEAN, std: Sequence[float] = IMAGENET_STD
    ) -> None:
        super().__init__()
        self.options, self.size = options, size
        self.named: dict[str, int] = {}
        """The pretrained columns that a class of the same name starts from."""
        self.register_buffer("mean", 255 * torch.tensor(mean).view(-1, 1, 1))
        self.register_buffer("std", 255 * torch.tensor(std).view(-1, 1, 1))

    @abstractmethod
    def loss(self, images: Tensor, targets: Sequence[Target]) -> Tensor:
        """Of a batch from `normalise`."""

    @abstractmethod
    def detect(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """For a batch of one: (places, columns) logits and (places, columns, 4) boxes in the input's pixels."""

    @abstractmethod
    def optimiser(self) -> torch.optim.Optimizer:
        """A new one, at the full learning rate."""

    def normalise(self, pixels: Sequence[Tensor]) -> Tensor:
        images = (torch.stack(list(pixels)).to(self.mean.device) - self.mean) / self.std
        return images.contiguous(memory_format=torch.channels_last)

    def set_classes(self, classes: Mapping[int, str]) -> set[int]:
        """Give each class a column, in order. Returns the ids whose names the start knows."""
        sources = {class_id: self.named.get(name.casefold()) for class_id, name in classes.items()}
        for layer in self.modules():
            if isinstance(layer, ClassColumns):
                layer.arrange(sources)
        return {class_id for class_id, source in sources.items() if source is not None}

    def start_training(self) -> None:
        """Batches are too small to improve on pretrained batch statistics, so only a random start learns them."""
        self.train()
        for layer in self.modules():
            if isinstance(layer, nn.BatchNorm2d) and (self.options.start != "random" or not layer.weight.requires_grad):
                layer.eval()

    def freeze(self, backbone: nn.Module, stem: Sequence[nn.Module]) -> None:
        """Fix the whole backbone if that was asked for, and else a pretrained backbone's first layers."""
        self.requires_grad_(True)
        for layer in [backbone] if self.options.frozen else stem if self.options.start != "random" else []:
            layer.requires_grad_(False)

    def learn_names(self, names: Mapping[int, str]) -> None:
        """Note the pretrained classes, by column, if the options ask to start from them."""
        if self.options.head == "named":
            self.named = {name.casefold(): column for column, name in names.items()}


def class_losses(logits: Tensor, columns: Tensor, places: Tensor, target: Target) -> Tensor:
    """(P,) the surprise at what is known of each place, given its column: that of its object, or 0 for none.

    A place without an object may be anything that was not ruled out, and in an ignored region anything at all.
    """
    allowed = target.possible | target.unknown(places)[:, None]
    is_object = columns[:, None] == torch.arange(logits.shape[1], device=logits.device)
    allowed = torch.where(columns[:, None] > 0, is_object, allowed)
    return logits.logsumexp(1) - logits.masked_fill(~allowed, -torch.inf).logsumexp(1)
