import re
from pathlib import Path

import typer

from iadet import simulate
from iadet.cli.evaluate import commands

MANUAL = (Path(__file__).parents[2] / "docs" / "evaluation.md").read_text(encoding="utf-8")


def test_every_option_is_in_the_manual():
    options = {
        name
        for command in typer.main.get_command(commands).commands.values()
        for parameter in command.params
        for name in parameter.opts
        if name.startswith("--") and not name.endswith("-completion")
    }
    assert "--rate" in options
    assert options <= set(re.findall(r"--[a-z-]+", MANUAL))


def test_the_manuals_learner_runs(dataset, test_set):
    names = {}
    exec(re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)[-1], names)
    report = simulate(dataset, "red", learner=names["Echo"], test=test_set)
    assert report["lost_clicks"]["wrong"] > 0
    assert report["ap50"]["A"] < 0.5
