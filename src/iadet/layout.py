"""Where a project keeps what."""

from dataclasses import dataclass
from pathlib import Path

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
