"""What a project changes in the encoder: a low-rank term beside each linear layer, as in "LoRA"."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

RANK = 8


class Adapters(nn.Module):
    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        """`weights` holds LAYER.down and LAYER.up for each layer."""
        super().__init__()
        self._names = sorted(weights)
        self._values = nn.ParameterList(weights[name].cpu().clone() for name in self._names)

    @classmethod
    def neutral(cls, network: Any, seed: int) -> "Adapters":
        """Those that change nothing yet."""
        chance = torch.Generator().manual_seed(seed)
        weights: dict[str, Tensor] = {}
        for name, layer in network.named_modules():
            if hasattr(layer, "in_features"):
                down = torch.randn(layer.in_features, RANK, generator=chance) / (3 * layer.in_features) ** 0.5
                weights |= {f"{name}.down": down, f"{name}.up": torch.zeros(RANK, layer.out_features)}
        return cls(weights)

    def weights(self) -> dict[str, Tensor]:
        return {name: value.detach() for name, value in zip(self._names, self._values, strict=True)}

    def attach(self, network: nn.Module) -> None:
        """For good. The layers may be quantised ones."""
        for name, down, up in zip(self._names[::2], self._values[::2], self._values[1::2], strict=True):
            layer = network.get_submodule(name.removesuffix(".down"))
            layer.register_forward_hook(lambda _, given, made, down=down, up=up: made + given[0] @ down @ up)
