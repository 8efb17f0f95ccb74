import pytest
from huggingface_hub.utils import build_hf_headers, disable_progress_bars

from iadet.errors import ModelError
from iadet.learners.hub import fetch
from iadet.learners.pretrained import loading
from iadet.learners.protocol import Workplace


def test_a_download_reports_its_progress_and_is_not_repeated(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    disable_progress_bars()  # as loading the first network does
    shares = []
    workplace = Workplace(tmp_path, lambda name, share: shares.append(share))
    folder = fetch("timm/resnet18.a1_in1k", workplace)
    assert folder.is_relative_to(tmp_path) and (folder / "model.safetensors").exists()
    assert shares[0] == 0 and shares[-1] == 1 and any(0 < share < 1 for share in shares), shares

    shares.clear()
    assert fetch("timm/resnet18.a1_in1k", workplace) == folder
    assert shares == []

    assert "torch" not in build_hf_headers()["user-agent"]

    with pytest.raises(ModelError, match=f"delete {folder.parents[1]}, and"), loading(folder):
        raise EOFError
