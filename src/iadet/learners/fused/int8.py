"""Frozen networks in 8-bit integers, on oneDNN's kernels for x86. Nothing is exported or stored: it takes a second."""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageDraw
from timm.models.resnet import Bottleneck
from torch import Tensor, nn
from transformers import AttentionInterface, Dinov2Model

from iadet.learners.device import has_bfloat16

LARGEST_WEIGHT = 63
"""Without VNNI the processor adds pairs of products in 16 bits, which full 8-bit weights would overflow."""
HEADROOM = 1.8
"""Real pictures excite a layer more than the test card does."""
SMALLEST_LINEAR = 384 * 384
ENLARGEMENT = 3
"""The side of a real input, in sides of the test card."""


def quantise(network: nn.Module, run: Callable[[Image.Image], object]) -> None:
    """Replace the large linear layers and the ResNet stages of `network`, which `run` passes a picture through."""
    inputs: dict[nn.Module, Tensor] = {}
    hooks = [
        module.register_forward_pre_hook(lambda module, given: inputs.update({module: given[0].clone()}))
        for module in network.modules()
        if _is_large_linear(module) or _is_stage(module)
    ]
    run(_test_card())
    for hook in hooks:
        hook.remove()
    for name, module in list(network.named_modules()):
        if module in inputs:
            network.set_submodule(name, (_Linear if isinstance(module, nn.Linear) else _Stage)(module, inputs[module]))
    if isinstance(network, Dinov2Model) and has_bfloat16(torch.device("cpu")):
        AttentionInterface.register("iadet", _attend)
        network.set_attn_implementation("iadet")


def _attend(_: nn.Module, query: Tensor, key: Tensor, value: Tensor, *__: Any, **___: Any) -> tuple[Tensor, None]:
    """On a CPU with bfloat16, two plain products in it take under half the time of torch's own attention."""
    scores = (query * query.shape[-1] ** -0.5).bfloat16() @ key.bfloat16().mT
    return (scores.softmax(-1) @ value.bfloat16()).transpose(1, 2).float(), None


def _is_large_linear(module: nn.Module) -> bool:
    return isinstance(module, nn.Linear) and module.weight.numel() >= SMALLEST_LINEAR


def _is_stage(module: nn.Module) -> bool:
    """Only of plain bottleneck ResNets, once their batch norms are folded."""
    plain = (nn.Sequential, Bottleneck, nn.Conv2d, nn.ReLU, nn.Identity)
    return (
        type(module) is nn.Sequential
        and {type(block) for block in module} == {Bottleneck}
        and all(type(part) in plain for part in module.modules())
    )


def _test_card(side: int = 224) -> Image.Image:
    """Overlapping discs of all sizes, which have the contrasts of a photograph and favour no kind of picture."""
    chance, card = np.random.default_rng(0), Image.new("RGB", (2 * side, 2 * side))
    for radius in np.sort(3 / np.sqrt(chance.uniform(0.0004, 1, 3000)))[::-1]:
        colour = (chance.uniform(0, 255) + chance.normal(0, 30, 3)).clip(0, 255).astype(int)
        ImageDraw.Draw(card).circle(chance.uniform(0, 2 * side, 2).tolist(), radius, tuple(colour))
    return card.reduce(2)


