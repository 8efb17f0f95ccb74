from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from choosing_inputs import working, write_pool
from serving import Server

from iadet.selection.messages import Ranking


def test_switching_the_order_and_confirming_empty_images(photos):
    with Server("annotate", photos, "--classes", "cat", "--learner", "none") as server:
        http, first = server.http, server.next()
        assert http.get("/order").json()["choices"] == ["random", "file", "likely", "informative"]
        assert http.put("/order", json={"name": "file"}).json()["name"] == "file"
        assert server.next()["id"] == first["id"]
        like = f"/images/{first['id']}/more-like-this"
        assert http.post(like).json()["like_image"] == first["id"]
        assert http.post(like, json={"box": [-5, 2, 30, 40]}).json()["like_box"] == [0, 2, 30, 40]
        before = http.get("/order").json()
        assert (before["ready"], before["problem"][:8]) == (False, "no model")
        server.save(first, [("cat", [1, 2, 30, 40])], done=False)
        others = [image_id for image_id in range(1, 13) if image_id != first["id"]]
        for method, path, body, status in [
            ("PUT", "/order", {"name": "best"}, 422),
            ("POST", like, {"box": [500, 500, 600, 600]}, 422),
            ("POST", like, {"box": [30, 2, 1, 40]}, 422),
            ("POST", "/images/99/more-like-this", None, 404),
            ("GET", "/likely-empty?limit=0", None, 422),
            ("POST", "/likely-empty/confirm", {"images": []}, 422),
            ("POST", "/likely-empty/confirm", {"images": [*others, 2**70]}, 404),
            ("POST", "/likely-empty/confirm", {"images": [*others, first["id"]]}, 409),
            ("POST", "/likely-empty/1/undo", None, 404),
        ]:
            assert http.request(method, path, json=body).status_code == status, path
        assert http.get("/order").json() == before
        assert {server.image(image_id)["state"] for image_id in others} == {"unseen"}
        assert http.get("/likely-empty").json() == []

        confirmed = http.post("/likely-empty/confirm", json={"images": others + others}).json()
        assert (confirmed["images"], server.next()["upcoming"]) == (11, [])
        server.save(server.image(others[0]), [("cat", [1, 2, 30, 40])])
        undo = f"/likely-empty/{confirmed['batch']}/undo"
        assert http.post(undo).json() == {"restored": 10, "kept": 1}
        assert http.post(undo).status_code == 404
        assert not http.get("/order").json()["mostly_empty"]
        while image := server.next():
            server.save(image, [])
        assert http.get("/order").json()["mostly_empty"]


def rank(project, ids):
    project.mailbox.set_ranking(Ranking(project.queue.wish, [(i, "ranked") for i in ids], ids))


def test_a_ranking_replaces_stopgaps_but_cannot_take_what_was_drawn(tmp_path):
    with working(write_pool(tmp_path / "images", 0, 20), tmp_path / "project", "likely") as (project, _):
        first = project.next_image()
        rank(project, [*first.upcoming, *range(1, 21)])
        second = project.next_image()
        assert second.id == first.id
        assert {project.image(image_id).reason for image_id in second.upcoming} == {"ranked"}
        taken = {*second.upcoming, *(image.id for image in project.likely_empty())}
        assert taken == set(range(1, 21)) - {first.id, *first.upcoming}


@pytest.mark.parametrize("order", ["random", "file", "likely"])
def test_eight_annotators_at_once_never_get_the_same_image(tmp_path, order):
    with working(write_pool(tmp_path / "images", 0, 90), tmp_path / "project", order) as (project, _):
        rank(project, list(range(90, 20, -1)))

        def annotate(name):
            served = []
            while view := project.next_image(name):
                served.append(view.id)
                project.save(view.id, [], revision=view.revision, annotator=name)
            return served

        with ThreadPoolExecutor(8) as threads:
            served = Counter(image_id for ids in threads.map(annotate, "abcdefgh") for image_id in ids)
    assert served == dict.fromkeys(range(1, 91), 1)
