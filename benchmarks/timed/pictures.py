"""Previews, thumbnails and tiles of large images, and a folder of photos on slow storage."""

import io
import itertools
import sys
import time
from functools import partial

import numpy as np
import tifffile
from PIL import Image, ImageOps

from iadet import Project
from timed import painting, slow
from timed.clock import SAME, TENFOLD, command, p95, python
from timed.inputs import photo, write_labels, write_photos
from timed.labelling import TURN, time_turns
from timed.running import annotating, editing, serving

PHOTO, SLOWED = (6000, 4000), [sys.executable, "-P", slow.__file__]
LEAST_TO_LABEL = 10


def run(megapixels, kept, scratch):
    picture, turn = photo(*[round(1000 * megapixels**0.5)] * 2), Image.Exif()
    turn[0x0112] = 6
    picture.save(scratch / "1.jpg", quality=90)
    picture.save(scratch / "2.jpg", quality=90, exif=turn)
    tifffile.imwrite(scratch / "3.tif", np.asarray(picture.getchannel(0), np.uint16) * 16)
    del picture
    with Project(scratch) as project:
        project.folder.scan()
        steps = {
            "The page's picture of a turned JPEG": (TENFOLD, "2/picture", partial(project.picture, 2)),
            "The same of a 16-bit TIFF": (TENFOLD, "3/picture", partial(project.picture, 3)),
            "Thumbnail": (TENFOLD, "1/thumbnail", partial(project.crop, 1)),
            "First tile": (TENFOLD, "1/tiles/0/0/0", partial(project.tile, 1, 0, 0, 0)),
            "A further tile": (SAME, "1/tiles/0/1/1", partial(project.tile, 1, 0, 1, 1)),
        }
        python("Baseline: Pillow's transpose, thumbnail and save", TENFOLD, partial(with_pillow, scratch / "2.jpg"))
        for feature, (job, _, act) in steps.items():
            python(feature, job, act)
    with serving(scratch, scratch / ".iadet") as server:
        for feature, (job, path, _) in steps.items():
            server.time(feature, job, partial(server.call, f"GET /images/{path}"))


def with_pillow(path):
    with Image.open(path) as image:
        upright = ImageOps.exif_transpose(image)
    upright.thumbnail((4096, 4096))
    upright.save(io.BytesIO(), "JPEG", quality=92)


def run_slow(count, kept, scratch):
    images, labels = scratch / "photos", scratch / "labels.json"
    write_labels(labels, write_photos(images, count, PHOTO, different=2, quality=92), PHOTO, split=None)
    imported = "--project", scratch / "imported"
    command("Import", TENFOLD, "import", images, labels, *imported, program=SLOWED)
    options = "--format", "yolo", "--out", scratch / "yolo", *imported
    command("Export yolo with copies and a new split", TENFOLD, "export", images, *options, program=SLOWED)
    if count < LEAST_TO_LABEL:
        return
    with serving(images, scratch / "page", "--classes", "thing", program=SLOWED) as server, editing(server) as editor:
        painting.time_next_images(editor, TURN, 6, 1000)
    with serving(images, scratch / "http", program=SLOWED) as server:
        with server.time.waits(TURN, SAME, p95) as waits, annotating(server, waits):
            time.sleep(1.5)
        server.time("Thumbnail", SAME, partial(server.call, "GET /images/1/thumbnail"), 3)
        columns = itertools.count()
        server.time("A further tile", SAME, lambda: server.call(f"GET /images/1/tiles/0/{next(columns)}/0"), 9)
    slow.slow_down(images)
    with Project(images, scratch / "python") as project:
        project.folder.scan()
        python("Read every header", TENFOLD, lambda: project.folder.measure_all(range(1, count + 1)))
        time_turns(project, TURN, 4)
