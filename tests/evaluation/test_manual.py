import re
from pathlib import Path

from iadet import simulate

MANUAL = (Path(__file__).parents[2] / "docs" / "evaluation.md").read_text(encoding="utf-8")


def test_the_manuals_learner_runs(dataset, test_set):
    names = {}
    exec(re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)[-1], names)
    report = simulate(dataset, "red", learner=names["Echo"], test=test_set)
    assert report["lost_clicks"]["wrong"] > 0
    assert report["ap50"]["A"] < 0.5
