"""On a real Ray of two workers, on this machine."""

import json
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from evaluation.squares import install_plugins, write_dataset
from models.model_inputs import write_squares
from serving import COMMAND, eventually, iadet

from iadet.errors import InputError
from iadet.evaluation import experiment


def test_a_killed_worker_loses_nothing_and_ray_stays_on_loopback(project, tmp_path):
    write_squares(new := tmp_path / "new", 40)
    project.model().predict_files(new, tmp_path / "here.json")
    trap, out = tmp_path / "trap", tmp_path / "ray.json"
    words = ["predict", new, "--model", project.layout.root, "--out", out, "--ray", "local:2", "--set", f"trap={trap}"]
    (hold := tmp_path / "hold").touch()  # the cluster cannot end while it is looked at
    with psutil.Popen([*COMMAND, *map(str, words)], stderr=subprocess.PIPE, text=True) as run:
        try:
            eventually(lambda: trap.exists() or run.poll() is not None, 600)
            programs = [word for child in run.children() for word in child.cmdline()[:3]]
            ours = {run.pid, *(child.pid for child in run.children(recursive=True))}
            addresses = {each.laddr.ip for each in psutil.net_connections() if each.pid in ours}
        finally:
            hold.unlink()
        assert (run.stderr.read(), run.wait()) == ("", 0)
    assert len(list(tmp_path.glob("worker-*"))) >= 2 and (tmp_path / f"worker-{trap.read_text()}").exists()
    assert out.read_bytes() == (tmp_path / "here.json").read_bytes()
    assert {address.removeprefix("::ffff:") for address in addresses} - {"::1"} == {"127.0.0.1"}
    names = {Path(program).name for program in programs}
    assert "raylet" in names and "dashboard.py" not in names


def test_an_experiment_gives_the_same_figures(tmp_path, monkeypatch):
    install_plugins(tmp_path / "squares-site", monkeypatch)
    dataset = write_dataset(tmp_path / "squares", [["red"] * 3] * 8)
    experiment("table3", dataset, tmp_path / "here", classes=["red"], learner="student", cache=tmp_path)
    words = ["--classes", "red", "--learner", "student", "--cache", tmp_path, "--ray", "local:2"]
    done = iadet("experiment", "table3", dataset, "--out", tmp_path / "ray", *words)
    assert done.returncode == 0, done.stderr
    here, there = (
        {path.name: json.loads(path.read_text())["steps"] for path in (tmp_path / name).glob("runs/*")}
        for name in ("here", "ray")
    )
    assert len(here) == 3 and here == there


def test_a_missing_extra_says_what_to_install(project, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match=r"pip install 'iadet\[ray\]'"):
        project.model().predict_files(project.layout.images, tmp_path / "found.json", ray="local")
