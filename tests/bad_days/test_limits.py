"""Input past each limit, given to the real command under a cap on memory and on processor time."""

import http.client
import json
import os
import struct
import sys
import zlib

import psutil
import pytest
from format_samples import YOLO_CAT, coco, held, write
from serving import Server, eventually, iadet

from iadet import Project, limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the caps")

DEEP = 100_000
SIZE = (120, 80)
ONE_THREAD = os.environ | {"OPENBLAS_NUM_THREADS": "1"}


def cap(pid=None):
    process = psutil.Process(pid)
    process.rlimit(psutil.RLIMIT_DATA, (2**30, 2**30))
    process.rlimit(psutil.RLIMIT_CPU, (20, 20))


def too_large(folder):
    with (folder / "labels.json").open("wb") as file:
        file.truncate(limits.MAX_LABEL_FILE_BYTES + 1)


SOURCES = {
    "boxes": (lambda: coco({"1.png": [("cat", 1, 1, 9, 9)] * (limits.MAX_BOXES_PER_IMAGE + 1)}, size=SIZE), "50,000"),
    "classes": (lambda: coco({"1.png": []}, {f"c{n}": n for n in range(limits.MAX_CLASSES + 1)}, SIZE), "10,000"),
    "name": (lambda: coco({"1.png": []}, {"c" * (limits.MAX_NAME_LENGTH + 1): 1}, SIZE), "200"),
    "json": (lambda: '{"images": ' + "[" * DEEP + "]" * DEEP + "}", "nested too deeply"),
    "yaml": (lambda: "names: " + "[" * DEEP + "]" * DEEP, "nested too deeply"),
    "xml": (lambda: "<annotation>" + "<object>" * DEEP + "</object>" * DEEP + "</annotation>", "labels.xml"),
}


@pytest.mark.parametrize("kind", [*SOURCES, "bytes"])
def test_a_label_file_past_a_limit_is_refused(labelled, tmp_path, kind):
    name = f"labels.{kind if kind in ('yaml', 'xml') else 'json'}"
    (source := tmp_path / "source").mkdir()
    make, words = SOURCES.get(kind, (None, "2 GiB"))
    write(source, {name: make(), "1.txt": YOLO_CAT}) if make else too_large(source)
    done = iadet("import", labelled, source / name, preexec_fn=cap, env=ONE_THREAD)
    assert done.returncode == 1 and words in done.stderr and len(done.stderr.splitlines()) == 1, done.stderr[-500:]
    with Project(labelled) as project:
        assert list(held(project)) == ["0.png"] and len(project.classes) == 1


def test_the_server_refuses_what_is_past_a_limit_and_takes_what_is_at_it(labelled):
    header = b"IHDR" + struct.pack(">IIBBBBB", limits.MAX_PIXELS // 20_000 + 1, 20_000, 8, 2, 0, 0, 0)
    whole = (labelled / "1.png").read_bytes()
    (labelled / "huge.png").write_bytes(whole[:12] + header + struct.pack(">I", zlib.crc32(header)) + whole[33:])
    with Server("annotate", labelled, "--learner", "none", env=ONE_THREAD) as server:
        cap(server.process.pid)
        image = server.next()
        huge = eventually(lambda: server.http.get("/images?search=huge").json()["images"])
        refused = server.http.get(f"/images/{huge[0]['id']}/picture")
        assert refused.status_code == 422 and "pixels" in refused.text

        def put(content):
            address = f"/images/{image['id']}/annotation"
            return server.http.put(address, content=content, headers={"Content-Type": "application/json"})

        boxes = [{"label": "cat", "box": [1, 1, 9, 9]}] * limits.MAX_BOXES_PER_IMAGE
        assert "50,000 boxes" in put(json.dumps({"revision": 0, "done": True, "boxes": [*boxes, boxes[0]]})).text
        assert put("[" * DEEP + "]" * DEEP).status_code in (400, 422)
        for count, status in ((limits.MAX_REQUEST_VALUES // 2 - 9, 422), (limits.MAX_REQUEST_BYTES // 4, 413)):
            assert put('{"revision":0,"done":true,"boxes":[' + "{}," * count + "{}]}").status_code == status

        connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
        headers = {"Authorization": f"Bearer {server.token}", "Content-Length": limits.MAX_REQUEST_BYTES + 1}
        connection.request("POST", "/api/classes", headers=headers)
        assert connection.getresponse().status == 413
        connection.close()

        assert put(json.dumps({"revision": 0, "done": True, "boxes": boxes})).json()["revision"] == 1
