"""One function over many jobs, in threads here or on a Ray cluster. Results come in the jobs' order."""

import os
import secrets
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar
from unittest.mock import patch

from iadet.errors import IadetError, InputError, ModelError
from iadet.worker.supervisor import ENVIRONMENT

Shared = TypeVar("Shared")
Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

THIS_MACHINE = "local"
JOBS_AHEAD = 3
"""For each worker. Handing out no more keeps memory flat."""
RETRIES = 5
RAY_ENVIRONMENT = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0"}


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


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
    with _connected(address) as ray:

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


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """`address` is `local`, `local:CORES`, or what `ray.init` takes. A program's own connection is used as it is."""
    host, _, cores = address.partition(":")
    if host == THIS_MACHINE and cores and not (cores.isdecimal() and int(cores)):
        raise InputError(f"--ray {address}: write it as local, or with a number of cores as local:4")
    if host == THIS_MACHINE and "ray" not in sys.modules:
        # Or any user of this machine could run code through its ports. Ray reads these as it is imported.
        os.environ.setdefault("RAY_AUTH_MODE", "token")
        os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    with patch.dict(os.environ, ENVIRONMENT | os.environ | RAY_ENVIRONMENT):
        try:
            import ray
        except ImportError:
            raise InputError("--ray needs the Ray extra: pip install 'iadet[ray]'") from None
        if ray.is_initialized():
            yield ray
            return
        try:
            if host == THIS_MACHINE:
                _start_here(ray, int(cores or usable_cores()))
            else:
                _join(ray, address)
            yield ray
        finally:
            ray.shutdown()


def _start_here(ray: Any, cores: int) -> None:
    """On loopback, and without the dashboard's process, which calls clouds' metadata hosts even with reports off."""
    with (
        patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"),  # it holds on Linux too
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        patch("ray._private.node.Node.start_api_server"),
    ):
        ray.init(THIS_MACHINE, num_cpus=cores, include_dashboard=False, logging_level="error", log_to_driver=False)


def _join(ray: Any, address: str) -> None:
    try:
        ray.init(address, logging_level="error", log_to_driver=False)
    except Exception as error:  # Ray has errors of its own for a bad address, a wrong token and another version
        raise InputError(f"--ray {address}: cannot join the cluster: {str(error).strip().splitlines()[0]}") from error
