import shutil
from pathlib import Path

import pytest
import torch
from models.model_inputs import labelled


@pytest.fixture(autouse=True)
def rote_plugin(tmp_path, monkeypatch):
    package = tmp_path / "site" / "rote-1.0.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: rote\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text("[iadet.learners]\nrote = model_learners:Rote\n")
    shutil.copy(Path(__file__).with_name("model_learners.py"), package.parent)
    monkeypatch.syspath_prepend(package.parent)
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def project(tmp_path):
    """Ten labelled images and a model that has learned them."""
    with labelled(tmp_path / "taught") as opened:
        opened.train(learner="rote")
        yield opened
