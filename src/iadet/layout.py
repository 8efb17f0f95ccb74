"""Where a project keeps what, and who may work in it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from iadet.errors import InputError

DEFAULT_FOLDER = ".iadet"
STORE_FILE = "project.sqlite"


@dataclass(frozen=True)
class Layout:
    images: Path
    root: Path

    @property
    def store(self) -> Path:
        return self.root / STORE_FILE

    @property
    def journal(self) -> Path:
        return self.root / f"{STORE_FILE}-journal"

    @property
    def bulk_lock(self) -> Path:
        return self.root / f"{STORE_FILE}.lock"

    @property
    def backups(self) -> Path:
        return self.root / "backups"

    @property
    def cache(self) -> Path:
        return self.root / "cache"

    @property
    def token(self) -> Path:
        return self.root / "token"

    @property
    def server_lock(self) -> Path:
        return self.root / "server.lock"

    @property
    def worker_log(self) -> Path:
        return self.root / "worker.log"

    def weights(self, learner: str) -> Path:
        """Each learner has a file of its own, so trying another loses nothing."""
        return self.root / "models" / f"{''.join(c if c.isalnum() else '-' for c in learner)[-100:]}.safetensors"


@contextmanager
def only_server(layout: Layout, where: Callable[[], str] = str) -> Iterator[None]:
    """Held by the server, and by whatever may not run beside it. `where` tells more of the one that holds it."""
    lock = FileLock(layout.server_lock, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        holder = f"another `iadet annotate` or `iadet train`{where()}"
        raise InputError(f"{layout.root} is already open in {holder}; stop that first") from None
    try:
        yield
    finally:
        lock.release()
