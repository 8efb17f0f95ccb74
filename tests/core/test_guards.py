import httpx
import pytest
from PIL import Image
from serving import Server

GOOD = '{"revision": 0, "done": true, "boxes": [{"label": "cat", "box": [1, 2, 30, 40]}]}'
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    Image.new("RGB", (120, 80)).save(folder / "a.png")
    with Server("annotate", folder, "--learner", "none") as running:
        assert running.next()["id"] == 1
        yield running
        assert running.image(1)["revision"] == 0


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Authorization": "Bearer \u00e9".encode()}, 401),
        ({"Host": "other.test"}, 421),
        ({"Host": "127.0.0.1.other.test"}, 421),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_a_stranger_is_refused(server, headers, status):
    assert server.http.put("/images/1/annotation", content=GOOD, headers=JSON | headers).status_code == status


@pytest.mark.parametrize(
    ("good", "bad", "status"),
    [
        ('"revision": 0', '"revision": 5', 409),
        ("[1, 2, 30, 40]", "[NaN, 2, 30, 40]", 422),
        ("[1, 2, 30, 40]", "[1, 2, 30]", 422),
        ("[1, 2, 30, 40]", "[500, 500, 600, 600]", 422),
        ('"cat"', '"\\ud800"', 422),
        ('"cat"', '"cat", "id": "\\ud800"', 422),
        ('"cat"', '"cat", "origin": "guessed"', 422),
        ('"boxes"', '"boxs"', 422),
        ("}]}", "", 422),
    ],
)
def test_a_bad_save_is_refused_with_a_message(server, good, bad, status):
    reply = server.http.put("/images/1/annotation", content=GOOD.replace(good, bad), headers=JSON)
    assert reply.status_code == status
    assert isinstance(reply.json()["detail"], str)


def test_the_printed_address_signs_a_browser_in(server):
    with httpx.Client(trust_env=False) as browser:
        assert "set-cookie" not in browser.get(f"{server.origin}/?token=wrong").headers
        assert browser.get(f"{server.origin}/api/images/1").status_code == 401
        cookie = browser.get(server.address).headers["set-cookie"].lower()
        assert "httponly" in cookie and "samesite=strict" in cookie
        assert browser.get(f"{server.origin}/api/images/1").status_code == 200
