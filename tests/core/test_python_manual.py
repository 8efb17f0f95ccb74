import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import typer
from serving import iadet as command

import iadet
from iadet import Box, Project
from iadet.cli import app
from iadet.images.samples import write_samples
from iadet.selection import ORDERS

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = (DOCS / "python.md").read_text("utf-8")


def test_the_examples_run(tmp_path, monkeypatch):
    def visit_and_stop(address):
        with httpx.Client(trust_env=False, timeout=60) as browser:
            browser.get(address)
            served.append(browser.get(httpx.URL(address).join("/api/status")).json()["counts"]["boxes"])
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("webbrowser.open", visit_and_stop)
    write_samples(tmp_path / "photos", count=5)
    names, served = {}, []
    for example in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL):
        exec(example.replace("minutes=10", "minutes=0.01"), names)
    assert (names["report"].images, names["report"].boxes) == (3, 2)
    assert names["detections"].xyxy.shape[1:] == (4,)
    assert served == [{"1": 1, "2": 1}]


def test_every_export_is_there():
    assert [getattr(iadet, name).__name__ for name in iadet.__all__] == iadet.__all__
    assert set(iadet.__all__) <= set(dir(iadet))


@pytest.mark.parametrize(
    "first_call",
    [
        lambda project: project.next_image().width == 120,
        lambda project: project.image("3.png").width == 120,
        lambda project: project.image(12).width == 120,
        lambda project: project.save("3.png", []).state == "done",
        lambda project: project.flag("3.png").flagged,
        lambda project: project.find_images().total == 12,
        lambda project: project.counts().images["total"] == 12,
        lambda project: project.status().images["open"] == 12,
    ],
)
def test_a_new_project_knows_its_images(photos, first_call):
    with Project(photos) as project:
        assert first_call(project)


def test_a_project_that_was_given_its_files_lists_no_others(photos):
    with Project(photos) as project:
        project.folder.add(["1.png"])
        assert project.next_image().upcoming == []


def test_status_counts_for_people_and_for_programs(photos):
    assert "no project here" in command("status", photos).stderr
    with Project(photos) as project:
        project.save("0.png", [Box("猫", (1, 2, 30, 40))] * 2, annotator="Zoë")
        project.skip("1.png")
    (photos / "2.png").rename(photos / "2.gif")
    status = json.loads(command("status", photos, "--json").stdout)
    assert (status["boxes"], status["team"][0]["name"]) == ({"猫": 2}, "Zoë")
    assert [status["images"][name] for name in ("total", "done", "skipped", "open", "unusable")] == [12, 1, 1, 9, 1]
    # A second look forgets the file that has gone, since nobody labelled it.
    printed = " ".join(command("status", photos).stdout.split())
    assert "11 images 1 done" in printed and "2 boxes 2 猫 Images confirmed 1 Zoë Cannot use 2.gif" in printed


def test_the_help_names_every_order():
    (order,) = (option for option in typer.main.get_command(app).commands["annotate"].params if option.name == "order")
    assert re.split(", | or ", order.help.partition(": ")[2].rstrip(".")) == list(ORDERS)


@pytest.mark.parametrize("module", ["iadet.cli", "typer", "iadet.records", "numpy"])
def test_ctrl_c_while_the_command_loads_is_quiet(photos, module):
    code = f"""if True:
        import runpy, signal, sys
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.addaudithook(lambda event, on: event == "import" and on[0] == {module!r} and signal.raise_signal(2))
        runpy.run_module("iadet", run_name="__main__")"""
    done = subprocess.run([sys.executable, "-c", code, "status", photos], capture_output=True, text=True)
    assert (done.returncode, done.stderr.strip()) == (130, "")
