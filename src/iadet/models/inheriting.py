"""Starting one project from another's model and classes."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from iadet.errors import InputError
from iadet.files import mark_outdated, replacing
from iadet.layout import Layout, only_server
from iadet.learners.protocol import LearnerSettings, Studious
from iadet.models.opening import project_at
from iadet.models.stored import STARTED_FROM, build, remember, stored_model
from iadet.models.training import catch_up
from iadet.store import Store
from iadet.store.inherited import class_rows, copy_classes


def inherit(source: Path, layout: Layout, store: Store, asked: LearnerSettings | None) -> LearnerSettings:
    """Returns what builds the inherited learner. For the same source a second time, it changes nothing."""
    if source.is_file():
        raise InputError(f"{source}: an exported model cannot learn any more; give the folder of its project")
    with project_at(source) as (their_layout, theirs):
        source_id = theirs.settings.get("id")
        if their_layout.root == layout.root or store.settings.get(STARTED_FROM) == source_id:
            own = stored_model(layout, store, asked)
            return replace(own.settings, name=own.name)
        lent = stored_model(their_layout, theirs, asked)
        ours = replace(lent, layout=layout, name=lent.settings.name)
        if ours.weights.exists() and store.revisions.last_change():
            raise InputError(f"{layout.root}: has a model of its own; leave out --model, or give a new --project DIR")
        rows = class_rows(theirs.db)
        _require_same_ids(theirs.classes.live(), {row[0] for row in rows}, store, layout)
        catch_up(lent, theirs)
        with only_server(layout), tempfile.TemporaryDirectory(prefix="iadet-start-") as scratch:
            learner = build(lent.settings, lent.weights, theirs.classes.live(), Path(scratch))
            # What the weights hold about single images goes by id, and those ids name other images here.
            if isinstance(learner, Studious):
                learner.leave_project()
            for revision in theirs.revisions.newest():
                learner.teach(revision.image_id, None)
            ours.weights.parent.mkdir(exist_ok=True)
            with replacing(ours.inherited) as partial:
                learner.save(partial)
            with store.db.transaction(), replacing(ours.weights) as partial:
                copy_classes(store.db, rows)
                remember(store, ours.name, ours.settings)
                store.settings.set(STARTED_FROM, source_id)
                shutil.copyfile(ours.inherited, partial)
                mark_outdated(partial)  # any labels that the project holds are new to it
    return ours.settings


def _require_same_ids(lent: dict[int, str], used_ids: set[int], store: Store, layout: Layout) -> None:
    """Weights know a class by its id, so the project's own classes must not stand in the way."""
    live = store.classes.live()
    for class_id, name in store.classes.names().items():
        if (class_id in used_ids or name in lent.values()) and lent.get(class_id) != live.get(class_id):
            raise InputError(
                f"{layout.root}: its class {name!r} does not match the model's classes ({', '.join(lent.values())}); "
                "start a new project from the model, and import the labels into that"
            )