def _rounded(weight: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Integer weights, with each output's scale and zero point."""
    scales = weight.flatten(1).abs().amax(1).clamp(min=1e-9) / LARGEST_WEIGHT
    whole = (weight.movedim(0, -1) / scales).movedim(-1, 0).round().to(torch.int8).contiguous()
    return whole, scales, torch.zeros(len(scales), dtype=torch.int64)


class _Linear(nn.Module):
    """A few channels and tokens of a transformer are far larger than the rest, so each is scaled by itself."""

    def __init__(self, linear: nn.Module, sample: Tensor) -> None:
        super().__init__()
        assert isinstance(linear, nn.Linear)
        self.in_features, self.out_features = linear.in_features, linear.out_features
        reach = sample.flatten(0, -2).abs().amax(0).clamp(min=1e-3)
        self._evening = (linear.weight.abs().amax(0).clamp(min=1e-4) / reach.clamp(min=reach.mean() / 4)).sqrt()
        whole, *self._scaling = _rounded(linear.weight / self._evening)
        self._packed = torch.ops.onednn.qlinear_prepack(whole, None)
        self._bias = torch.zeros(len(whole)) if linear.bias is None else linear.bias.data

    def forward(self, x: Tensor) -> Tensor:
        x = x * self._evening
        steps = torch.maximum(x.amax(-1, keepdim=True), -x.amin(-1, keepdim=True)) / 127 + 1e-9
        whole = x.div_(steps).add_(128.5).to(torch.uint8)
        y: Tensor = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, 128, self._packed, *self._scaling, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self._bias, y, steps, out=y)


class _Conv:
    """From bytes that count in `step`s to bytes that can hold `made`, with a ReLU unless that has a sign."""

    def __init__(self, conv: nn.Conv2d, step: float, made: Tensor) -> None:
        self.zero = 128 if made.min() < 0 else 0
        self.step = _step(made, 255 - self.zero)
        whole, scales, zeros = _rounded(conv.weight)
        shape = conv.stride, conv.padding, conv.dilation, conv.groups
        # Weights that are laid out for an input of another size are laid out again in every call, and slowly.
        expected = [1, conv.in_channels, *[made.shape[2] * conv.stride[0] * ENLARGEMENT] * 2]
        self._input = step, 0, torch.ops.onednn.qconv_prepack(whole, scales, step, 0, *shape, expected), scales, zeros
        self._output = conv.bias, *shape, self.step, self.zero, None

    def __call__(self, x: Tensor) -> Tensor:
        then = "none" if self.zero else "relu"
        y: Tensor = torch.ops.onednn.qconv_pointwise(x, *self._input, *self._output, then, [], "")
        return y

    def add_to(self, shortcut: Tensor, step: float, zero: int, x: Tensor) -> Tensor:
        y: Tensor = torch.ops.onednn.qconv2d_pointwise.binary(
            x, *self._input, shortcut, *self._output, step, zero, "sum", 1.0, "relu", [], ""
        )
        return y


class _Block:
    """One of timm's bottlenecks."""

    def __init__(self, block: Any, given: Tensor, made: Tensor) -> None:
        step = _step(given, 255)
        self._projection = block.downsample and _Conv(block.downsample[0], step, block.downsample(given))
        self._shortcut = (self._projection.step, self._projection.zero) if self._projection else (step, 0)
        self._first = _Conv(block.conv1, step, narrowed := block.conv1(given).relu())
        self._second = _Conv(block.conv2, self._first.step, block.conv2(narrowed).relu())
        self._third = _Conv(block.conv3, self._second.step, made)

    def __call__(self, x: Tensor) -> Tensor:
        shortcut = self._projection(x) if self._projection else x
        return self._third.add_to(shortcut, *self._shortcut, self._second(self._first(x)))


class _Stage(nn.Module):
    def __init__(self, stage: nn.Module, sample: Tensor) -> None:
        super().__init__()
        samples = list(accumulate(stage.children(), lambda x, block: block(x), initial=sample))
        self._blocks = list(map(_Block, stage.children(), samples, samples[1:]))
        self._first_step, self._last_step = _step(samples[0], 255), _step(samples[-1], 255)

    def forward(self, x: Tensor) -> Tensor:
        x = torch.add(torch.tensor(0.5), x, alpha=1 / self._first_step).clamp_(max=255).to(torch.uint8)
        for block in self._blocks:
            x = block(x)
        return x.float().mul_(self._last_step)


def _step(sample: Tensor, levels: int) -> float:
    return max(float(sample.abs().max()), 1e-6) * HEADROOM / levels
