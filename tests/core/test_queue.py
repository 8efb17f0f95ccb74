from types import SimpleNamespace

import pytest

from iadet import Project
from iadet.errors import InputError
from iadet.project import queue


def served(project):
    paths = []
    while view := project.next_image():
        paths.append(view.path)
        project.save(view.id, [])
    return paths


def test_file_order_counts_as_people_do(project):
    project.queue.set_order("file")
    assert served(project) == [f"{index}.png" for index in range(12)]


def test_random_order_is_fixed_by_the_seed(photos, tmp_path):
    orders = []
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        with Project(photos, tmp_path / name, seed=seed) as project:
            project.folder.scan()
            orders.append(served(project))
    assert orders[0] == orders[1] != orders[2]
    assert sorted(orders[0]) == sorted(orders[2]) == sorted(path.name for path in photos.glob("*.png"))


def test_an_image_is_served_until_it_is_done_or_skipped(project):
    first = project.next_image()
    project.save(first.id, [], done=False)
    assert project.next_image().id == first.id
    project.skip(first.id)
    assert project.next_image().id == first.upcoming[0]
    assert first.path not in served(project)


def test_annotators_get_different_images_until_none_is_left(project):
    views = [project.next_image(f"annotator {index}") for index in range(13)]
    assert len({view.id for view in views[:12]}) == 12
    assert views[12] is None


def test_an_expired_lease_frees_its_image(project, monkeypatch):
    monkeypatch.setattr(queue, "LEASE_SECONDS", 1e-6)
    assert project.next_image("gone").id == project.next_image("here").id


def test_an_unreadable_image_is_passed_over_and_listed_with_its_cause(project, photos):
    (photos / "broken.jpg").write_bytes(b"no picture")
    project.folder.scan()
    assert len(served(project)) == 12
    assert project.image("broken.jpg").problem
    with pytest.raises(InputError, match="cannot be labelled"):
        project.save("broken.jpg", [])


def test_an_image_opened_out_of_turn_is_predicted_first(project):
    view = project.next_image()
    other = next(i for i in range(1, 13) if i not in [view.id, *view.upcoming])
    project.image(other)
    assert project.mailbox.wanted() == [other, view.id, *view.upcoming]


def test_an_unknown_order_lists_the_known(project):
    with pytest.raises(InputError, match="random, file"):
        project.queue.set_order("best")


def test_a_draft_renews_a_lease_and_an_expired_one_is_not_taken_back(project, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(queue, "time", SimpleNamespace(monotonic=lambda: now[0]))
    slow = project.next_image("slow")
    now[0] += 0.9 * queue.LEASE_SECONDS
    project.save(slow.id, [], done=False, annotator="slow")
    now[0] += 0.9 * queue.LEASE_SECONDS
    assert project.next_image("second").id != slow.id
    now[0] += 0.2 * queue.LEASE_SECONDS
    assert project.next_image("third").id == slow.id
    assert project.next_image("slow").id != slow.id


def test_a_save_records_the_order_that_served_it_and_to_whom(project):
    first = project.next_image("ann")
    project.set_order("file")
    project.save(first.id, [], annotator="ann")
    second = project.next_image("ann")
    assert (first.reason, second.reason) == ("Drawn at random", "Next by name")
    project.save(second.id, [], annotator="another")
    assert [project.history(view.id)[0].chosen_by for view in (first, second)] == ["random", None]


def test_the_image_that_a_page_shows_next_goes_to_nobody_else(project):
    view = project.next_image("page")
    project.image(view.upcoming[0], "page")
    taken = [project.next_image(f"annotator {index}") for index in range(11)]
    assert {other.id for other in taken[:10]} == set(range(1, 13)) - {view.id, view.upcoming[0]}
    assert taken[10] is None


def test_a_name_is_the_same_in_every_call(project):
    view = project.next_image("Zoë")
    assert project.image(view.id, " Zoe\u0308").upcoming == view.upcoming != []


def test_a_script_that_looks_at_an_image_leaves_the_editors_order_alone(project, photos):
    project.set_order("likely")
    view = project.next_image()
    with Project(photos) as script:
        script.image(view.id)
    assert project.mailbox.wish().order == "likely"
    assert project.mailbox.wanted() == [view.id, *view.upcoming]
