"""Reading and writing COCO, VOC and YOLO, beside supervision.

    python benchmarks/formats.py make /tmp/set --images 10000
    python benchmarks/formats.py run /tmp/set [--formats coco voc yolo]

`make` writes 320 x 240 JPEGs with ten boxes each, and their labels in the three formats. `run` times each job
once, in a process of its own, and prints seconds and peak memory:

    read       label files to boxes in pixels, each paired with its image file
    write      boxes in memory to label files, with no copies of the images
    command    the whole of `iadet import` into a new project, and of `iadet export` from it

Only `command` includes starting Python and its imports. `--tools sv-read` leaves out supervision's slow writing.
"""

import argparse
import io
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

SIZE = (320, 240)
BOXES_AN_IMAGE = 10
CLASSES = [f"class {number}" for number in range(20)]
SOURCES = {"coco": "coco.json", "voc": "voc", "yolo": "yolo"}


def make(folder: Path, count: int) -> None:
    from PIL import Image

    from iadet.formats.labels import Dataset, LabelledImage, Shape
    from iadet.records import LabelClass

    (folder / "images").mkdir(parents=True)
    picture, random = io.BytesIO(), np.random.default_rng(0)
    Image.new("RGB", SIZE, "olive").save(picture, "JPEG")
    images = []
    for number in range(1, count + 1):
        (folder / "images" / f"{number:07}.jpg").write_bytes(picture.getvalue())
        corner = random.uniform(0, 150, (BOXES_AN_IMAGE, 2))
        boxes = np.hstack([corner, corner + random.uniform(5, 90, corner.shape)]).round(2).tolist()
        shapes = [Shape(CLASSES[random.integers(len(CLASSES))], tuple(box)) for box in boxes]
        images.append(LabelledImage(number, f"{number:07}.jpg", *SIZE, shapes, "train"))
    classes = [LabelClass(place + 1, name, place + 1, place) for place, name in enumerate(CLASSES)]
    for name, source in SOURCES.items():
        write_ours(name, Dataset(folder / "images", classes, images), folder / source)


def write_ours(name: str, dataset, out: Path) -> None:
    from iadet.formats import WRITERS, FileWriter, output

    writer = WRITERS[name]
    if isinstance(writer, FileWriter):
        output.write_file(out, writer.write(dataset))
    else:
        output.write_folder(out, writer.write(dataset), dataset, overwrite=False, shared=False)


def time_ours(name: str, folder: Path, out: Path) -> tuple[float, float, int]:
    from iadet import formats
    from iadet.formats.labels import Dataset, LabelledImage, corners_of
    from iadet.formats.matching import match
    from iadet.formats.source import Hints, Source
    from iadet.images.decode import read_header
    from iadet.project.collector import collector_paused
    from iadet.records import LabelClass

    root = folder / "images"
    with collector_paused():
        start = time.perf_counter()
        with Source(folder / SOURCES[name], Hints(root)) as source:
            labels = formats.detect(source).read(source)
        entries = match(labels.entries, str(root), [entry.name for entry in os.scandir(root)]).entries
        if labels.fractions:
            headers = [read_header(f"{root}/{path}") for path in entries]
            sizes = np.array([(header.width, header.height) * 2 for header in headers])
            corners = corners_of(entry.shapes for entry in entries.values()) * sizes.repeat(BOXES_AN_IMAGE, axis=0)
        read = time.perf_counter() - start

        if labels.fractions:
            shapes = (shape for entry in entries.values() for shape in entry.shapes)
            for shape, box in zip(shapes, corners.tolist(), strict=True):
                shape.box = tuple(box)
        images = [LabelledImage(n, path, *SIZE, e.shapes, "train") for n, (path, e) in enumerate(entries.items(), 1)]
        classes = [LabelClass(place + 1, label, place + 1, place) for label, place in labels.yolo_ids.items()]
        start = time.perf_counter()
        write_ours(name, Dataset(root, classes, images), out / SOURCES[name])
        return read, time.perf_counter() - start, sum(len(image.shapes) for image in images)


def time_supervision(name: str, folder: Path, out: Path, writes: bool = True) -> tuple[float, float, int]:
    from supervision import DetectionDataset

    images, start = str(folder / "images"), time.perf_counter()
    if name == "coco":
        dataset = DetectionDataset.from_coco(images, str(folder / "coco.json"))
    elif name == "voc":
        dataset = DetectionDataset.from_pascal_voc(images, str(folder / "voc/Annotations"))
    else:
        dataset = DetectionDataset.from_yolo(images, str(folder / "yolo/labels/train"), str(folder / "yolo/data.yaml"))
    read, boxes = time.perf_counter() - start, sum(map(len, dataset.annotations.values()))
    if not writes:
        return read, math.nan, boxes
    start = time.perf_counter()
    if name == "coco":
        dataset.as_coco(annotations_path=str(out / "coco.json"))
    elif name == "voc":
        dataset.as_pascal_voc(annotations_directory_path=str(out / "voc"))
    else:
        dataset.as_yolo(annotations_directory_path=str(out / "yolo"), data_yaml_path=str(out / "data.yaml"))
    return read, time.perf_counter() - start, boxes


TIMERS = {"iadet": time_ours, "supervision": time_supervision, "sv-read": partial(time_supervision, writes=False)}


def child(*words: object) -> tuple[str, float, int]:
    """A Python process's output, seconds and peak megabytes."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, words)], stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {words}")
    return output, time.perf_counter() - start, usage.ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10)


def run(folder: Path, names: list[str], tools: list[str]) -> None:
    expected = BOXES_AN_IMAGE * len(list((folder / "images").iterdir()))
    print(f"{expected:,} boxes\n{'':18}{'read s':>9}{'write s':>9}{'peak MB':>9}")
    for name in names:
        for tool in tools:
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                if tool == "command":
                    common = [folder / "images", "--project", f"{scratch}/project"]
                    said, read, peak = child("-m", "iadet", "import", *common, folder / SOURCES[name])
                    options = ["--format", name, "--out", f"{scratch}/out", "--no-copy-images"]
                    _, write, export_peak = child("-m", "iadet", "export", *common, *options)
                    boxes, peak = int(said.split()[1].replace(",", "")), max(peak, export_peak)
                else:
                    said, _, peak = child(
                        __file__, "time", folder, "--formats", name, "--tools", tool, "--out", scratch
                    )
                    read, write, boxes = json.loads(said)
            if boxes != expected:
                sys.exit(f"{tool} read {boxes:,} boxes of {name}")
            print(f"{name:6}{tool:12}{read:9.2f}{write:9.2f}{peak:9}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=["make", "run", "time"])
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("--images", type=int, default=10_000)
    parser.add_argument("--formats", nargs="+", choices=SOURCES, default=list(SOURCES))
    parser.add_argument("--tools", nargs="+", choices=[*TIMERS, "command"], default=["iadet", "supervision", "command"])
    parser.add_argument("--out", type=Path, help="where `time`, which `run` starts, writes")
    given = parser.parse_args()
    if given.job == "make":
        make(given.folder, given.images)
    elif given.job == "run":
        run(given.folder, given.formats, given.tools)
    else:
        print(json.dumps(TIMERS[given.tools[0]](given.formats[0], given.folder, given.out)))
