from collections import deque

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iadet import Box, Proposal
from iadet.evaluation.robot import judge

spans = st.tuples(st.sampled_from("ab"), st.integers(0, 5), st.integers(1, 5))


def corners(start, length):
    return (start, 0, start + length, 1)


def fits(one, other, threshold):
    mine, theirs = set(range(one[1], one[1] + one[2])), set(range(other[1], other[1] + other[2]))
    return one[0] == other[0] and len(mine & theirs) / len(mine | theirs) >= threshold


def fewest_interactions(shown, truth, threshold):
    """Tries every sequence of the editor's actions: remove a box, remove all, draw one, and at last confirm."""

    def right(screen, objects):
        if not screen or not objects:
            return not screen and not objects
        return any(
            fits(screen[0], wanted, threshold) and right(screen[1:], objects[:i] + objects[i + 1 :])
            for i, wanted in enumerate(objects)
        )

    costs, waiting = {tuple(sorted(shown)): 0}, deque([tuple(sorted(shown))])
    while waiting:
        screen = waiting.popleft()
        moves = [((), 1), *((screen[:i] + screen[i + 1 :], 1) for i in range(len(screen)))]
        moves += [(tuple(sorted([*screen, box])), 2) for box in truth if len(screen) < len(truth)]
        for after, clicks in moves:
            if costs[screen] + clicks < costs.get(after, 99):
                costs[after] = costs[screen] + clicks
                waiting.append(after)
    return 1 + min(cost for screen, cost in costs.items() if right(screen, tuple(truth)))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(spans, max_size=5), st.lists(spans, max_size=3), st.sampled_from([0.25, 0.5, 0.75]))
def test_cost_is_that_of_the_shortest_sequence_of_actions(shown, truth, threshold):
    proposals = [Proposal(label, corners(*span), 1.0) for label, *span in shown]
    verdict = judge(proposals, [Box(label, corners(*span)) for label, *span in truth], threshold)
    assert verdict.interactions == fewest_interactions(shown, truth, threshold)
    assert sum(verdict.lost.values()) == pytest.approx(verdict.interactions - 1)


def test_matching_is_the_largest_not_the_greedy_one():
    truth = [Box("a", corners(0, 10)), Box("a", corners(3, 10))]
    shown = [Proposal("a", corners(1, 10), 0.9), Proposal("a", corners(0, 6), 0.5)]
    assert judge(shown, truth, 0.5).interactions == 1


def test_lost_clicks_are_split_by_cause():
    truth = [Box("a", corners(start, 10)) for start in range(0, 600, 100)]
    shown = [Proposal("a", corners(start, 10), 0.9) for start in (0, 1, 100, 200, 300, 407, 900)]
    assert judge(shown, truth, 0.5).lost == {"duplicate": 1, "loose": 3, "missed": 2, "wrong": 1}
    assert judge([], truth, 0.5, has_model=False).lost == {"no_model": 12}


def test_nothing_is_accepted_from_proposals_that_were_cleared():
    shown = [Proposal("a", corners(start, 10), 0.9) for start in range(0, 600, 100)]
    verdict = judge(shown, [Box("a", corners(0, 10))], 0.5)
    assert (verdict.interactions, verdict.accepted) == (4, {})
