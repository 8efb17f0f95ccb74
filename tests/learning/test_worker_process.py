"""The worker process with the real pretrained models."""

import os
import socket

import psutil
from safetensors.numpy import load_file
from serving import Server, eventually

from iadet.boxes import best_overlap, stack
from iadet.images.samples import SAMPLE_CLASSES, write_samples


def model(server):
    return server.http.get("/status").json()["model"]


def worker_of(server):
    return eventually(psutil.Process(server.process.pid).children)[0]


def found_share(server, truth):
    image = server.next()
    wanted = stack(box.box for box in truth[image["path"]])
    return (best_overlap(wanted, stack(p["box"] for p in image["proposals"])) > 0.5).mean()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_it_learns_rests_resumes_after_a_kill_and_dies_with_the_server(tmp_path):
    truth = write_samples(tmp_path, count=4)
    with Server("annotate", tmp_path, "--classes", ",".join(SAMPLE_CLASSES), "--threads", 2) as server:
        for _ in range(3):
            image = server.next()
            server.save(image, [(box.label, box.box) for box in truth[image["path"]]])
        server.next()
        eventually(lambda: model(server)["phase"] == "idle" and model(server)["examples"] == 3, 600)
        assert found_share(server, truth) >= 0.75
        first, weights = worker_of(server), tmp_path / ".iadet/models/default.safetensors"
        assert first.nice() > psutil.Process().nice() or first.nice() == 19
        steps, proposals = load_file(weights)["head.steps"], server.next()["proposals"]

        first.kill()
        eventually(lambda: model(server)["phase"] == "failed")
        for prediction in (tmp_path / ".iadet/cache/predictions").iterdir():
            prediction.unlink()
        # Only training reads the mirrored excerpts, and reading one marks it as used.
        excerpts = (tmp_path / ".iadet/cache").glob("features-*/*-16-16-1-*.npy")
        features = {path: path.stat().st_mtime_ns for path in excerpts}
        eventually(lambda: model(server)["phase"] == "idle", 300)
        assert features and all(path.stat().st_mtime_ns == used for path, used in features.items())
        assert server.next()["proposals"] == proposals
        assert load_file(weights)["head.steps"] == steps > 0

        second = worker_of(server)
        server.process.kill()
        eventually(lambda: has_ended(second))


def test_without_the_models_labelling_works_and_the_status_says_why(photos, tmp_path):
    with socket.socket() as unanswering:
        unanswering.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{unanswering.getsockname()[1]}", "HF_HUB_CACHE": str(tmp_path / "hub")}
        with Server("annotate", photos, env=os.environ | hub) as server:
            eventually(lambda: model(server)["phase"] == "failed")
            assert "facebook/dinov2-small is not a folder, and could not be downloaded" in model(server)["message"]
            eventually(lambda: "Labelling goes on without the model: facebook/dinov2-small" in server.output)
            assert server.save(server.next(), [("cat", [1, 2, 30, 40])])["state"] == "done"
