"""Times the folder scan and the making of pictures, on generated files.

python benchmarks/images.py [--files 100000] [--only folder|pictures]
"""

import argparse
import io
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image, ImageOps

from iadet.images.decode import read_header
from iadet.images.preview import preview
from iadet.images.tiles import crop, tile
from iadet.project import Project
from iadet.records import Box

IDLE_SECONDS = 5


@contextmanager
def timed(name):
    start = time.perf_counter()
    yield
    print(f"{name:58} {(time.perf_counter() - start) * 1000:9.1f} ms", flush=True)


def photo(width, height):
    """Smooth shapes under grain, which compresses about as a photograph does."""
    rng = np.random.default_rng(0)
    shapes = Image.fromarray(rng.integers(0, 240, (30, 40, 3), np.uint8)).resize((width, height))
    grain = rng.integers(0, 12, (256, width, 1), np.uint8)
    return Image.fromarray(np.asarray(shapes) + np.resize(grain, (height, width, 1)))


def folder(scratch, count):
    root, encoded = scratch / "images", io.BytesIO()
    photo(160, 120).save(encoded, "JPEG", quality=40)
    paths = [root / f"{index // 1000:03}" / f"{index:06}.jpg" for index in range(count)]
    for index, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encoded.getvalue() + index.to_bytes(4, "big"))
    with Project(root) as project:
        with timed(f"first scan of {count:,} files"):
            project.folder.scan()
        with timed("scan with nothing changed"):
            project.folder.scan()
        with timed("read and store every header"):
            project.folder.measure_all(range(1, count + 1))
        with timed("  baseline: Pillow's open and size alone"):
            for path in paths:
                with Image.open(path) as image:
                    assert image.width
        for image_id in range(1, 101):
            project.save(image_id, [Box("thing", (1, 1, 9, 9))])
        project.folder.hash_labelled()
        (root / "000").rename(root / "moved")
        with timed("scan after a folder of 1,000 was renamed"):
            assert project.folder.scan().renamed == min(count, 1000)
        checked = []
        with project.folder.watching(checked.append):
            while not checked:
                time.sleep(0.1)
            start = time.process_time()
            time.sleep(IDLE_SECONDS)
            print(f"{'idle watcher, share of one core':58} {(time.process_time() - start) / IDLE_SECONDS:11.2%}")


def pictures(scratch):
    turned = Image.Exif()
    turned[0x0112] = 6
    files = {
        "12 MP JPEG": ((4000, 3000), {}),
        "12 MP JPEG, turned": ((4000, 3000), {"exif": turned}),
        "24 MP JPEG": ((6000, 4000), {}),
        "100 MP JPEG": ((10_000, 10_000), {}),
    }
    for name, (size, options) in files.items():
        path = scratch / f"{name}.jpg"
        photo(*size).save(path, quality=90, **options)
        with timed(f"{name}: the page's picture"):
            preview(path)
        with timed("  baseline: Pillow's transpose, thumbnail and save"), Image.open(path) as image:
            upright = ImageOps.exif_transpose(image)
            upright.thumbnail((4096, 4096))
            upright.save(io.BytesIO(), "JPEG", quality=92)
        with timed("  thumbnail"):
            crop(path, None, 160)
    with timed("100 MP JPEG: first tile"):
        tile(path, 0, 0, 0)
    with timed("  each further tile"):
        tile(path, 0, 5, 5)
    tifffile.imwrite(path := scratch / "deep.tif", np.asarray(photo(2048, 2048))[..., 0].astype(np.uint16) * 16)
    read_header(path)
    with timed("4 MP 16-bit TIFF: the page's picture"):
        preview(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--only", choices=["folder", "pictures"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        if options.only != "pictures":
            folder(Path(directory), options.files)
        if options.only != "folder":
            pictures(Path(directory))
