"""Finding images and boxes, counts and progress."""

import shutil

import pytest

from iadet.errors import NotFoundError
from iadet.records import Box, Proposal

A, B, C = (0.0, 0.0, 20.0, 20.0), (30.0, 30.0, 60.0, 60.0), (70.0, 10.0, 100.0, 40.0)


def paths(project, *filters, **options):
    return [image.path for image in project.find_images(*filters, **options).images]


def test_filters_by_state_and_class(project, photos):
    project.save("1.png", [Box("cat", A), Box("cat", B)])
    project.save("2.png", [])
    project.save("10.png", [Box("dog", A)])
    project.save("3.png", [Box("cat", A)], done=False)
    project.skip("4.png")
    project.flag("1.png")
    (photos / "5.png").unlink()
    project.folder.scan()
    assert paths(project, "done") == ["1.png", "2.png", "10.png"]
    assert paths(project, None, "cat") == ["1.png", "3.png"]
    assert paths(project, "done", "cat") == paths(project, "flagged") == ["1.png"]
    assert paths(project, "empty") == ["2.png"]
    assert paths(project, "empty", "cat") == ["2.png", "10.png"]
    assert paths(project, "unchecked") == paths(project, "unchecked", "dog") == ["1.png", "2.png"]
    assert paths(project, "unchecked", "cat") == []
    assert paths(project, "skipped") == ["4.png"]
    counts = project.counts()
    assert counts.boxes == {1: 3, 2: 1}
    assert [counts.images[name] for name in ("done", "in_progress", "skipped", "flagged", "open")] == [3, 1, 1, 1, 7]
    with pytest.raises(NotFoundError, match="no class 'cow'"):
        project.find_images(label="cow")


def test_counts_follow_each_save(project):
    for done in range(3):
        assert project.counts().images["done"] == done
        project.save(f"{done}.png", [])


def test_search_takes_words_in_any_case_and_script_and_no_wildcards(project, photos):
    (photos / "Ферма").mkdir()
    for name in ("Ферма/Café 12.png", "100%.png"):
        shutil.copy(photos / "0.png", photos / name)
    project.folder.scan()
    for words in ("ФЕРМА", "CAFÉ 12", "12 ферма/", "cafe\u0301"):
        assert paths(project, search=words) == ["Ферма/Café 12.png"]
    assert paths(project, search="%") == ["100%.png"]
    assert paths(project, search="_") == paths(project, search="' OR 1 --") == []


def test_pages_and_places_agree(project):
    everything = project.find_images().images
    assert [image.path for image in everything] == [f"{index}.png" for index in range(12)]
    page = project.find_images(offset=5, limit=3)
    assert (page.total, page.images) == (12, everything[5:8])
    ids = [None, *(image.id for image in everything), None]
    for position, image in enumerate(everything):
        place = project.place(image.id)
        assert (place.position, place.previous, place.next) == (position, ids[position], ids[position + 2])
    project.save("9.png", [])
    outside = project.place(everything[3].id, "done")
    assert (outside.position, outside.previous, outside.next) == (0, None, everything[9].id)


@pytest.mark.parametrize("limit", [1, 2, 5])
def test_pages_of_boxes_hold_each_box_once(project, limit):
    project.save("0.png", [Box("cat", A), Box("dog", B), Box("cat", C)])
    project.save("1.png", [Box("cat", B)], done=False)
    project.save("2.png", [Box("dog", A), Box("cat", C), Box("cat", A)])
    found, after = [], (0, 0)
    while page := project.find_boxes("cat", after=after, limit=limit):
        found += page
        after = (page[-1].image_id, page[-1].index)
    assert sorted((box.path, box.box) for box in found) == [
        ("0.png", A), ("0.png", C), ("1.png", B), ("2.png", A), ("2.png", C)
    ]  # fmt: skip


def test_progress_follows_the_papers_formula(project):
    def costs():
        last = project.progress()[-1]
        return last.images, last.shown, last.accepted, last.assisted, last.unassisted

    assert project.progress() == []
    shown = [Proposal("cat", box, 0.9) for box in (A, B, C)]
    project.save("0.png", [Box("cat", A), Box("cat", B)], shown=shown)
    assert costs() == (1, 3, 2, 2, 5)
    project.save("1.png", [], shown=shown)
    assert costs() == (2, 6, 2, 4, 6), "one key clears three wrong proposals"
    project.save("0.png", [Box("cat", A)], shown=[])
    project.save("2.png", [Box("cat", A)], done=False)
    assert costs() == (2, 6, 2, 4, 6), "neither a later edit nor a draft counts"
    project.reopen("1.png")
    project.save("1.png", [Box("cat", C)], shown=[])
    assert costs() == (2, 3, 2, 5, 8), "an image counts once"
