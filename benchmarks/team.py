"""Robot annotators on one server at once: is any image served twice, is any save lost, and how long do they wait?

python benchmarks/team.py [--annotators 8] [--images 10000] [--seconds 10] [--pause 0.2] [--learner none]
"""

import argparse
import http.client
import io
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from urllib.parse import quote

import numpy as np
from PIL import Image

from iadet import Project


def write_images(folder, count):
    encoded = io.BytesIO()
    shapes = np.random.default_rng(0).integers(0, 255, (3, 4, 3), np.uint8)
    Image.fromarray(shapes).resize((320, 240)).save(encoded, "JPEG", quality=40)
    for index in range(count):
        (folder / f"{index:06}.jpg").write_bytes(encoded.getvalue() + index.to_bytes(4, "big"))


def annotate(name, port, token, options):
    """Returns what was saved as (path, name, box), and each wait from a save's start to the next image's picture."""
    headers = {"Authorization": f"Bearer {token}", "X-Annotator": quote(name), "Content-Type": "application/json"}
    saved, waits, chance = [], [], random.Random(name)

    def call(method, path, body=None):
        connection.request(method, f"/api{path}", body and json.dumps(body).encode(), headers)
        reply = connection.getresponse()
        content = reply.read()
        assert reply.status in (200, 204), (reply.status, content)
        return content

    def next_image():
        if image := json.loads(call("POST", "/next") or "null"):
            call("GET", f"/images/{image['id']}/picture")
        return image

    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        image, end = next_image(), time.monotonic() + options.seconds
        while image and time.monotonic() < end:
            time.sleep(chance.uniform(0, 2 * options.pause))
            box = (chance.randrange(100), chance.randrange(100), 200, 200)
            save = {"revision": image["revision"], "done": True, "boxes": [{"label": "thing", "box": box}]}
            start = time.perf_counter()
            call("PUT", f"/images/{image['id']}/annotation", save)
            saved.append((image["path"], name, box))
            image = next_image()
            waits.append(time.perf_counter() - start)
    return saved, waits


def run(folder, options):
    command = [sys.executable, "-m", "iadet", "annotate", folder, "--no-browser", "--team", "--classes", "thing"]
    with subprocess.Popen([*command, "--learner", options.learner], stdout=subprocess.PIPE, text=True) as server:
        try:
            port, token = next(filter(None, map(re.compile(r":(\d+)/\?token=(\S+)").search, server.stdout))).groups()
            names = [f"机器人 {number}" for number in range(options.annotators)]
            with ThreadPoolExecutor(len(names)) as pool:
                return list(pool.map(partial(annotate, port=int(port), token=token, options=options), names))
        finally:
            server.kill()  # so that only what was on the disk at each reply counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--annotators", type=int, default=8)
    parser.add_argument("--images", type=int, default=10_000)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--pause", type=float, default=0.2, help="a robot's mean time on an image")
    parser.add_argument("--learner", default="none")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        write_images(Path(folder), options.images)
        results = run(folder, options)
        with Project(folder) as project:
            stored = {(done.path, done.author, done.boxes[0].box) for done in project.annotations()}
    saved = [save for saves, _ in results for save in saves]
    twice, lost = len(saved) - len({path for path, _, _ in saved}), len(set(saved) - stored)
    median, p95, most = np.percentile([wait * 1000 for _, waits in results for wait in waits], [50, 95, 100])
    print(f"{len(saved):,} saves by {options.annotators}: {twice} images served twice, {lost} saves lost")
    print(f"from a save to the next picture: median {median:.0f} ms, p95 {p95:.0f} ms, longest {most:.0f} ms")
    sys.exit(bool(twice or lost))


if __name__ == "__main__":
    main()
