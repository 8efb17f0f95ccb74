"""Images a second and peak memory of `iadet predict`, beside the `transformers` pipeline with DETR-R50.

    python benchmarks/predict.py IMAGES --model photos/ --model model.onnx
    python benchmarks/predict.py IMAGES --model photos/ --counts 1000 10000 --no-peer

Each run is a process of its own, on links to the images of IMAGES, which repeat if there are too few. "Steady" is
the rate after the first tenth of the images, and "whole" includes starting and writing.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

PEER = "facebook/detr-resnet-50"


def run_peer(folder: Path) -> list[float]:
    from transformers import pipeline

    detect = pipeline("object-detection", PEER, device="cpu")
    moments = []
    for path in sorted(folder.iterdir()):
        detect(str(path))
        moments.append(time.perf_counter())
    return moments


def run_ours(folder: Path, model: str, ray: str | None) -> list[float]:
    from iadet.cli.models import use_worker_environment

    use_worker_environment()
    from iadet.models.model import Model

    moments: list[float] = []

    def note(stage: str, done: int, total: int) -> None:
        if stage == "Predicting":
            moments.extend([time.perf_counter()] * (done - len(moments)))

    Model(model, device="cpu").predict_files(folder, folder.with_suffix(".json"), ray=ray, progress=note)
    return moments


def measure(folder: Path, model: str, ray: str | None) -> dict[str, float]:
    started = time.perf_counter()
    moments = run_peer(folder) if model == PEER else run_ours(folder, model, ray)
    warm = len(moments) // 10
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    steady = (len(moments) - 1 - warm) / (moments[-1] - moments[warm])
    return {"steady": steady, "whole": len(moments) / (time.perf_counter() - started), "peak": peak}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("images", type=Path)
    parser.add_argument("--model", action="append", required=True, help="A project or an exported model; repeatable.")
    parser.add_argument("--counts", type=int, nargs="+", default=[60])
    parser.add_argument("--peer", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--ray", help="As for `iadet predict`. The peak is then that of the driver alone.")
    parser.add_argument("--one", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        print(json.dumps(measure(options.images, options.model[0], options.ray)))
        return

    from iadet.images.scan import Walk

    sources = [options.images.resolve() / file.path for file in Walk(options.images)]
    print("| Model | Images | Steady, images/s | Whole, images/s | Peak, MB |\n|---|---|---|---|---|")
    for count in options.counts:
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch, "images")).mkdir()
            for number, source in enumerate(islice(cycle(sources), count)):
                (folder / f"{number:07}{source.suffix}").symlink_to(source)
            for model in options.model + [PEER] * options.peer:
                command = [sys.executable, __file__, str(folder), "--one", "--model", model]
                command += ["--ray", options.ray] if options.ray else []
                said = subprocess.check_output(command, env=os.environ | {"TRANSFORMERS_VERBOSITY": "error"})
                row = json.loads(said.splitlines()[-1])
                print(
                    f"| {model} | {count:,} | {row['steady']:.2f} | {row['whole']:.2f} | {row['peak']:,.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
