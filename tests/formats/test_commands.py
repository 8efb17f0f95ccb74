"""Import and export through the command and the server."""

import io
import json
import zipfile

from format_samples import CAT, DOG, coco, pictures, tree, voc, write
from serving import Server, iadet


def test_import_export_and_undo(tmp_path):
    images, out = pictures(tmp_path / "images", "a.jpg", "b.jpg", "c.jpg"), tmp_path / "out.json"
    source = write(tmp_path / "labels", {"a.xml": voc(CAT, DOG), "b.xml": voc(), "gone.xml": voc(CAT)})
    said = iadet("import", images, source).stdout
    assert "Imported 2 boxes on 2 images from Pascal VOC" in said
    assert "1 image taken as empty" in said
    assert "left out (gone.xml)" in said
    assert "Left out 1 unfinished image" in iadet("export", images, "--format", "coco", "--out", out).stdout
    assert len(json.loads(out.read_text())["annotations"]) == 2
    assert "Restored 2 images" in iadet("undo-import", images).stdout


def test_a_refusal_is_one_message_and_leaves_no_project(tmp_path):
    images, source = pictures(tmp_path / "images", "a.jpg"), write(tmp_path / "labels", {"a.xml": voc(CAT)[:-9]})
    before = sorted(tmp_path.rglob("*")), tree(tmp_path)
    for words in (("import", images, source), ("import", images, source, "--project", tmp_path / "project")):
        done = iadet(*words)
        assert done.returncode == 1
        assert done.stderr.count("\n") == 1
        assert "a.xml, line 4" in done.stderr
    assert "no project here" in iadet("export", images, "--out", tmp_path / "c.json").stderr
    assert (sorted(tmp_path.rglob("*")), tree(tmp_path)) == before


def test_a_running_server_shows_an_import_and_serves_downloads(tmp_path):
    images = pictures(tmp_path / '写真 "1"', "a.jpg", "b.jpg")
    source = write(tmp_path, {"c.json": coco({"a.jpg": [CAT]})}) / "c.json"
    with Server("annotate", images, "--port", 0, "--learner", "none") as server:
        assert iadet("import", images, source).returncode == 0
        draft = server.next()
        assert draft["path"] == "b.jpg"
        server.save(draft, [("dog", DOG[1:])], done=False)
        reply = server.http.get("/export", params={"format": "coco"})
        assert (len(reply.json()["images"]), reply.headers["X-Unfinished"]) == (1, "1")
        assert reply.headers["Content-Disposition"].startswith("attachment; filename*=utf-8''%E5%86%99")
        reply = server.http.get("/export", params={"format": "yolo", "unfinished": "true"})
        names = {name.rpartition("/")[2] for name in zipfile.ZipFile(io.BytesIO(reply.content)).namelist()}
        assert names >= {"a.jpg", "a.txt", "b.jpg", "b.txt", "data.yaml"}
        assert server.http.get("/export", params={"format": "pdf"}).status_code == 422
