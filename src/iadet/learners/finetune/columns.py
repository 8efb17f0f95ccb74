"""An output layer whose classes can come and go while it trains."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

BACKGROUND = "background"
NEW_CLASS_LOG_ODDS = -3.0


class ClassColumns(nn.Module):
    """Stands in for a linear layer or a same-size convolution with outputs laid out (anchor, column, value).

    Column 0 is the background and the others are the classes, each with parameters of its own.
    """

    def __init__(
        self, layer: nn.Linear | nn.Conv2d, background: int | None, *, anchors: int = 1, values: int = 1
    ) -> None:
        """`background` is the column of `layer` that the background starts from; with None it starts blank."""
        super().__init__()
        assert layer.bias is not None
        self._old_weight = layer.weight.detach().cpu().unflatten(0, (anchors, -1, values))
        self._old_bias = layer.bias.detach().cpu().unflatten(0, (anchors, -1, values))
        self._is_score = values == 1
        self._keys = [BACKGROUND]
        self.weights, self.biases = nn.ParameterDict(), nn.ParameterDict()
        for parameters, old in self._pairs():
            parameters[BACKGROUND] = torch.zeros_like(old[:, 0]) if background is None else old[:, background].clone()

    def arrange(self, classes: Mapping[int, int | None]) -> None:
        """Keep these class ids, in this order. A new one starts from the given column of the old layer, if any."""
        self._keys = [BACKGROUND, *map(str, classes)]
        for parameters, old in self._pairs():
            for key in set(parameters) - set(self._keys):
                del parameters[key]
            background = parameters[BACKGROUND].detach()
            # As a fainter copy of the background, a new class takes nothing from the classes already learned.
            shift = NEW_CLASS_LOG_ODDS if self._is_score and parameters is self.biases else 0.0
            for class_id, column in classes.items():
                if str(class_id) not in parameters:
                    start = background + shift if column is None else old[:, column].to(background, copy=True)
                    parameters[str(class_id)] = start

    def forward(self, features: Tensor) -> Tensor:
        weight, bias = (
            torch.stack([parameters[key] for key in self._keys], 1).flatten(0, 2) for parameters, _ in self._pairs()
        )
        if weight.ndim == 2:
            return functional.linear(features, weight, bias)
        return functional.conv2d(features, weight, bias, padding=weight.shape[-1] // 2)

    def _pairs(self) -> list[tuple[nn.ParameterDict, Tensor]]:
        return [(self.weights, self._old_weight), (self.biases, self._old_bias)]
