"""Every request here goes to the test's own server on loopback; only the headers name other places."""

import socket

import httpx
import pytest
from PIL import Image
from serving import Server

from iadet.errors import InputError
from iadet.server.address import Address

PROXY = "https://labels.example.test"


def serving(tmp_path_factory, *words):
    folder = tmp_path_factory.mktemp("photos")
    Image.new("RGB", (120, 80)).save(folder / "a.png")
    return Server("annotate", folder, "--learner", "none", *words)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with serving(tmp_path_factory, "--host", "0.0.0.0") as server:
        yield server


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    with serving(tmp_path_factory, "--url", "https://Labels.Example.test:443/") as server:
        yield server


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "box.test:8000", "Origin": "http://box.test:8000"}, 200),
        ({"Host": "192.0.2.7:8000"}, 200),
        ({"Host": "box.test:8000", "Authorization": ""}, 401),
        ({"Authorization": ""}, 401),
        ({"Host": "box.test:8000", "Origin": "http://box.test:9000"}, 403),
        ({"Host": "box.test:8000", "Origin": "http://other.test"}, 403),
        ({"Host": "box.test:8000", "Origin": "null"}, 403),
    ],
)
def test_other_machines_need_the_token_and_the_servers_own_page(shared, headers, status):
    assert shared.http.post("/next", headers=headers).status_code == status


def test_a_shared_server_prints_the_teams_address_and_asks_for_names(shared):
    assert f"For the team: http://{socket.gethostname()}:{shared.port}/?token={shared.token}" in shared.output
    assert "Nothing is encrypted" in shared.output
    assert shared.http.get("/team").json()["ask_name"] is True


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "labels.example.test", "Origin": PROXY}, 200),
        ({"Origin": PROXY}, 200),
        ({"Host": "labels.example.test", "Authorization": ""}, 401),
        ({"Host": "labels.example.test", "Origin": f"{PROXY}.other.test"}, 403),
        ({"Host": "other.test"}, 421),
        ({"Host": ""}, 421),
    ],
)
def test_a_proxy_adds_its_own_name_only(proxied, headers, status):
    assert proxied.http.post("/next", headers=headers).status_code == status


def test_the_cookie_is_secure_only_through_the_proxy(proxied):
    assert f"For the team: {PROXY}/?token=" in proxied.output and "Nothing is encrypted" not in proxied.output
    through = httpx.get(proxied.address, headers={"Host": "labels.example.test"}, trust_env=False)
    assert "Secure" in through.headers["set-cookie"]
    assert "Secure" not in httpx.get(proxied.address, trust_env=False).headers["set-cookie"]


@pytest.mark.parametrize("url", ["", "labels.test", "ftp://labels.test", "https://", "https://a.test/x", "https://[1"])
def test_an_address_that_no_proxy_can_have_is_refused(url):
    with pytest.raises(InputError, match="--url"):
        Address(url=url)


def test_an_empty_host_does_not_mean_every_address():
    with pytest.raises(InputError, match="--host"):
        Address("")
