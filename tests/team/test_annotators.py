from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import httpx
import pytest
from PIL import Image
from serving import Server

from iadet import Box, Project

NAMES = ["Zoë", "李雷", "Дарья", "محمد", "देवी", "O'Neil <b>", "100%", "🦊 Fox"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for index in range(96):
        Image.new("RGB", (120, 80), (index, 0, 0)).save(folder / f"{index}.png")
    with Server("annotate", folder, "--learner", "none", "--team") as running:
        yield running


@pytest.mark.parametrize(
    ("sent", "name"),
    [
        (quote("李雷"), "李雷"),
        ("李雷".encode(), "李雷"),
        ("Zoë".encode("latin-1"), "Zoë"),
        (quote(" Zoe\u0308   Ray "), "Zoë Ray"),
        ("100%", "100%"),
        (quote("雷" * 200), "雷" * 200),
        ("%20", None),
    ],
)
def test_a_name_is_the_same_however_it_is_sent(server, sent, name):
    team = server.http.get("/team", headers={"X-Annotator": sent}).json()
    assert (team["you"], team["ask_name"]) == (name, True)


@pytest.mark.parametrize("sent", ["a" * 201, "a%00b", "%1B[2J"])
def test_a_name_that_cannot_be_shown_is_refused(server, sent):
    reply = server.http.post("/next", headers={"X-Annotator": sent})
    assert reply.status_code == 422 and "name" in reply.json()["detail"]


def test_eight_annotators_share_no_image_and_lose_no_save(server):
    def annotate(name):
        saved, headers = {}, {**server.http.headers, "X-Annotator": quote(name)}
        with httpx.Client(base_url=server.http.base_url, headers=headers, timeout=60, trust_env=False) as http:
            while (reply := http.post("/next").raise_for_status()).status_code == 200:
                image, box = reply.json(), [NAMES.index(name), len(saved) / 2, 100, 70]
                body = {"revision": 0, "done": True, "boxes": [{"label": "thing", "box": box}]}
                http.put(f"/images/{image['id']}/annotation", json=body).raise_for_status()
                saved[image["id"]] = box
        return saved

    with ThreadPoolExecutor(len(NAMES)) as pool:
        work = dict(zip(NAMES, pool.map(annotate, NAMES), strict=True))
    assert sorted(image_id for saved in work.values() for image_id in saved) == list(range(1, 97))
    for name, saved in work.items():
        for image_id, box in saved.items():
            (revision,) = server.http.get(f"/images/{image_id}/history").json()
            assert (revision["author"], revision["boxes"][0]["box"]) == (name, box)
    members = server.http.get("/team").json()["members"]
    assert {m["name"]: m["images"] for m in members} == {name: len(saved) for name, saved in work.items() if saved}


def test_an_image_counts_for_whoever_confirmed_it(photos):
    cat = Box("cat", (1, 2, 30, 40))
    with Project(photos) as project:
        project.folder.scan()
        project.save("0.png", [cat], annotator="Ana")
        project.save("1.png", [cat], annotator="Ana")
        project.save("0.png", [], annotator="Bo")
        assert [(m.name, m.images, m.boxes, m.saves) for m in project.team()] == [("Ana", 2, 2, 2), ("Bo", 0, 0, 1)]
        project.reopen("1.png", annotator="Bo")
        project.save("1.png", [cat, cat], annotator="Bo")
        assert [(m.name, m.images, m.boxes) for m in project.team()] == [("Ana", 1, 1), ("Bo", 1, 2)]


def test_a_sheet_of_empty_images_counts_until_it_is_undone(photos):
    with Project(photos) as project:
        project.add_classes("cat")
        sheet = project.confirm_empty(["0.png", "1.png"], annotator="Ana")
        assert [(member.name, member.images) for member in project.team()] == [("Ana", 2)]
        project.undo_empty(sheet.batch)
        assert [(member.name, member.images) for member in project.team()] == [("Ana", 0)]
