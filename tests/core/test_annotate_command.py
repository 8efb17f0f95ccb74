import os
import shutil
import socket
import stat
import subprocess
import sys
import threading
from contextlib import suppress

import httpx
import pytest
from serving import Server, eventually, iadet


def manual(photos, *words, env=None):
    return Server("annotate", photos, "--learner", "none", *words, env=env)


def refusal(*words):
    done = iadet("annotate", *words, "--no-browser", "--learner", "none")
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1, done.stderr
    return done.stderr


def test_a_missing_or_empty_folder_is_named_and_left_alone(tmp_path):
    assert f"{tmp_path / 'gone'}: no such folder" in refusal(tmp_path / "gone")
    assert f"{tmp_path}: holds no images" in refusal(tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_project_folder_that_cannot_be_written_is_named(photos, tmp_path):
    locked = tmp_path / "locked"
    if os.geteuid() == 0:
        locked.touch()  # root may write anywhere, except under a file
    else:
        locked.mkdir(0o555)
    assert "cannot write the project here" in refusal(photos, "--project", locked / "project")


def test_a_folder_inside_a_project_names_that_project(project, photos):
    (photos / "inner").mkdir()
    shutil.copy(photos / "0.png", photos / "inner")
    assert f"part of the project in {photos}" in refusal(photos / "inner")


def test_a_port_in_use_is_named_and_leaves_no_project(photos):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} is in use" in refusal(photos, "--port", port)
    assert not (photos / ".iadet").exists()


def test_a_second_server_is_refused(photos):
    with manual(photos) as server:
        assert f"already open in another `iadet annotate` or `iadet train`, on port {server.port}" in refusal(photos)
        assert server.next()


def test_a_restart_keeps_the_address_and_finds_new_images(photos):
    with manual(photos, "--order", "file", env=os.environ) as first:
        first.save(first.next(), [("cat", [1, 2, 30, 40])])
        assert first.stop() == 0
        assert "Traceback" not in first.output
    (photos / "0 more").mkdir()
    (photos / "0 more" / "new.png").write_bytes((photos / "5.png").read_bytes() + b"other")
    with manual(photos, "--order", "file") as second:
        assert second.address == first.address
        paths = []
        while image := second.next():
            paths.append(second.save(image, [])["path"])
    assert sorted(paths) == sorted(["0 more/new.png", *(f"{index}.png" for index in range(1, 12))])
    assert stat.S_IMODE((photos / ".iadet" / "token").stat().st_mode) == 0o600


def test_the_same_command_does_not_bring_back_a_renamed_class(photos):
    with manual(photos, "--classes", "cta, dog") as server:
        server.http.patch("/classes/1", json={"name": "cat"}).raise_for_status()
    with manual(photos, "--classes", "cta,dog,bird") as server:
        assert [known["name"] for known in server.http.get("/classes").json()] == ["cat", "dog", "bird"]


@pytest.mark.parametrize("seconds", [0.05, 0.2])
def test_acknowledged_saves_survive_a_kill(photos, seconds):
    with manual(photos) as server:
        image = server.save(server.next(), [("cat", [0, 0, 1, 9])])
        threading.Timer(seconds, server.process.kill).start()
        with suppress(httpx.TransportError):
            while True:
                image = server.save(image, [("cat", [0, 0, 1 + image["revision"] / 100, 9])])
    with manual(photos) as server:
        kept = server.image(image["id"])
    assert kept["revision"] - image["revision"] in (0, 1)
    assert kept["boxes"][0]["box"] == [0, 0, 1 + (kept["revision"] - 1) / 100, 9]


def test_the_demo_serves_pictures_and_classes_of_its_own():
    with Server("demo", "--learner", "none") as server:
        image = eventually(server.next)
        assert server.http.get(f"/images/{image['id']}/picture").headers["content-type"].startswith("image/")
        assert len(server.http.get("/status").json()["classes"]) == 2


def test_the_demo_adds_nothing_to_a_project_that_exists(project, photos):
    before = sorted(photos.iterdir())
    with Server("demo", photos, "--learner", "none") as server:
        assert [entry["name"] for entry in server.http.get("/classes").json()] == ["cat", "dog"]
    assert sorted(photos.iterdir()) == before


def test_the_command_and_the_server_load_no_torch():
    code = "import sys, iadet.cli; light = 'numpy' not in sys.modules; import iadet.server.app, iadet.evaluation;"
    code += "sys.exit(not light or 'torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_start_that_is_no_project_is_named_and_leaves_none(photos, tmp_path):
    assert f"{tmp_path / 'gone'}: no such project" in refusal(photos, "--model", tmp_path / "gone")
    assert not (photos / ".iadet").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--set", "precison=int8"], "The options are encoder"),
        (["--learner", "ssd300", "--set", "size=320"], "takes only 300"),
        (["--learner", "transformers"], "there is no learner"),
    ],
)
def test_a_mistyped_learner_leaves_no_project(photos, words, cause):
    assert cause in iadet("annotate", photos, "--no-browser", *words).stderr
    assert not (photos / ".iadet").exists()
