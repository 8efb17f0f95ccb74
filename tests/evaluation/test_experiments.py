import json
import os
import subprocess

import pytest
from evaluation.squares import Silent, Student, write_dataset
from serving import COMMAND, eventually, iadet

from iadet import IadetError, learners
from iadet.evaluation import experiment, paper


def as_paper_classes(folder, red, blue):
    for labels in (folder / "labels").iterdir():
        labels.write_text(labels.read_text().replace("red", red).replace("blue", blue))
    return folder


def table_in(path):
    header, _, *lines = (line.strip("|").split("|") for line in path.read_text().splitlines() if line.startswith("|"))
    return {line[0].strip(): {k.strip(): v.strip() for k, v in zip(header, line, strict=True)} for line in lines}


def test_the_papers_rows_add_up_to_its_means():
    assert sum(row.ratio for row in paper.TABLE_1.values()) / 11 == pytest.approx(0.747, abs=0.001)
    assert sum(row.a_over_n for row in paper.TABLE_2.values()) / 3 == pytest.approx(0.962, abs=0.001)
    for row in [*paper.TABLE_1.values(), *paper.TABLE_3.values(), *paper.TABLE_4.values()]:
        assert row.t_assisted / row.t_unassisted == pytest.approx(row.ratio, abs=0.01)


def test_table_1_puts_the_papers_figures_beside_ours(dataset, tmp_path):
    as_paper_classes(dataset, "sheep", "cow")
    experiment("table1", dataset, tmp_path / "out", classes=["cow", "sheep"], learner=Silent)
    table = table_in(tmp_path / "out" / "table1.md")
    assert [table["sheep"][name] for name in ("t_N (s)", "t_A / t_N", "Paper: t_N")] == ["60", "1.000", "2558"]
    assert table["Mean"]["Paper: t_A / t_N"] in ("0.783", "0.784")


def test_table_2_has_the_modes(dataset, test_set, tmp_path):
    for folder in (dataset, test_set):
        as_paper_classes(folder, "bird", "other")
    report = experiment("table2", dataset, tmp_path, classes=["bird"], test=test_set, learner=Student, speed=8)
    row = table_in(tmp_path / "table2.md")["bird"]
    assert (row["AP50, N"], row["A / N"], row["Paper: A / N"]) == ("1.000", f"{report['ap50']['A']:.1%}", "95.9%")
    assert (tmp_path / "table2-ap.svg").exists()


def test_table_3_varies_the_rate(dataset, tmp_path):
    rows = experiment("table3", as_paper_classes(dataset, "sheep", "cow"), tmp_path, learner=Student, speed=5)["rows"]
    assert [row["t_unassisted"] for row in rows] == [60, 300, 12]
    assert rows[1]["ratio"] < rows[0]["ratio"] < rows[2]["ratio"]


def test_table_4_sets_one_switch_a_row_and_goes_on_past_a_missing_model(dataset, tmp_path, plugins, monkeypatch):
    monkeypatch.setitem(learners.LEARNERS, "fasterrcnn", "squares:absent")
    given = []

    def build(settings, workplace):
        given.append(dict(settings.options))
        return Silent(settings, workplace)

    experiment("table4", as_paper_classes(dataset, "sheep", "cow"), tmp_path, learner=build)
    assert given[0] == {"start": "random", "head": "fresh"}
    assert given[1:] == [{"lr_scale": "0.1"}, {}, {"frozen": "true"}, {"repeats": "10"}]
    row = table_in(tmp_path / "table4.md")["sheep, fasterrcnn"]
    assert (row["Images"], row["t_A / t_N"], row["Paper: t_A / t_N"]) == ("not measured", "", "0.479")
    for name in ("table4.md", "table4.html"):
        assert "the weights could not be downloaded" in (tmp_path / name).read_text()


def test_an_interrupted_experiment_keeps_its_finished_runs(dataset, tmp_path):
    started, stop_at = [], [3]

    def build(settings, workplace):
        started.append(settings.seed)
        if len(started) in stop_at:
            raise KeyboardInterrupt
        return Student(settings, workplace)

    def run(**options):
        started.clear()
        return experiment("table1", dataset, tmp_path, classes=["red"], learner=build, seeds=range(4), **options)

    with pytest.raises(KeyboardInterrupt):
        run()
    stop_at.clear()
    resumed = run()
    assert started == [2, 3]
    assert run(fresh=True) == resumed
    assert started == [0, 1, 2, 3]


def test_a_kept_run_is_not_used_for_other_settings_or_labels(dataset, tmp_path):
    def t_unassisted(**options):
        return experiment("table1", dataset, tmp_path, classes=["red"], learner=Silent, **options)["t_unassisted"]

    assert (t_unassisted(), t_unassisted(rate=2)) == (60, 30)
    write_dataset(dataset, [["red"] * 2])
    assert t_unassisted() == 62


@pytest.mark.parametrize(("name", "rows", "message"), [("table9", [], "table1, table2"), ("table3", ["R=7"], "R=0.2")])
def test_an_unknown_table_or_row_lists_the_known_ones(dataset, tmp_path, name, rows, message):
    with pytest.raises(IadetError, match=message):
        experiment(name, dataset, tmp_path / "out", rows=rows)


def test_the_command_takes_a_learner_and_an_order_from_another_package(dataset, tmp_path, plugins, read_steps):
    out = tmp_path / "out"
    done = iadet("simulate", dataset, "--class", "red", "--learner", "perfect", "--order", "backwards", "--out", out)
    report = json.loads((out / "report.json").read_text())
    assert [report[name] for name in ("images", "t_assisted", "t_unassisted", "ratio")] == [12, 18, 60, 0.3]
    assert [step["path"] for step in read_steps(out)] == [f"images/{number:03}.png" for number in range(11, -1, -1)]
    assert "0.300" in done.stdout


def test_the_experiment_command_shows_progress_and_both_figures(dataset, test_set, tmp_path, plugins):
    for folder in (dataset, test_set):
        as_paper_classes(folder, "bird", "other")
    options = ["--classes", "bird", "--learner", "student", "--test", test_set, "--seeds", 2, "--out", tmp_path]
    done = iadet("experiment", "table2", dataset, *options)
    assert "[2/2] bird, seed 1" in done.stderr
    assert "1.000" in done.stdout
    assert "95.9%" in done.stdout


def test_the_command_refuses_bad_input_with_one_message(dataset, tmp_path):
    done = iadet("simulate", dataset, "--class", "red", "--rate", "0", "--out", tmp_path / "out")
    assert (done.returncode, done.stderr) == (1, "iadet: --rate must be a number above 0, not 0.0\n")


def test_a_terminated_simulation_leaves_no_files(dataset, tmp_path):
    words = ["simulate", dataset, "--learner", "none", "--clock", "real", "--out", tmp_path / "out"]
    scratch = tmp_path / "scratch"
    with subprocess.Popen([*COMMAND, *words], env=os.environ | {"TMPDIR": str(scratch)}) as run:
        eventually(lambda: list(scratch.glob("iadet-simulation-*/cache/wanted.json")))
        run.terminate()
    assert run.returncode == 143 and not list(scratch.iterdir()) and not (tmp_path / "out").exists()
