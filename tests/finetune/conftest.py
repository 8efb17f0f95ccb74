import pytest
import torch
from finetune.finetune_inputs import example, save_tiny_detector


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return save_tiny_detector(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def examples(tmp_path):
    return [example(tmp_path, number) for number in range(5)]


@pytest.fixture(autouse=True)
def same_threads_afterwards():
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)
