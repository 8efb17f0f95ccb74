"""Reaching Ray: a cluster that runs already, or one for this machine alone."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from iadet.errors import InputError, first_line
from iadet.worker.environment import ENVIRONMENT

THIS_MACHINE = "local"
RAY_ENVIRONMENT = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0"}


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def connected(address: str) -> Iterator[Any]:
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
    """On loopback, and without the dashboard's process, which calls clouds' metadata hosts even with reports off.

    No option of Ray 2.61 leaves that process out. In a version without these names, `patch` fails and nothing starts.
    """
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
        raise InputError(f"--ray {address}: cannot join the cluster: {first_line(error)}") from error
