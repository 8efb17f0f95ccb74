"""The server's background thread: scans, hashes what was labelled, and reads headers."""

import logging
import math
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from iadet.errors import StorageError
from iadet.images.scan import folder_stamp
from iadet.project.folder.pace import Gentle, StoppedError
from iadet.project.folder.scanning import Scan
from iadet.project.folder.summary import ScanSummary
from iadet.store import Store
from iadet.store.files import Files

if TYPE_CHECKING:
    from iadet.project.folder import ImageFolder

TICK_SECONDS = 0.5
SLICE_SECONDS = 1.0
LEAST_RESCAN_SECONDS = 2.0
LONGEST_LOOK_SECONDS = 60.0
# Waits, as multiples of what the last scan or look at the folders' times cost.
WAIT_WHEN_IDLE, WAIT_WHEN_CHANGING = 200, 3
STORAGE_RETRY_SECONDS = 2

log = logging.getLogger(__name__)


class Watcher:
    """It polls, because network drives send no notifications.

    A folder's own time tells cheaply of added, renamed and deleted files. Only a full scan finds one overwritten.
    """

    def __init__(self, folder: "ImageFolder", store: Store, on_checked: Callable[[ScanSummary], None] | None) -> None:
        self._folder, self._files, self._on_checked = folder, Files(store.db), on_checked
        self._store, self._fault = store, ""
        self.stop = threading.Event()
        self._pace = Gentle(self.stop)
        self._latest: Scan | None = None
        self._scan_due = self._look_due = self._look_cost = 0.0
        self._measured = 0

    def run(self) -> None:
        try:
            while not self.stop.wait(self._step()):
                pass
        except StoppedError:
            pass
        finally:
            self._folder.scanning = False

    def _step(self) -> float:
        """Do what is due, and return how long to wait."""
        try:
            self._store.db.follow_file()
            self._store.bulk.recover()
            if time.monotonic() >= self._scan_due or self._folders_changed():
                self._scan()
            hashed = self._folder.hash_labelled(SLICE_SECONDS, self._pace)
            return TICK_SECONDS if self._measure() and hashed else 0
        except StorageError as error:
            if str(error) != self._fault:
                log.warning("The folder scan will try again: %s", error)
            self._fault, self._scan_due = str(error), 0.0
            self._folder.scanning = False
            return STORAGE_RETRY_SECONDS

    def _scan(self) -> None:
        start, rested = time.monotonic(), self._pace.rested
        self._latest = self._folder.compare(self._pace)
        self._folder.scanning = False
        now = time.monotonic()
        cost = now - start - (self._pace.rested - rested)
        self._look_due, self._look_cost = now + min(WAIT_WHEN_CHANGING * cost, LONGEST_LOOK_SECONDS), math.inf
        # A file that is being copied in grows without changing its folder's time.
        wait = WAIT_WHEN_CHANGING if self._latest.wrote else WAIT_WHEN_IDLE
        self._scan_due = now + max(LEAST_RESCAN_SECONDS, wait * cost)
        if self._latest.wrote:
            self._measured = 0

    def _folders_changed(self) -> bool:
        start = time.monotonic()
        if self._latest is None or start < self._look_due:
            return False
        changed = any(folder_stamp(folder) != stamp for folder, stamp in self._latest.walk.folders.items())
        # The least, so that one look on a busy machine does not put off the next.
        self._look_cost = min(self._look_cost, time.monotonic() - start)
        self._look_due = start + min(WAIT_WHEN_IDLE * self._look_cost, LONGEST_LOOK_SECONDS)
        return changed

    def _measure(self) -> bool:
        """Read headers for a while, so that unusable files are known before their turn. True once all are read."""
        deadline, last = time.monotonic() + SLICE_SECONDS, self._files.last_id()
        while self._measured < last:
            if time.monotonic() > deadline:
                return False
            end = min(self._measured + self._pace.batch, last)
            self._folder.measure_all(range(self._measured + 1, end + 1), pace=self._pace)
            self._measured = end
        if self._on_checked:
            self._on_checked(self._folder.summary())
            self._on_checked = None
        return True
