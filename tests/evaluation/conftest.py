import csv
import tempfile

import pytest
from evaluation.squares import install_plugins, write_dataset


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """No test touches the user's cache, and scratch projects are where a test can count them."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))


@pytest.fixture
def dataset(tmp_path):
    """Twelve images with 24 red squares in all, then three with none. Every third has a blue one."""
    reds = [1, 2, 3] * 4 + [0] * 3
    contents = [["red"] * count + ["blue"] * (number % 3 == 0) for number, count in enumerate(reds)]
    return write_dataset(tmp_path / "squares", contents)


@pytest.fixture
def test_set(tmp_path):
    return write_dataset(tmp_path / "held", [["red"] * 4 + ["blue"]] * 3, seed=1)


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    install_plugins(tmp_path / "site", monkeypatch)


@pytest.fixture
def read_steps():
    def read(out, name="report"):
        with (out / f"{name}-steps.csv").open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    return read
