"""One run, from its plain description to its plain result: annotation, training afterwards, and test AP."""

import time
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from iadet import cache
from iadet.errors import UnreadableImageError
from iadet.evaluation.clocks import virtual_seconds
from iadet.evaluation.records import Mode, Result, Run, Score
from iadet.evaluation.scoring import average_precision
from iadet.evaluation.session import Checkpoint, OnProgress, Session, checkpoint_shares, open_session
from iadet.learners.protocol import Prediction
from iadet.worker.loop import Worker


def perform(run: Run, on_progress: OnProgress = lambda doing, share: None) -> Result:
    """Needs nothing but `run` and its image files, so any process can do any run."""
    started = time.perf_counter()
    with open_session(run, on_progress) as session:
        timing = session.annotate()
        timing["annotation_seconds"] = time.perf_counter() - started
        scores: dict[Mode, list[Score]] = {"A": _score(session, "A", session.checkpoints)} if run.test else {}
        if run.settings.modes:
            scores |= _after_annotation(session, scores["A"])
    cache.trim(run.cache)
    timing["seconds"] = time.perf_counter() - started
    return Result(session.steps, scores, timing)


def _after_annotation(assisted: Session, during: list[Score]) -> dict[Mode, list[Score]]:
    """Modes N and M, which are one training at two times, and B, which goes on in the project that A left."""
    run, steps = assisted.run, assisted.steps
    t_assisted, t_unassisted = during[-1].t, sum(step.unassisted for step in steps) / run.settings.rate
    with open_session(run, assisted.on_progress) as unassisted:
        unassisted.save_truth([step.path for step in steps])
        anew = [during[0], *_score(unassisted, "N", _train(unassisted, "N", len(steps), None))]
    weights = assisted.checkpoints[-1].weights
    resumed = [replace(during[-1], t=0.0), *_score(assisted, "B", _train(assisted, "B", len(steps), weights))]

    def from_time(start: float, scores: list[Score]) -> list[Score]:
        return [replace(score, t=start + score.t, labelled=len(steps)) for score in scores]

    return {"N": from_time(t_unassisted, anew), "M": from_time(t_assisted, anew), "B": from_time(t_assisted, resumed)}


def _train(session: Session, mode: Mode, labelled: int, weights: Path | None) -> list[Checkpoint]:
    """Step a worker on all labels until it is idle or the budget is spent."""
    settings, kept, t, idle = session.run.settings, list[Checkpoint](), 0.0, False
    with closing(Worker(session.project.layout, session.new_learner(weights))) as worker:
        session.project.mailbox.set_wanted([])
        for share in checkpoint_shares(settings.checkpoints):
            while t < share * settings.budget and not idle:
                session.on_progress(f"training {mode}", t / settings.budget)
                started = time.perf_counter()
                if work := worker.step():
                    t += time.perf_counter() - started if settings.clock == "real" else virtual_seconds(work, settings)
                idle = not work
            if not kept or t > kept[-1].t:
                kept.append(session.checkpoint(t, labelled, f"{mode}-{len(kept)}"))
                worker.learner.save(kept[-1].weights)
    return kept


def _score(session: Session, mode: Mode, checkpoints: list[Checkpoint]) -> list[Score]:
    """Each checkpoint is loaded into a new learner, so the one that trained never meets a test image."""
    test, scores = session.run.test, []
    for number, checkpoint in enumerate(checkpoints):
        learner = session.new_learner(checkpoint.weights)
        learner.set_classes(session.project.store.classes.live())
        found = [Prediction()] * len(test)
        for index, image in enumerate(test):
            session.on_progress(f"scoring {mode}", (number + index / len(test)) / len(checkpoints))
            with suppress(UnreadableImageError):
                found[index] = learner.predict(image.picture)
        scores.append(Score(checkpoint.t, checkpoint.labelled, *average_precision(test, found, session.class_ids())))
    return scores
