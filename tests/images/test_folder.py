import os
import shutil
import sys
import tempfile
import unicodedata
from pathlib import Path

import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from images.image_samples import write
from serving import Server, eventually

from iadet.errors import UnreadableImageError
from iadet.images.scan import Walk, sort_key
from iadet.project import Project
from iadet.project.folder import content
from iadet.records import Box


@pytest.fixture
def root(tmp_path):
    """BMP files have the same size whatever they show, which is the hard case."""
    for seed, name in enumerate(["a.bmp", "b.bmp", "sub/c.bmp", "sub/d.jpg"]):
        os.utime(write(tmp_path / "images" / name, seed), (seed, seed))
    return tmp_path / "images"


@pytest.fixture
def project(root):
    with Project(root) as opened:
        opened.folder.scan()
        yield opened


def label(project, *paths, hashed=True):
    """Each image gets a box named after its path."""
    for path in paths:
        project.save(path, [Box(path, (1, 1, 9, 9))])
    if hashed:
        project.folder.hash_labelled()


def listing(project):
    """Each image as `path`, with `=label` if it has one, `?` if it is missing and `!` if it changed."""
    return sorted(
        record.path
        + "".join(f"={box.label}" for box in project.store.revisions.get(record.id, record.revision).boxes)
        + "?" * record.missing
        + "!" * record.changed
        for record in project.store.images.all()
    )


def rescanned(project):
    project.folder.scan()
    return listing(project)


def test_the_walk_finds_images_and_nothing_else(tmp_path):
    wanted = ["A.JPG", "b.Jpeg", "folder.jpg/c.png", "写真/café #1.webp"]
    hidden = ["._A.JPG", ".git/x.png", "__MACOSX/x.jpg", "写真/@eaDir/x.jpg", "Thumbs.db", "A.txt", "png"]
    ours = ["project/project.sqlite", "project/x.jpg", "yolo/.iadet-export", "yolo/images/x.jpg"]
    for name in wanted + hidden + ours:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    os.mkfifo(tmp_path / "pipe.jpg")
    assert [file.path for file in Walk(tmp_path)] == wanted
    assert [file.path for file in Walk(tmp_path / "yolo")] == ["images/x.jpg"]


def test_links_are_followed_but_no_folder_is_listed_twice(root, tmp_path):
    write(tmp_path / "drive" / "e.jpg")
    links = {"up": "..", "sub/round": root, "alias": "sub", "self": "self", "far": "../drive", "far2": "../drive"}
    for name, target in {**links, "far/again": tmp_path / "drive", "link.jpg": "sub/d.jpg"}.items():
        (root / name).symlink_to(target)
    assert [file.path for file in Walk(root)] == ["a.bmp", "b.bmp", "far/e.jpg", "link.jpg", "sub/c.bmp", "sub/d.jpg"]


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.lists(st.lists(st.text("aZ12-_é", min_size=1, max_size=3), min_size=1, max_size=3), max_size=12))
def test_any_part_of_a_walk_is_a_prefix_of_the_file_order(paths):
    with tempfile.TemporaryDirectory() as folder:
        for parts in paths:
            (file := Path(folder, "/".join(parts) + ".png")).parent.mkdir(parents=True, exist_ok=True)
            file.touch()
        found = [file.path for file in Walk(Path(folder))]
    assert found == sorted({"/".join(parts) + ".png" for parts in paths}, key=sort_key)


def test_the_scan_counts_what_it_cannot_use(project, root):
    for name in ("one.mp4", "two.MOV", "raw.CR2", "empty.jpg", os.fsdecode(b"caf\xe9.jpg")):
        (root / name).touch()
    (root / "nowhere.jpg").symlink_to("absent")
    project.folder.scan()
    steps = []
    project.folder.measure_all([record.id for record in project.store.images.all()], steps.append)
    summary = project.folder.summary()
    assert (summary.usable, sum(summary.unusable.values()), sum(steps)) == (4, 6, 5)
    assert summary.remarks()[0] == "Cannot use one.mp4 and 1 more: a video; `iadet frames` turns it into images"
    assert "UTF-8" in summary.causes["caf\\xe9.jpg"]
    assert project.store.images.at("empty.jpg").problem == "the file is empty"
    assert project.store.images.at("a.bmp").width == 64


def test_an_unreadable_subfolder_is_named_and_the_rest_is_listed(project, monkeypatch):
    scandir = os.scandir

    def refusing(folder):  # file modes do not hold back the superuser
        if folder.name == "sub":
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refusing)
        summary = project.folder.scan()
    assert summary.causes == {"sub/": "a folder that cannot be read (Permission denied)"}
    assert project.image("a.bmp").width == 64


