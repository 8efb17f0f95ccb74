"""The commands, and the routes with a real server and its worker."""

import json
import shutil

from serving import Server, eventually, iadet


def serving(project, *options):
    return Server("annotate", project.layout.images, "--port", 0, "--learner", *options)


def ended(server):
    return eventually(lambda: (job := server.http.get("/job").json())["state"] != "running" and job)


def test_the_commands(begun, truth):
    folder = begun.layout.images
    begun.save("03.png", truth["03.png"][1:])
    assert "Too few random images are done: 0 of 20." in iadet("estimate", folder).stdout
    assert "03.png: missing" in iadet("find-mistakes", folder, "--learner", "spotter").stdout
    assert json.loads(iadet("find-mistakes", folder, "--list", "--json").stdout)["total"] == 1
    assert "labelled 40 images, and found objects in 30" in iadet("label-rest", folder, "--learner", "spotter").stdout
    assert "of 40 images" in iadet("undo-label-rest", folder).stdout
    refused = iadet("undo-label-rest", folder)
    assert refused.returncode and refused.stderr.endswith("nothing to undo\n")


def test_both_jobs_over_http_with_a_cancel_and_a_deleted_cache(begun, truth):
    begun.save("03.png", truth["03.png"][1:])
    with serving(begun, "spotter", "--set", "seconds=0.1") as server:
        http = server.http
        assert http.get("/job").json() is None
        assert http.get("/estimate").json()["precision"] is None
        assert http.post("/job", json={"kind": "rest"}).json()["state"] == "running"
        assert "busy" in http.post("/job", json={"kind": "mistakes"}).json()["detail"]
        eventually(lambda: http.get("/job").json()["done"])
        job = http.delete("/job").json()
        assert (job["state"], job["total"]) == ("cancelled", 40)
        assert 0 < http.get("/model-boxes").json()["labelled"] == job["done"] < 40

        http.post("/job", json={"kind": "rest"})
        eventually(lambda: http.get("/job").json()["done"])
        shutil.rmtree(begun.layout.cache / "job", ignore_errors=True)
        assert ended(server)["state"] == "done"
        page = http.get("/model-boxes", params={"limit": 1}).json()
        assert (page["labelled"], page["total"], page["images"][0]["boxes"][0]["origin"]) == (40, 30, "model")
        counts = [http.get("/export", params={"model_boxes": on}).headers["X-Images"] for on in (False, True)]
        assert counts == ["20", "50"]
        assert http.delete("/model-boxes").json() == {"images": 40}

        http.post("/job", json={"kind": "mistakes"})
        assert ended(server)["state"] == "done"
        (found,) = http.get("/mistakes").json()["mistakes"]
        assert (found["path"], found["reason"], found["box"]) == ("03.png", "missing", list(truth["03.png"][0].box))
        dismissed = http.post(f"/mistakes/{found['image_id']}/dismiss", json={"revision": found["revision"]})
        assert dismissed.status_code == 204 and http.get("/mistakes").json()["total"] == 0
        undone = [http.delete("/mistakes/dismissals", params={"image_id": found["image_id"] + step}) for step in (1, 0)]
        assert [reply.json() for reply in undone] == [{"images": 0}, {"images": 1}]
        assert http.get("/mistakes").json()["mistakes"] == [found]


def test_a_job_says_why_it_cannot_start_or_go_on(begun):
    with serving(begun, "none") as server:
        refused = server.http.post("/job", json={"kind": "rest"})
        assert (refused.status_code, refused.json()["detail"]) == (422, "no model is running")
    with serving(begun, "spotter", "--set", "broken=1") as server:
        server.http.post("/job", json={"kind": "rest"})
        job = ended(server)
        assert job["state"] == "failed" and "out of memory" in job["message"]
