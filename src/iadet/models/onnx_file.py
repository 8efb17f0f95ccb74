"""An exported model: one ONNX file, with what a program must know of it in its metadata."""

import json
import os
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from PIL import Image

from iadet.errors import ModelError, first_line
from iadet.images.decode import load
from iadet.learners.protocol import Exported, Picture, Prediction
from iadet.records import LabelClass

FORMAT = 1
MOST_BYTES = 2**31
"""Of any ONNX file that holds its own weights."""
ADVICE = "write one with `iadet export-model`"


class Metadata(msgspec.Struct):
    """Each field is one entry, as JSON. The lists go by the graph's `labels`."""

    iadet_format: int
    classes: list[str]
    coco_ids: list[int]
    yolo_ids: list[int]
    input_size: int
    threshold: float

    def label_classes(self) -> list[LabelClass]:
        rows = zip(self.classes, self.coco_ids, self.yolo_ids, strict=True)
        return [LabelClass(label, *row) for label, row in enumerate(rows)]


def describe(path: Path, exported: Exported, classes: list[LabelClass]) -> None:
    """Add the metadata to a learner's graph, and make sure that it runs."""
    import onnx

    by_id = {item.id: item for item in classes}
    listed = [by_id[class_id] for class_id in exported.class_ids]
    numbers = [item.coco_id for item in listed], [item.yolo_id for item in listed]
    metadata = Metadata(FORMAT, [item.name for item in listed], *numbers, exported.input_size, exported.threshold)
    graph = onnx.load_model_from_string(path.read_bytes())
    onnx.helper.set_model_props(graph, {key: json.dumps(value) for key, value in msgspec.to_builtins(metadata).items()})
    content = graph.SerializeToString()
    try:
        _session(content, "cpu", None).run(None, {"image": np.zeros((48, 64, 3), np.uint8)})
    except Exception as error:  # ONNX Runtime's errors share no other base
        cause = first_line(error)
        raise ModelError(f"this network does not run as ONNX; predict from the project instead: {cause}") from error
    path.write_bytes(content)


def read(path: Path) -> tuple[bytes, Metadata]:
    import onnx

    if path.stat().st_size > MOST_BYTES:
        raise ModelError(f"{path}: too large to be an exported model; {ADVICE}")
    content = path.read_bytes()
    try:
        entries = {entry.key: entry.value for entry in onnx.load_model_from_string(content).metadata_props}
    except Exception as error:  # protobuf's own
        raise ModelError(f"{path}: not an ONNX file, or one cut short; copy it again, or {ADVICE}") from error
    if "iadet_format" not in entries:
        raise ModelError(f"{path}: not a model from IAdet; {ADVICE}, or give a project's folder")
    try:
        if int(entries["iadet_format"]) > FORMAT:
            raise ModelError(f"{path}: written by a newer IAdet (format {entries['iadet_format']}); upgrade to use it")
        metadata = msgspec.convert({key: json.loads(entries[key]) for key in Metadata.__struct_fields__}, Metadata)
        metadata.label_classes()
    except (KeyError, ValueError) as error:
        raise ModelError(f"{path}: its metadata is damaged ({error}); {ADVICE}") from error
    return content, metadata


class OnnxDetector:
    def __init__(self, path: Path, content: bytes, metadata: Metadata, device: str, threads: int | None) -> None:
        self._path, self._metadata = path, metadata
        try:
            self._session = _session(content, device, threads)
        except ModelError:
            raise
        except Exception as error:
            raise ModelError(f"{path}: cannot be loaded ({first_line(error)}); {ADVICE}") from error
        self.device = "cuda" if "CUDAExecutionProvider" in self._session.get_providers() else "cpu"

    def predict(self, picture: Picture) -> Prediction:
        share = min(self._metadata.input_size / max(picture.width, picture.height), 1)
        size = max(round(picture.width * share), 1), max(round(picture.height * share), 1)
        pixels = np.asarray(load(picture.path, size).resize(size, Image.Resampling.BICUBIC))
        try:
            boxes, scores, labels = self._session.run(["boxes", "scores", "labels"], {"image": pixels})
        except Exception as error:
            raise ModelError(f"{self._path}: failed on {picture.path}: {first_line(error)}") from error
        scale = np.array([picture.width / size[0], picture.height / size[1]] * 2, np.float32)
        return Prediction(boxes * scale, labels, scores, scores > self._metadata.threshold)


def _session(content: bytes, device: str, threads: int | None) -> Any:
    """From bytes, so that a graph cannot name files beside it."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime  # type: ignore[import-untyped,unused-ignore]

    onnxruntime.disable_telemetry_events()
    options, providers = onnxruntime.SessionOptions(), list[Any](["CPUExecutionProvider"])
    options.intra_op_num_threads, options.log_severity_level = threads or 0, 4
    options.enable_mem_pattern = False  # it would keep a plan for each size of image
    kind, _, index = device.partition(":")
    if kind in ("auto", "cuda") and "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        providers.insert(0, ("CUDAExecutionProvider", {"device_id": index or "0"}))
    elif kind not in ("auto", "cpu"):
        raise ModelError(
            f"the device {device!r} cannot be used: an ONNX file runs on cpu, or cuda with onnxruntime-gpu"
        )
    return onnxruntime.InferenceSession(content, options, providers)