@pytest.mark.parametrize("hashed", [True, False])
@pytest.mark.parametrize("seen_missing", [True, False])
def test_labels_follow_renamed_files_and_folders(project, root, hashed, seen_missing):
    label(project, "a.bmp", "sub/d.jpg", hashed=hashed)
    (root / "a.bmp").rename(root / "z.bmp")
    (root / "sub").rename(root / "moved")
    if seen_missing:
        assert project.image("a.bmp").missing
    assert project.folder.scan().renamed == 3
    assert listing(project) == ["b.bmp", "moved/c.bmp", "moved/d.jpg=sub/d.jpg", "z.bmp=a.bmp"]


def test_labels_follow_a_copy_that_was_listed_before_the_original_left(project, root):
    label(project, "a.bmp")
    shutil.copyfile(root / "a.bmp", root / "z.bmp")
    assert rescanned(project) == ["a.bmp=a.bmp", "b.bmp", "sub/c.bmp", "sub/d.jpg", "z.bmp"]
    (root / "a.bmp").unlink()
    assert rescanned(project) == ["b.bmp", "sub/c.bmp", "sub/d.jpg", "z.bmp=a.bmp"]


def test_adding_a_renamed_file_by_name_recognises_it(project, root):
    label(project, "a.bmp", hashed=False)
    (root / "a.bmp").rename(root / "z.bmp")
    project.folder.add(["z.bmp"])
    assert listing(project)[-1] == "z.bmp=a.bmp"


def test_a_name_may_change_its_unicode_form(project, root):
    composed, apart = (unicodedata.normalize(form, "café.jpg") for form in ("NFC", "NFD"))
    os.utime(write(root / composed, 9), (9, 9))
    project.folder.scan()
    label(project, composed, hashed=False)
    (root / composed).rename(root / apart).touch()
    assert f"{apart}={composed}" in rescanned(project)


@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(
    st.permutations(range(6)), st.sets(st.integers(0, 3), min_size=1), st.booleans(), st.sampled_from(["bmp", "jpg"])
)
def test_labels_follow_their_pixels_through_any_renumbering(numbers, labelled, hashed, suffix):
    with tempfile.TemporaryDirectory() as folder:
        old = [write(Path(folder, f"{n}.{suffix}"), n) for n in range(4)]
        for n, path in enumerate(old):
            os.utime(path, (n, n))
        with Project(folder) as project:
            project.folder.scan()
            label(project, *(old[n].name for n in labelled), hashed=hashed)
            for aside, number in zip([path.rename(f"{path}.tmp") for path in old], numbers, strict=False):
                moved = aside.rename(Path(folder, f"{number}.{suffix}"))
                if hashed:
                    moved.touch()
            expected = [f"{numbers[n]}.{suffix}" + f"={old[n].name}" * (n in labelled) for n in range(4)]
            assert [entry for entry in rescanned(project) if "=" in entry or "?" not in entry] == sorted(expected)


@pytest.mark.parametrize("hashed", [True, False])
def test_another_picture_of_the_same_size_takes_no_labels(project, root, hashed):
    label(project, "a.bmp", hashed=hashed)
    (root / "a.bmp").unlink()
    write(root / "new" / "a.bmp", seed=9)
    assert rescanned(project) == ["a.bmp=a.bmp?", "b.bmp", "new/a.bmp", "sub/c.bmp", "sub/d.jpg"]


def test_a_file_moved_over_a_labelled_one_loses_neither_s_labels(project, root):
    label(project, "a.bmp", "b.bmp")
    (root / "a.bmp").replace(root / "b.bmp")
    assert rescanned(project)[:2] == rescanned(project)[:2] == ["a.bmp=a.bmp?", "b.bmp=b.bmp!"]


def test_new_pixels_are_flagged_until_the_old_return_or_someone_confirms(project, root):
    label(project, "a.bmp")
    write(root / "a.bmp", seed=9, size=(30, 20))
    assert project.folder.scan().changed == 1
    assert project.image("a.bmp").width == 30
    write(root / "a.bmp", seed=0)
    assert rescanned(project)[0] == "a.bmp=a.bmp"
    os.utime(write(root / "a.bmp", seed=8), (8, 8))
    assert project.image("a.bmp").changed
    label(project, "a.bmp")
    (root / "a.bmp").touch()
    assert rescanned(project)[0] == "a.bmp=a.bmp"
    os.utime(write(root / "a.bmp", seed=0), (7, 7))
    assert rescanned(project)[0] == "a.bmp=a.bmp!"


@pytest.mark.parametrize("hashed", [True, False])
def test_a_copied_project_opens_with_nothing_changed(project, root, tmp_path, hashed):
    label(project, "a.bmp", "sub/d.jpg", hashed=hashed)
    shutil.copytree(root, tmp_path / "elsewhere", copy_function=shutil.copyfile)
    with Project(tmp_path / "elsewhere") as copied:
        assert rescanned(copied) == listing(project)


