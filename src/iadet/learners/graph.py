"""A whole detector as one ONNX graph, for an image of any size.

The graph is traced. While it is, `tensor.shape` holds tensors and arithmetic on them is recorded, but whatever passes
through `len`, `int`, `round`, `math`, `if` or `for` is fixed for ever at its value for the example image.
"""

import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from iadet.errors import ModelError, first_line

OPSET = 18
"""The first whose Resize can antialias."""
EXAMPLE_SHAPE = (211, 307, 3)


def write_graph(module: nn.Module, path: Path) -> None:
    """`module`, on the CPU, takes a (height, width, 3) uint8 image and returns N boxes, scores and labels."""
    example = torch.randint(256, EXAMPLE_SHAPE, generator=torch.Generator().manual_seed(0), dtype=torch.uint8)
    outputs = ["boxes", "scores", "labels"]
    axes = {"image": {0: "height", 1: "width"}} | {name: {0: "found"} for name in outputs}
    try:
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            torch.onnx.export(
                module.eval(),
                (example,),
                path,
                input_names=["image"],
                output_names=outputs,
                dynamic_axes=axes,
                opset_version=OPSET,
                dynamo=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = first_line(error)
        raise ModelError(
            f"this network cannot be written as ONNX; predict from the project instead: {cause}"
        ) from error


def sides(image: Tensor) -> tuple[Tensor, Tensor]:
    """The height and width of a (height, width, 3) image as float scalars, whether or not it is being traced."""
    height, width, _ = torch._shape_as_tensor(image).float().unbind()
    return height, width


def resized(image: Tensor, height: Tensor | int, width: Tensor | int, mode: str = "bicubic") -> Tensor:
    """Pillow's "bicubic" or "bilinear" resize of a (height, width, 3) image, as floats from 0 to 255.

    A size may be a scalar tensor, such as one computed from `sides`, and then follows the input in the graph.
    """
    size = torch.stack([(side if isinstance(side, Tensor) else torch.tensor(side)).long() for side in (height, width)])
    planes: Tensor = _Resize.apply(image.permute(2, 0, 1)[None].float(), torch.cat([torch.tensor([1, 3]), size]), mode)
    return planes[0].permute(1, 2, 0).round().clamp(0, 255)


class _Resize(torch.autograd.Function):
    """The exporter has no translation of an antialiased `interpolate`."""

    @staticmethod
    def forward(_: Any, planes: Tensor, shape: Tensor, mode: str) -> Tensor:
        return interpolate(planes, shape[2:].tolist(), mode=mode, antialias=True)

    @staticmethod
    def symbolic(graph: Any, planes: Any, shape: Any, mode: str) -> Any:
        absent = graph.op("Constant", value_t=torch.zeros(0))
        filtering = {"mode_s": mode.removeprefix("bi"), "antialias_i": 1, "cubic_coeff_a_f": -0.5}
        return graph.op("Resize", planes, absent, absent, shape, exclude_outside_i=1, **filtering)
