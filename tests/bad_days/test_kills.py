"""SIGKILL at the worst moment of each write."""

import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from format_samples import coco, held, tree

import iadet
from iadet import Box, Project
from iadet.store.schema import MIGRATIONS

CAT = {"0.png": [("cat", 1, 2, 30, 40)]}
PRELUDE = """
import os, signal, sqlite3, sys
import iadet
from iadet import Box, Project
photos, other = sys.argv[1:]
connect = sqlite3.connect

def die():
    os.kill(os.getpid(), signal.SIGKILL)

def die_at_commit_after(words):
    def traced(*arguments, **options):
        connection, statements = connect(*arguments, **options), []
        def trace(sql):
            if sql == "COMMIT" and any(words in earlier for earlier in statements):
                die()
            statements.append(sql)
        connection.set_trace_callback(trace)
        return connection
    sqlite3.connect = traced

def die_before_renaming_to(name):
    sys.addaudithook(lambda event, paths: event == "os.rename" and str(paths[1]).endswith(name) and die())
"""
# A tiny page cache makes SQLite write into the file before it commits.
SPILLING = "project = Project(photos); project.store.db.rows('PRAGMA cache_size = 1')"


def killed(photos, *lines, other=""):
    done = subprocess.run([sys.executable, "-c", "\n".join([PRELUDE, *lines]), photos, other], capture_output=True)
    assert done.returncode == -signal.SIGKILL, done.stderr.decode()


def sound_labels(photos):
    with Project(photos) as project:
        assert project.store.db.value("PRAGMA integrity_check") == "ok"
        assert [item.name for item in project.classes] == ["cat"]
        return held(project)


def test_a_killed_save_leaves_the_boxes_before_it(labelled):
    store = labelled / ".iadet/project.sqlite"
    before = store.read_bytes()
    save = "project.save('0.png', [Box('dog', (1, 1, 9, 9))] * 5000)"
    killed(labelled, "die_at_commit_after('INTO revisions')", SPILLING, save)
    assert store.read_bytes() != before
    assert sound_labels(labelled) == CAT


def test_a_killed_import_takes_nothing_in_and_can_be_repeated(labelled, tmp_path):
    source = tmp_path / "labels.json"
    dogs = {f"{n}.png": [("dog", x / 9, 1, 99, 9) for x in range(300)] for n in range(1, 12)}
    source.write_text(json.dumps(coco(dogs, size=(120, 80))))
    killed(labelled, "die_at_commit_after('INTO revisions')", SPILLING, "project.import_labels(other)", other=source)
    assert sound_labels(labelled) == CAT
    with Project(labelled) as project:
        assert project.imports() == []
        assert project.import_labels(source).boxes == 3300


@pytest.mark.parametrize(("format", "name"), [("coco", "out.json"), ("yolo", "out")])
def test_a_killed_export_leaves_the_earlier_one_whole_and_can_be_repeated(labelled, tmp_path, format, name):
    out = tmp_path / "exports" / name
    with Project(labelled) as project:
        project.export(format, out)
        project.save("1.png", [Box("cat", (5, 5, 9, 9))])
    before = tree(out.parent)
    export = f"Project(photos).export({format!r}, other)"
    killed(labelled, f"die_before_renaming_to({(name, '.old')})", export, other=out)
    assert {path: content for path, content in tree(out.parent).items() if not path.startswith(".")} == before
    with Project(labelled) as project:
        assert project.export(format, out).images == 2


def test_an_export_that_is_killed_among_another_programs_files_can_be_repeated(labelled, tmp_path):
    with Project(labelled) as project:
        project.export("yolo", out := tmp_path / "out")
        project.save("0.png", [Box("cat", (5, 5, 9, 9))])
    (out / "labels.cache").write_text("a trainer's")
    killed(labelled, "die_before_renaming_to('0.txt')", "Project(photos).export('yolo', other)", other=out)
    assert list(out.glob("labels/*/0.txt"))
    with Project(labelled) as project:
        assert project.export("yolo", out).images == 1
    assert (out / "labels.cache").exists() and len(list(out.glob("labels/*/0.txt"))) == 1


def test_a_killed_migration_leaves_the_old_format_and_a_backup_of_it(labelled):
    later = "from iadet.store.schema import MIGRATIONS; MIGRATIONS.append(['DELETE FROM revisions'])"
    killed(labelled, later, "die_at_commit_after('DELETE FROM revisions')", "Project(photos)")
    assert sound_labels(labelled) == CAT
    with closing(sqlite3.connect(labelled / ".iadet/project.sqlite")) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (len(MIGRATIONS),)
    assert (iadet.backups(labelled)[0].reason, iadet.backups(labelled)[0].done) == (f"format-{len(MIGRATIONS)}", 1)


def test_a_killed_restore_leaves_the_present_labels(labelled):
    with Project(labelled) as project:
        project.save("1.png", [])
    killed(labelled, "die_before_renaming_to('project.sqlite')", "iadet.restore(photos)")
    assert sound_labels(labelled) == CAT | {"1.png": []}
