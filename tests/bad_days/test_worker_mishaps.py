import os
import socket
from contextlib import closing

import psutil
import pytest
from PIL import Image
from serving import Server, eventually, iadet

from iadet import Box, LearnerSettings, Project
from iadet.learners import make_learner
from iadet.learners.protocol import Workplace
from iadet.worker.loop import Worker

CAT = ("cat", [1, 2, 30, 40])


def frail(photos, env, *options):
    return Server("annotate", photos, "--learner", "frail", *(f"--set={option}" for option in options), env=env)


def resting(server, examples):
    def model():
        now = server.http.get("/status").json()["model"]
        return now if (now["phase"], now["examples"]) == ("idle", examples) else None

    return eventually(model, 600)


def weights_of(photos):
    return photos / ".iadet/models/frail.safetensors"


def test_a_kill_while_publishing_leaves_the_earlier_weights(labelled, tmp_path, with_frail_learner):
    with frail(labelled, with_frail_learner, f"kill={tmp_path / 'kill'}") as server:
        resting(server, 1)
        (tmp_path / "kill").touch()
        server.save(server.next(), [CAT])
        eventually(lambda: "exit code -9" in server.output)
        assert weights_of(labelled).read_text() != "half"
        resting(server, 2)
        assert weights_of(labelled).read_text() == "2"


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs a limit on another process's files")
def test_weights_that_do_not_fit_the_disk_stop_no_proposal(labelled, with_frail_learner):
    with frail(labelled, with_frail_learner, "bytes=100000") as server:
        resting(server, 1)
        (worker,) = psutil.Process(server.process.pid).children()
        room = worker.rlimit(psutil.RLIMIT_FSIZE)
        worker.rlimit(psutil.RLIMIT_FSIZE, (50_000, room[1]))
        server.save(server.next(), [CAT])
        assert "check that the disk has room" in resting(server, 2)["message"]
        eventually(lambda: [proposal["box"] for proposal in server.next()["proposals"]] == [[50, 50, 62, 70]])
        assert int(weights_of(labelled).read_text()) == 1
        worker.rlimit(psutil.RLIMIT_FSIZE, room)
    assert int(weights_of(labelled).read_text()) == 2


def test_out_of_memory_the_batch_shrinks(labelled, with_frail_learner):
    with frail(labelled, with_frail_learner, "room=1") as server:
        assert resting(server, 1)["device"] == "cuda"
        assert "one image a batch" in server.output


def test_with_no_room_on_the_device_the_cpu_takes_over_with_the_same_weights(labelled, with_frail_learner):
    weights_of(labelled).parent.mkdir()
    weights_of(labelled).write_text("7")
    with frail(labelled, with_frail_learner, "room=0") as server:
        assert resting(server, 1)["device"] == "cpu"
        assert "on the CPU" in server.output
        eventually(lambda: [proposal["box"] for proposal in server.next()["proposals"]] == [[50, 50, 67, 70]])


def test_the_real_model_gets_over_damaged_files_with_no_network(tmp_path):
    """tests/learning has the case of no network and no models."""
    photos, root = tmp_path / "photos", tmp_path / "photos/.iadet"
    photos.mkdir()
    Image.new("RGB", (120, 80)).save(photos / "0.png")
    with Project(photos) as project:
        project.add_classes("cat")
        project.next_image()
        learner = make_learner(LearnerSettings(), Workplace(project.layout.cache))
        with closing(Worker(project.layout, learner)) as worker:
            eventually(lambda: worker.step() and project.next_image().predicted, 600)
            worker.publish("default")
        project.save("0.png", [Box("cat", (1, 2, 30, 40))], done=False)
    derived = [path for folder in ("cache", "models") for path in (root / folder).rglob("*") if path.is_file()]
    assert {".npy", ".json", ".safetensors"} <= {path.suffix for path in derived}
    for number, path in enumerate(derived):
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2] if number % 2 else b"\xff" * 99)
    (root / "token").write_bytes(b"\xff" * 99)

    with socket.socket() as unanswering:
        unanswering.bind(("127.0.0.1", 0))
        offline = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{unanswering.getsockname()[1]}"}
        with Server("annotate", photos, "--order", "file", env=offline) as server:
            eventually(lambda: server.next()["predicted"] or "without the model" in server.output, 600)
            assert "without the model" not in server.output
            assert server.next()["boxes"][0]["box"] == [1, 2, 30, 40]
    assert (root / "models/default.unfit").exists()
    assert "learning again from the labels" in (root / "worker.log").read_text()


def test_a_command_that_runs_out_of_memory_says_so_and_blames_no_weights(labelled, with_frail_learner):
    weights_of(labelled).parent.mkdir()
    weights_of(labelled).write_text("7")
    done = iadet("label-rest", labelled, "--learner", "frail", "--set", "room=0", env=with_frail_learner)
    assert done.stderr.startswith("iadet: out of memory") and len(done.stderr.splitlines()) == 1, done.stderr
