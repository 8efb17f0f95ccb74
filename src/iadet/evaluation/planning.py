"""From what was asked to the runs that answer it. All bad input is refused here, before any run starts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from platformdirs import user_cache_path

from iadet import learners, selection
from iadet.errors import InputError
from iadet.evaluation.dataset import Dataset, also_in, draw, read_dataset
from iadet.evaluation.records import Labelled, LearnerFactory, Row, Run
from iadet.evaluation.settings import Settings
from iadet.learners.protocol import LearnerSettings
from iadet.project.base import AnyPath

AnyLearner = str | LearnerSettings | LearnerFactory


@dataclass(frozen=True)
class Plan:
    """What the runs of one report have in common."""

    dataset: Dataset
    test: Dataset | None
    settings: Settings
    learner: LearnerSettings
    factory: LearnerFactory | None
    seeds: Sequence[int]
    cache: Path

    def row(self, name: str, classes: Sequence[str]) -> Row:
        """A run for each seed, in which all of `classes` are labelled at once."""
        known = list(dict.fromkeys(map(self.dataset.class_named, classes)))
        return Row(name, [self._run(known, seed) for seed in self.seeds])

    def _run(self, classes: list[str], seed: int) -> Run:
        settings = self.settings
        drawn = draw(self.dataset.for_annotation(), classes, seed, with_empty=settings.with_empty)
        if not any(image.objects for image in drawn):
            raise InputError(f"{self.dataset.source}: no image to annotate holds {' or '.join(classes)}")
        pool = drawn[: settings.images]
        test = self._test_set(classes, pool, drawn[len(pool) :]) if self.test or settings.test_on_rest else []
        learner = replace(self.learner, seed=seed)
        return Run(self.dataset.folder, classes, pool, test, settings, learner, self.cache, self.factory)

    def _test_set(self, classes: list[str], pool: list[Labelled], rest: list[Labelled]) -> list[Labelled]:
        if self.test:
            # Every seed is scored on the same images.
            test = draw(self.test.test_split() or self.test.images, classes, 0, with_empty=self.settings.with_empty)
            if shared := also_in(pool, test):
                raise InputError(
                    f"{self.test.source}: {len(shared)} of its test images are also in the pool, such as "
                    f"{shared[0].path}; give other images, or use --test-on-rest with --images"
                )
        else:
            copies = {image.path for image in also_in(pool, rest)}
            test = [image for image in rest if image.path not in copies]
        test = test[: self.settings.test_images]
        if not any(image.objects for image in test):
            advice = "" if self.test else "; leave some out of the pool with --images"
            source = (self.test or self.dataset).source
            raise InputError(f"{source}: no test image holds {' or '.join(classes)}{advice}")
        return test


def make_plan(
    dataset: AnyPath,
    *,
    image_folder: AnyPath | None = None,
    test: AnyPath | None = None,
    test_image_folder: AnyPath | None = None,
    learner: AnyLearner = "default",
    seeds: Sequence[int] = (0,),
    cache: AnyPath | None = None,
    **options: object,
) -> Plan:
    """`options` are the fields of `Settings`."""
    settings = Settings(**options)  # type: ignore[arg-type]
    selection.find_order(settings.order)
    named, factory = _learner(learner, settings)
    if not seeds:
        raise InputError("give at least one seed")
    if test and settings.test_on_rest:
        raise InputError("give either --test or --test-on-rest")
    if named.name == learners.NO_LEARNER and (test or settings.test_on_rest or settings.modes):
        raise InputError("test AP needs a model, and --learner none has none")
    pools = _read(dataset, image_folder)
    tests = _read(test, test_image_folder) if test and test != dataset else pools if test else None
    if settings.modes and not tests and not settings.test_on_rest:
        if not pools.test_split():
            raise InputError(f"{dataset} has no test split to score the models on; give --test or --test-on-rest")
        tests = pools
    # A folder of our own, since trimming it deletes files.
    features = (Path(cache).expanduser() if cache else user_cache_path("iadet")) / "iadet-simulation"
    return Plan(pools, tests, settings, named, factory, list(dict.fromkeys(seeds)), features.absolute())


def _read(source: AnyPath, folder: AnyPath | None) -> Dataset:
    return read_dataset(Path(source), Path(folder) if folder else None)


def _learner(learner: AnyLearner, settings: Settings) -> tuple[LearnerSettings, LearnerFactory | None]:
    if isinstance(learner, str | LearnerSettings):
        named = LearnerSettings(learner) if isinstance(learner, str) else learner
        learners.resolve(named.name)
        return named, None
    if settings.clock == "real":
        raise InputError(
            "in real time the learner runs in a process of its own, which finds it by name: "
            "register it in the entry point group iadet.learners"
        )
    return LearnerSettings(getattr(learner, "__name__", "custom")), learner
