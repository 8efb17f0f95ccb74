"""A model as its project keeps it: the weights, the classes, and how its learner is built."""

from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from iadet import learners
from iadet.errors import InputError, ModelError, is_out_of_memory
from iadet.layout import DEFAULT_FOLDER, STORE_FILE, Layout
from iadet.learners.protocol import Learner, LearnerSettings, Workplace
from iadet.store import Store

LEARNERS_USED = "learners"
"""A setting: what builds each learner, by the name that it was given, the latest last."""
STARTED_FROM = "started_from"
"""A setting: the id of the project that lent its model."""


@dataclass(frozen=True)
class StoredModel:
    layout: Layout
    name: str
    """The learner as it was typed, which names its weights."""
    settings: LearnerSettings

    @property
    def weights(self) -> Path:
        return self.layout.weights(self.name)

    @property
    def inherited(self) -> Path:
        """The weights that the project started from, if another lent them."""
        return self.weights.with_suffix(".start")


def find_project(path: Path) -> Path:
    """The project's own folder, given that or its folder of images."""
    for root in (path, path / DEFAULT_FOLDER):
        if (root / STORE_FILE).is_file():
            return root.resolve()
    if not path.exists():
        raise InputError(f"{path}: no such project or file")
    raise InputError(f"{path}: not a project; give a folder that `iadet annotate` or `iadet import` made")


def layout_of(root: Path, store: Store) -> Layout:
    """The images may have moved with the project, stayed behind, or gone."""
    places = store.settings.get("images")
    beside, before = (root / places["relative"]).resolve(), Path(places["absolute"])
    return Layout(beside if root.name == DEFAULT_FOLDER or not before.is_dir() else before, root)


def stored_model(layout: Layout, store: Store, asked: LearnerSettings | None = None) -> StoredModel:
    """The model of the learner that `asked` names. With an empty name, it is the one that the project last used."""
    asked = asked or LearnerSettings("")
    used = dict(msgspec.convert(store.settings.get(LEARNERS_USED, []), list[tuple[str, LearnerSettings]]))
    name = asked.name or next(reversed(used), None) or _last_published(layout)
    if name == learners.NO_LEARNER:
        raise InputError("--learner none has no model; name another learner, or leave the option out")
    before = used.get(name) or LearnerSettings(name)
    learners.resolve(before.name)
    return StoredModel(layout, name, replace(asked, name=before.name, options={**before.options, **asked.options}))


def remember(store: Store, name: str, settings: LearnerSettings) -> None:
    """Note how the learner `name` is built, with paths that hold from any folder."""
    if name == learners.NO_LEARNER:
        return
    built_in = settings.name in learners.installed()
    # A bare word such as `coco` is a choice, even beside a folder of that name.
    options = {key: value if value.isalnum() else _anchored(value) for key, value in settings.options.items()}
    lasting = LearnerSettings(settings.name if built_in else _anchored(settings.name), options)
    others = [entry for entry in store.settings.get(LEARNERS_USED, []) if entry[0] != name]
    store.settings.set(LEARNERS_USED, [*others, [name, msgspec.to_builtins(lasting)]])


def build(
    settings: LearnerSettings,
    weights: Path | None,
    classes: dict[int, str],
    cache: Path,
    origin: Path | None = None,
    unhurried: bool = False,
) -> Learner:
    """`origin` is the file that `weights` is a copy of."""
    learner = learners.make_learner(settings, Workplace(cache, unhurried=unhurried))
    try:
        if weights:
            learner.load(weights)
    except ModelError as error:
        if is_out_of_memory(error):  # no fault of the weights
            raise MemoryError("out of memory while loading the model") from error
        cause = str(error).replace(str(weights), str(origin or weights))
        raise ModelError(f"{cause}; to learn again from the labels, delete it and run `iadet train`") from error
    learner.set_classes(classes)
    return learner


def _anchored(value: str) -> str:
    path = Path(value).expanduser()
    return str(path.resolve()) if value and path.exists() else value


def _last_published(layout: Layout) -> str:
    """For a project that has not noted its learner."""
    names = {layout.weights(name): name for name in learners.installed()}
    files = layout.weights("any").parent.glob("*.safetensors")
    newest = max(files, key=lambda file: file.stat().st_mtime_ns, default=layout.weights("default"))
    if newest not in names:
        raise ModelError(f"{newest}: the project does not say which learner wrote this; name it with --learner")
    return names[newest]
