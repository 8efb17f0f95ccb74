"""One function over many jobs, in threads here or on a Ray cluster. Results come in the jobs' order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from iadet.errors import IadetError, InputError, ModelError
from iadet.models.cluster import THIS_MACHINE, connected

Shared = TypeVar("Shared")
Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

JOBS_AHEAD = 3
"""For each worker. Handing out no more keeps memory flat."""
RETRIES = 5


def in_threads(
    work: Callable[[Shared, Job], Outcome], shared: Shared, jobs: Iterable[Job], threads: int
) -> Generator[Outcome]:
    pool = ThreadPoolExecutor(threads)
    try:
        yield from _in_order(lambda job: pool.submit(work, shared, job), jobs, lambda: threads)
    finally:
        pool.shutdown(cancel_futures=True)


def on_ray(
    work: Callable[[Shared, Job], Outcome], shared: Shared, jobs: Iterable[Job], address: str, cores: int, device: str
) -> Generator[Outcome]:
    """Each job takes `cores`, and a GPU if `device` is one. The job of a worker that dies is done again."""
    needs = {"CPU": cores, "GPU": int(device.startswith("cuda"))}
    with connected(address) as ray:

        def workers() -> int:
            offered = ray.cluster_resources()
            return min(int(offered.get(name, 0) // need) for name, need in needs.items() if need)

        if not workers() and address.startswith(THIS_MACHINE):
            raise InputError(f"--ray {address} cannot give a worker {cores} cores{' and a GPU' * needs['GPU']}")
        task = ray.remote(num_cpus=cores, num_gpus=needs["GPU"], max_retries=RETRIES, max_calls=0)(work)
        stored = ray.put(shared)
        try:
            yield from _in_order(lambda job: task.remote(stored, job).future(), jobs, lambda: max(workers(), 1))
        except ray.exceptions.RayError as error:
            cause = getattr(error, "cause", error)
            if isinstance(cause, IadetError):
                raise cause from None
            raise ModelError(f"Ray gave up on a job: {str(error).strip().splitlines()[-1]}") from error


def _in_order(
    submit: Callable[[Job], Future[Outcome]], jobs: Iterable[Job], workers: Callable[[], int]
) -> Iterator[Outcome]:
    pending: deque[Future[Outcome]] = deque()
    most = JOBS_AHEAD * workers()
    for job in jobs:
        pending.append(submit(job))
        if len(pending) >= most:
            yield pending.popleft().result()
            most = JOBS_AHEAD * workers()  # a cluster may grow
    while pending:
        yield pending.popleft().result()
