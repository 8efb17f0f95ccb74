import numpy as np
import pytest

from iadet.learners.protocol import Aids, Picture, Prediction
from iadet.worker.mailbox import Mailbox


@pytest.fixture
def mailbox(tmp_path):
    return Mailbox(tmp_path)


@pytest.fixture
def picture(tmp_path):
    return Picture(tmp_path / "a.png", 120, 80)


def test_an_empty_full_look_replaces_a_glance(mailbox, picture):
    assert mailbox.best_look(picture) == (None, False)
    box = Prediction(np.array([[1, 2, 3, 4]]), np.array([1]), np.array([0.5]), np.array([True]))
    mailbox.set_prediction(picture, box, glanced=True)
    (glanced,), is_full = mailbox.best_look(picture)
    assert (glanced.box, is_full) == ((1, 2, 3, 4), False)
    mailbox.set_prediction(picture, Prediction())
    assert mailbox.best_look(picture) == ([], True)


def test_the_appearance_is_made_again_only_for_another_grid_or_a_damaged_file(mailbox, picture, tmp_path):
    made = []

    def refresh(rows):
        def appearance():
            made.append(rows)
            return np.ones((rows, 6, 2, 8))

        mailbox.set_prediction(picture, Prediction(aids=Aids(np.zeros((rows, 6, 5), np.float32), appearance)))
        assert len(mailbox.appearance(picture)) == rows

    for rows in (4, 4, 8, 8):
        refresh(rows)
    (file,) = tmp_path.glob("*/*-appearance.npy")
    for kept in (-1, 20, 0):
        file.write_bytes(file.read_bytes()[:kept])
        refresh(8)
    assert made == [4, 8, 8, 8, 8]
