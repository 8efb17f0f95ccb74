"""What `--set` can change. Each model is a hub name or a local folder."""

from typing import Literal

import msgspec


class Options(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    encoder: str = "facebook/dinov2-small"
    edges: str = "timm/resnet18.a1_in1k"
    detector: str = "facebook/detr-resnet-50"
    precision: Literal["auto", "int8", "float32", "bfloat16"] = "auto"
