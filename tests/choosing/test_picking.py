import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from iadet.selection import picking
from iadet.selection.ranking import Evidence, Ranker

SCENES = np.eye(8, dtype=np.float32)


@given(st.lists(st.tuples(st.integers(0, 7), st.sampled_from(["free", "waiting", True, False])), min_size=1))
def test_every_order_ranks_each_free_image_once(images):
    states = dict(enumerate(state for _, state in images))
    free = np.array([state == "free" for state in states.values()])
    labels = {row: state for row, state in states.items() if isinstance(state, bool)}
    waiting = [row for row, state in states.items() if state == "waiting"]
    ranker = Ranker(Evidence(SCENES[[scene for scene, _ in images]], free, labels, waiting, {}))
    for order in (ranker.likely(), ranker.informative(), ranker.like(SCENES[0], "it")):
        assert sorted(order) == np.flatnonzero(free).tolist()
    assert set(ranker.empty()) <= set(np.flatnonzero(free))


def test_bursts_take_turns_but_do_not_give_way_to_unlikely_images():
    scenes = np.repeat([0, 1, 2, 3], 5)
    scores = np.repeat(np.float32([0.9, 0.88, 0.86, 0.05]), 5)
    order = scenes[picking.best_spread(SCENES[scenes], scores, SCENES[:0], 20)]
    assert order[:15].tolist() == [0, 1, 2] * 5


def test_informative_changes_nothing_where_every_image_is_new_and_holds_an_object():
    scores = np.linspace(-1, 1, 6, dtype=np.float32)
    assert picking.informative(SCENES[:6], scores, np.ones(2), SCENES[6:], 6).tolist() == list(range(6))
    assert picking.informative(SCENES[:6], scores, np.float32([1, 0]), SCENES[6:], 1).tolist() == [4]
