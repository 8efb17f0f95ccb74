"""What only a project that will be thrown away may do."""

from collections.abc import Iterable

from iadet.store.database import Database


def skip_syncing(db: Database) -> None:
    """Saves no longer wait for the disk, and would not survive a power cut."""
    db.rows("PRAGMA synchronous = OFF")


def set_shuffle(db: Database, paths: Iterable[str]) -> None:
    """Make the random order the order of `paths`."""
    db.many("UPDATE images SET shuffle_key = ? WHERE path = ?", enumerate(paths))