@pytest.mark.parametrize("labelled", [True, False])
def test_a_file_that_is_being_copied_in_recovers(project, root, labelled):
    label(project, *["sub/d.jpg"] * labelled)
    whole = (root / "sub/d.jpg").read_bytes()
    (root / "sub/d.jpg").write_bytes(whole[:1200])
    assert project.image("sub/d.jpg").problem == "the file is cut short"
    (root / "sub/d.jpg").write_bytes(whole)
    assert project.folder.scan().remarks() == []
    assert project.store.images.at("sub/d.jpg").width == 64


def test_heic_files_become_usable_once_the_extra_is_there(project, root, monkeypatch):
    pillow_heif.register_heif_opener()
    write(root / "e.heic")
    project.folder.scan()
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "pillow_heif", None)
        assert "iadet[heic]" in project.image("e.heic").problem
    assert project.folder.scan().usable == 5


def test_an_unplugged_drive_loses_nothing(root, tmp_path):
    with Project(root, tmp_path / "project") as project:
        project.folder.scan()
        label(project, "a.bmp")
        before = [(record.id, record.path) for record in project.store.images.all()], listing(project)
        root.rename(tmp_path / "away")
        assert project.next_image() is None
        assert project.folder.scan().missing == 4
    root.mkdir()
    with Project(root, tmp_path / "project") as project:
        assert project.folder.scan().missing == 4
        (tmp_path / "away").replace(root)
        assert project.folder.scan().remarks() == []
        assert ([(record.id, record.path) for record in project.store.images.all()], listing(project)) == before


def test_a_later_start_forgets_only_deleted_images_of_which_nothing_was_said(project, root):
    label(project, "a.bmp")
    project.skip("sub/c.bmp")
    for name in ("a.bmp", "b.bmp", "sub/c.bmp"):
        (root / name).unlink()
    assert project.folder.scan().missing == 3
    with Project(root) as later:
        assert rescanned(later) == ["a.bmp=a.bmp?", "sub/c.bmp?", "sub/d.jpg"]


def test_only_labelled_files_and_candidates_are_hashed_and_an_idle_scan_writes_nothing(project, root, monkeypatch):
    hashed, digest = [], content.content_digest
    monkeypatch.setattr(content, "content_digest", lambda path: hashed.append(path.name) or digest(path))
    label(project, "a.bmp")
    write(root / "other.jpg", seed=5)
    (root / "a.bmp").rename(root / "z.bmp")
    project.folder.scan()
    writes = project.store.db.value("SELECT total_changes()")
    project.folder.scan()
    project.folder.hash_labelled()
    assert hashed == ["a.bmp", "z.bmp"]
    assert project.store.db.value("SELECT total_changes()") == writes


def test_damage_found_only_on_showing_is_listed_and_passed_over(project, root):
    data = bytearray(write(root / "e.png").read_bytes())
    data[2000] ^= 0xFF
    (root / "e.png").write_bytes(data)
    project.folder.scan()
    with pytest.raises(UnreadableImageError):
        project.picture(project.image("e.png").id)
    assert project.folder.scan().unusable == {"the file is damaged": 1}


def test_the_watcher_checks_every_header_and_hashes_what_is_saved(root):
    (root / "broken.jpg").write_text("no picture")
    reports = []
    with Project(root) as project, project.folder.watching(reports.append):
        assert eventually(lambda: reports)[0].causes == {"broken.jpg": "not an image, or damaged"}
        label(project, "a.bmp", hashed=False)
        assert eventually(lambda: project.store.images.at("a.bmp").digest)
        assert [record.path for record in project.store.images.all() if record.digest] == ["a.bmp"]
        write(root / "a.bmp", seed=9)
        assert eventually(lambda: project.store.images.at("a.bmp").changed)


def test_a_running_server_follows_the_folder(root):
    (root / "broken.jpg").write_text("no picture")
    with Server("annotate", root, "--learner", "none", "--port", 0, "--order", "file") as server:
        saved = []
        while image := server.next():
            saved.append(server.save(image, [("thing", [1, 1, 9, 9])]))
        assert [image["path"] for image in saved] == ["a.bmp", "b.bmp", "sub/c.bmp", "sub/d.jpg"]
        (root / "a.bmp").rename(root / "sub" / "renamed.bmp")
        write(root / "later" / "e.png")
        assert eventually(server.next)["path"] == "later/e.png"
        assert eventually(lambda: server.image(saved[0]["id"])["path"] == "sub/renamed.bmp")
        assert server.image(saved[0]["id"])["boxes"] == saved[0]["boxes"]


def test_a_file_with_an_absurd_date_is_listed(photos):
    os.utime(photos / "0.png", (10**10, 10**10))
    with Project(photos) as project:
        assert project.estimate().images_left == 12
        assert project.save("0.png", []).state == "done"
