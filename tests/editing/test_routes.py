"""The editor's routes as an outside program meets them."""

import io
import re
from pathlib import Path

from PIL import Image
from serving import Server

MANUAL = "".join(page.read_text() for page in (Path(__file__).parents[2] / "docs").glob("*.md"))
HUGE = 2**70


def test_routes_are_documented_and_refuse_bad_input_clearly(photos):
    with Server("annotate", photos, "--classes", "cat", "--learner", "none") as server:
        http = server.http
        served = {
            (method.upper(), re.sub(r"{\w+}", "{}", path))
            for path, methods in http.get("/openapi.json").json()["paths"].items()
            for method in methods
        }
        assert served <= set(re.findall(r"`([A-Z]+) (/api/[^`?]+)", re.sub(r"{\w+}", "{}", MANUAL)))

        image = f"/images/{server.save(server.next(), [('cat', [10, 10, 50, 30])])['id']}"
        for path, size in [
            ("tiles/1/0/0", (60, 40)),
            ("thumbnail?size=30", (30, 20)),
            ("crop?x1=10&y1=10&x2=50&y2=30", (40, 20)),
        ]:
            assert Image.open(io.BytesIO(http.get(f"{image}/{path}").content)).size == size

        (box,) = http.get("/boxes?label=cat").json()
        before = http.get("/status").json()
        for status, method, path, body in [
            (422, "GET", "/images?subset=finished", None),
            (422, "GET", f"/images?offset={HUGE}", None),
            (404, "GET", "/images?label=dog", None),
            (404, "GET", f"/images/{HUGE}/place", None),
            (404, "GET", f"{image}/tiles/{HUGE}/0/0", None),
            (404, "GET", f"{image}/tiles/0/-1/0", None),
            (422, "GET", f"{image}/crop?x1=nan&y1=0&x2=5&y2=5", None),
            (422, "GET", f"{image}/crop?x1=500&y1=0&x2=600&y2=5", None),
            (422, "GET", f"{image}/thumbnail?size=0", None),
            (422, "POST", "/classes", {"name": " "}),
            (422, "PATCH", "/classes/1", {"colour": "#12345"}),
            (404, "DELETE", f"/classes/{HUGE}", None),
            (422, "POST", "/classes/1/merge", {"into": 1}),
            (409, "POST", f"{image}/reopen", {"revision": 0}),
            (422, "POST", "/boxes/remove", {"boxes": []}),
            (409, "POST", "/boxes/relabel", {"boxes": [box | {"revision": HUGE}], "label": "dog"}),
            (404, "POST", f"/batches/{HUGE}/undo", None),
        ]:
            reply = http.request(method, path, json=body)
            assert (path, reply.status_code, type(reply.json()["detail"])) == (path, status, str)
        after = http.get("/status").json()
        assert (after["classes"], after["counts"]["boxes"]) == (before["classes"], before["counts"]["boxes"])
