"""What a project changes in the encoder: a low-rank term beside each linear layer, as in "LoRA"."""

from typing import Any

import torch
from torch import nn

RANK = 8


class Adapters(nn.Module):
    """Layers go by their order, since their names change between versions of `transformers`."""

    def __init__(self, network: nn.Module, seed: int) -> None:
        """Adapters for `network` that change nothing yet."""
        super().__init__()
        shapes = [(layer.in_features, layer.out_features) for layer in _linear_layers(network)]
        chance = torch.Generator().manual_seed(seed)
        self.down = nn.ParameterList(torch.randn(n, RANK, generator=chance) / (3 * n) ** 0.5 for n, _ in shapes)
        self.up = nn.ParameterList(torch.zeros(RANK, n) for _, n in shapes)

    def attach(self, network: nn.Module) -> None:
        """For good."""
        for layer, down, up in zip(_linear_layers(network), self.down, self.up, strict=True):
            layer.register_forward_hook(lambda _, given, made, down=down, up=up: made + given[0] @ down @ up)


def _linear_layers(network: nn.Module) -> list[Any]:
    """Quantised ones too."""
    return [layer for layer in network.modules() if hasattr(layer, "in_features")]
