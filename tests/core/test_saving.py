import math

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from iadet import Box, Project, Proposal
from iadet.boxes import stack
from iadet.errors import InputError, NotFoundError, StaleRevisionError
from iadet.learners.protocol import Prediction
from iadet.worker.examples import picture_of

CAT, DOG = Box("cat", (1, 2, 30, 40)), Box("dog", (50, 10, 100, 70))


def predict(project, path, corners, proposed):
    record = project.folder.measured(project.store.images.at(path).id)
    found = Prediction(stack(corners), np.ones(len(corners), int), np.full(len(corners), 0.5), np.array(proposed))
    project.mailbox.set_prediction(picture_of(record, project.layout.images), found)


def test_every_field_of_a_box_comes_back_after_reopening(project, photos):
    boxes = [
        Box("cat", (0.125, 2, 30, 40), "edited", "a-1", difficult=True),
        Box("dog", DOG.box, "drawn", 7, False, True),
    ]
    project.save("0.png", boxes)
    with Project(photos) as again:
        assert again.image("0.png").boxes == boxes


def test_earlier_revisions_are_kept_with_their_author(project):
    project.save("0.png", [CAT], done=False, annotator="first")
    project.save("0.png", [CAT, DOG], annotator="second")
    assert [(r.number, r.state, len(r.boxes), r.author) for r in project.history("0.png")] == [
        (2, "done", 2, "second"),
        (1, "in_progress", 1, "first"),
    ]


def test_only_a_change_raises_the_revision(project):
    assert [project.save("0.png", [CAT]).revision for _ in range(2)] == [1, 1]
    assert project.skip("0.png").state == "done"
    assert project.skip("1.png").revision == 0


def test_a_draft_leaves_a_done_image_done(project):
    project.save("0.png", [CAT])
    assert project.save("0.png", [DOG], done=False).state == "done"


def test_a_confirmation_covers_only_the_classes_of_its_time(project):
    project.save("0.png", [CAT])
    project.add_classes("bird")
    project.save("0.png", [CAT, DOG], done=False)
    assert project.history("0.png")[0].covers == {1, 2}
    project.save("0.png", [CAT, DOG])
    assert project.history("0.png")[0].covers == {1, 2, 3}


def test_a_box_is_cut_to_the_image(project):
    assert project.save("0.png", [Box("cat", (-5, 10, 500, 90))]).boxes[0].box == (0, 10, 120, 80)


@pytest.mark.parametrize(
    "bad",
    [
        Box("cat", (math.nan, 0, 9, 9)),
        Box("cat", (0, 0, math.inf, 9)),
        Box("cat", (5, 5, 5, 9)),
        Box("cat", (9, 9, 5, 5)),
        Box("cat", (120, 0, 130, 9)),
        Box("cat", (1, 2, 3)),
        Box("cat", CAT.box, "guessed"),
        Box(" ", CAT.box),
        Box("a\nb", CAT.box),
        Box("x" * 201, CAT.box),
    ],
)
def test_a_bad_box_refuses_the_whole_save(project, bad):
    with pytest.raises(InputError):
        project.save("0.png", [Box("new", CAT.box), bad])
    assert (project.image("0.png").revision, len(project.classes)) == (0, 2)


def test_a_stale_save_changes_nothing(project):
    project.save("0.png", [CAT], revision=0)
    with pytest.raises(StaleRevisionError):
        project.save("0.png", [Box("new", DOG.box)], revision=0)
    assert ([b.label for b in project.image("0.png").boxes], len(project.classes)) == (["cat"], 2)


@pytest.mark.parametrize("image", [0, 999, 2**70, "nowhere.png"])
def test_an_unknown_image_is_not_found(project, image):
    with pytest.raises(NotFoundError):
        project.image(image)


def test_names_that_look_alike_are_one_class(project):
    project.save("0.png", [Box("cafe\u0301 ", CAT.box), Box("caf\u00e9", DOG.box)])
    assert [c.name for c in project.classes] == ["cat", "dog", "caf\u00e9"]


def test_looking_at_proposals_confirms_nothing(project):
    predict(project, "0.png", [CAT.box, DOG.box], [True, False])
    view = project.image("0.png")
    assert (view.proposals, view.candidates) == ([Proposal("cat", CAT.box, 0.5)], [Proposal("cat", DOG.box, 0.5)])
    assert (view.state, view.boxes, project.history("0.png")) == ("unseen", [], [])


def test_a_save_records_what_was_shown_and_what_was_accepted(project):
    predict(project, "0.png", [CAT.box], [True])
    shown = project.image("0.png").proposals
    assert [box.origin for box in project.save("0.png", [CAT, DOG]).boxes] == ["accepted", "drawn"]
    assert project.history("0.png")[0].shown == shown


def test_no_proposal_lies_over_an_annotation_or_returns_once_rejected(project):
    predict(project, "0.png", [CAT.box, DOG.box, (0, 60, 20, 80)], [True] * 3)
    view = project.save("0.png", [Box("dog", (2, 3, 30, 40))], done=False, rejected=[Proposal("cat", DOG.box, 0.5)])
    assert [proposal.box for proposal in view.proposals] == [(0, 60, 20, 80)]


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 3), st.floats(1, 100)), max_size=8))
def test_a_snapshot_holds_each_images_newest_revision_whatever_is_saved_later(project, saves):
    start, expected = project.store.revisions.last_change(), {}
    for index, right in saves:
        before = project.image(f"{index}.png").revision
        view = project.save(f"{index}.png", [Box("cat", (0, 0, right, 9))])
        if view.revision != before:
            expected[view.id] = view.boxes
    mark = project.store.revisions.last_change()
    project.save("0.png", [DOG])
    assert {r.image_id: r.boxes for r in project.store.revisions.newest(start, mark)} == expected


def test_proposals_outside_a_file_that_has_shrunk_do_not_block_its_saves(project, photos):
    project.save("0.png", [CAT], rejected=[Proposal("dog", DOG.box, 0.5)])
    Image.new("RGB", (45, 45)).save(photos / "0.png")
    rejected = project.image("0.png").rejected
    view = project.save("0.png", [CAT, Box("dog", (5, 5, 9, 9))], shown=rejected, rejected=rejected)
    assert len(rejected) == 1 and view.rejected == []
    assert [box.box for box in view.boxes] == [CAT.box, (5, 5, 9, 9)]


@pytest.mark.parametrize("field", ["shown", "rejected"])
@pytest.mark.parametrize("score", [float("nan"), None, "0.5"])
def test_a_proposal_with_no_real_score_refuses_the_save(project, field, score):
    with pytest.raises(InputError, match="score"):
        project.save("0.png", [CAT], **{field: [Proposal("cat", DOG.box, score)]})
    assert project.image("0.png").revision == 0


def test_rejected_proposals_outlast_a_reopening(project):
    project.save("0.png", [CAT], rejected=[Proposal(name, DOG.box, np.float32(0.5)) for name in ("cat", "dog")])
    project.delete_class("dog")
    assert project.reopen("0.png").rejected == [Proposal("cat", DOG.box, 0.5)]
