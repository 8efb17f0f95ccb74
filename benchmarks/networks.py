"""Core-seconds an image for each frozen network: as the learner runs it, and in other runtimes at the same size.

    python benchmarks/networks.py PHOTO

OpenVINO is measured if it is installed; switch its usage reports off first, with `opt_in_out --opt_out`.
"""

import os
import sys
import tempfile
import time
import warnings
from importlib.util import find_spec
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from PIL import Image
from transformers import AutoModel, AutoModelForObjectDetection

from iadet.learners.device import choose_device, has_bfloat16
from iadet.learners.fused.frozen import as_input, as_pixels, choose_precision, freeze, running
from iadet.learners.fused.options import Options
from iadet.learners.pretrained import loading
from iadet.learners.protocol import LearnerSettings

CPU, REPEATS = torch.device("cpu"), 3


def seconds(run):
    run()
    started = time.process_time()
    for _ in range(REPEATS):
        run()
    return (time.process_time() - started) / REPEATS


def onnx_runtime(path, pixels):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    return seconds(lambda: session.run(None, {"pixels": pixels.numpy()}))


def others(network, pixels, folder):
    yield "transformers, float32", seconds(lambda: network(pixels))
    if has_bfloat16(CPU):
        with running(CPU, "bfloat16"):
            yield "transformers, bfloat16", seconds(lambda: network(pixels))
    torch.onnx.export(network, (pixels,), folder / "float.onnx", input_names=["pixels"], dynamo=False)
    yield "ONNX Runtime, float32", onnx_runtime(folder / "float.onnx", pixels)
    quantize_dynamic(folder / "float.onnx", folder / "int8.onnx", reduce_range=True)
    yield "ONNX Runtime, dynamic int8", onnx_runtime(folder / "int8.onnx", pixels)
    if find_spec("openvino"):
        import openvino

        compiled = openvino.Core().compile_model(folder / "float.onnx", "CPU", {"INFERENCE_NUM_THREADS": 1})
        yield "OpenVINO", seconds(lambda: compiled(pixels.numpy()))


def main(photo):
    torch.set_num_threads(1)
    image, options, precision = Image.open(photo).convert("RGB"), Options(), choose_precision("auto", CPU)
    cases = {}
    for name, kind, size in [
        (options.encoder, AutoModel, (448, 336)),
        (options.detector, AutoModelForObjectDetection, (800, 600)),
    ]:
        with loading(name):
            cases[name] = kind.from_pretrained(name).eval(), as_input(as_pixels(image.resize(size), CPU))
        with tempfile.TemporaryDirectory() as folder:
            for runtime, spent in others(cases[name][0], cases[name][1].contiguous(), Path(folder)):
                print(f"{name}  {runtime}: {spent:.2f}", flush=True)
    choose_device(LearnerSettings(device="cpu"))  # last, since it changes how the whole process takes memory
    for name, (network, pixels) in cases.items():
        frozen = freeze(network, CPU, precision)
        print(f"{name}  IAdet, {precision}: {seconds(lambda: frozen(pixels)):.2f}")  # noqa: B023


if __name__ == "__main__":
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        main(sys.argv[1])
