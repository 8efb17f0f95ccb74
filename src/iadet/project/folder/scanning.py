"""One comparison of the folder with the store's list."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from iadet.images.decode import CANNOT_OPEN
from iadet.images.scan import Found, Walk, look, sort_key
from iadet.project.folder.content import Contents, as_listed, labelled_content
from iadet.project.folder.pace import Pace
from iadet.project.folder.renames import Renames
from iadet.records import ImageRecord
from iadet.store import Store
from iadet.store.files import Files, Stamp

FIRST_BATCH = 2500
"""A folder up to this size is listed at once, so its random order is the same on every run."""
MOST_COPIES = 100
"""How many listed files of its size are hashed in search of a missing image."""


class Scan:
    def __init__(self, root: Path, store: Store, contents: Contents, pace: Pace, *, first: bool) -> None:
        """The `first` scan of a process lists new images as it goes, in file order."""
        self._root, self._store, self._contents, self._pace, self._first = root, store, contents, pace, first
        self._files = Files(store.db)
        self._known: dict[str, Stamp] = {}
        self.walk = Walk(root, ordered=first, pause=pace.pause)
        self.renamed = 0
        self.wrote = self.refreshed_labelled = False

    def run(self) -> None:
        for page in self._files.stamps():
            self._known |= page
            self._pace.pause()
        new, altered, gone = self._compare()
        self._reconcile(new, altered, gone)
        self._refresh((r, as_listed(r)) for r in self._files.records(self._files.with_problem(CANNOT_OPEN)))
        if self._first and len(gone) < len(self._known):
            # Missing since an earlier run, so nobody has them open.
            self._forget([image_id for image_id, _, _, missing in gone.values() if missing])
        if self._store.settings.get("first_listing") is None and self.wrote:
            self._store.settings.set("first_listing", self._files.last_id())

    def _compare(self) -> tuple[list[Found], dict[int, Found], dict[str, Stamp]]:
        """New files that are not yet listed, files that differ from their record by id, and images not found."""
        gone, sizes = self._known.copy(), {stamp[1] for stamp in self._known.values()}
        held: list[Found] = []
        batch: list[Found] = []
        altered = {}
        for file in self.walk:
            if stamp := gone.pop(file.path, None):
                if stamp[1:] != (file.bytes, file.modified_ns, 0):
                    altered[stamp[0]] = file
            elif file.bytes in sizes or not self._first:  # it may be a known image under another name
                held.append(file)
            else:
                batch.append(file)
                if len(batch) > (self._pace.batch if self.wrote else FIRST_BATCH):
                    self._add(batch)
                    batch = []
        # The walk passes over some paths that an import may name; only the file itself tells that it is gone.
        spellings = {sort_key(file.path) for file in held} if gone else set()
        for path, stamp in list(gone.items()):
            self._pace.pause()
            if (there := look(self._root, path)) and sort_key(path) not in spellings:
                del gone[path]
                if stamp[1:] != (there.bytes, there.modified_ns, 0):
                    altered[stamp[0]] = there
        return held + batch, altered, gone

    def _reconcile(self, new: list[Found], altered: dict[int, Found], gone: dict[str, Stamp]) -> None:
        gone_ids = {stamp[0] for stamp in gone.values()}
        lost = {}
        for record in self._files.records(sorted({*gone_ids, *altered, *self._files.changed()})):
            lost[record.id] = record
            self._pace.pause()
        places = {i: altered.get(i) or as_listed(record) for i, record in lost.items() if i not in gone_ids}
        moves = self._find_moves(lost, [*new, *places.values()], gone_ids) if lost else {}
        moves = self._move(lost, moves)
        self.renamed = len(moves)
        taken = {file.path for file in moves.values()}
        stayed = (r for r in lost.values() if r.id not in moves and (r.id in altered or r.id in gone_ids))
        self._refresh((replace(lost[i], path=file.path), file) for i, file in moves.items())
        self._refresh((record, places.get(record.id)) for record in stayed if record.path not in taken)
        vacated = [places[i] for i in moves if i in places]
        rest = sorted((file for file in new + vacated if file.path not in taken), key=self._paced_sort_key)
        for batch in [rest] if 0 < len(rest) <= FIRST_BATCH else self._pace.batches(rest):
            self._add(batch)

    def _find_moves(self, lost: dict[int, ImageRecord], arrived: list[Found], gone: set[int]) -> dict[int, Found]:
        sizes = {labelled_content(record).bytes for record in lost.values()}
        stayed: dict[int, list[tuple[int, Found]]] = defaultdict(list)
        for path, (image_id, size, modified_ns, _) in reversed(self._known.items()):
            if size in sizes and image_id not in lost:
                stayed[size].append((image_id, Found(path, size, modified_ns)))
        first_listing = self._store.settings.get("first_listing", 0)

        def copies(record: ImageRecord) -> list[Found]:
            """A move between drives is a copy, which a scan may list before the original is deleted."""
            if record.id not in gone:
                return []
            since = max(record.id, first_listing)
            later = {i: file for i, file in stayed[labelled_content(record).bytes][:MOST_COPIES] if i > since}
            labelled = self._files.holding_work(list(later))
            return [file for image_id, file in later.items() if image_id not in labelled]

        renames = Renames(list(lost.values()), arrived)
        renames.by_stamp_and_name()
        renames.by_content(self._paced_digest, copies)
        renames.by_stamp(file[1:] for files in stayed.values() for _, file in files)
        return {i: file for i, file in renames.pairs.items() if file.path != lost[i].path}

    def _move(self, lost: dict[int, ImageRecord], moves: dict[int, Found]) -> dict[int, Found]:
        """Make those moves that push aside nobody's work, and return them."""
        holders = {i: self._known[file.path][0] for i, file in moves.items() if file.path in self._known}
        labelled = self._files.holding_work(list(holders.values()))
        while blocked := [i for i, other in holders.items() if i in moves and other in labelled and other not in moves]:
            for image_id in blocked:
                del moves[image_id]
        # Images that take one another's names move together.
        chained = {i for mover, other in holders.items() if mover in moves and other in moves for i in (mover, other)}
        done: dict[int, Found] = {}
        for batch in filter(None, [list(chained), *self._pace.batches([i for i in moves if i not in chained])]):
            with self._writing():
                if self._files.move([(lost[i], moves[i].path) for i in batch]):
                    done |= {i: moves[i] for i in batch}
        return done

    def _refresh(self, pairs: Iterable[tuple[ImageRecord, Found | None]]) -> None:
        for batch in self._differing(pairs):
            with self._writing():
                self._files.update(batch)
            self.refreshed_labelled |= any(record.revision for record in batch)

    def _differing(self, pairs: Iterable[tuple[ImageRecord, Found | None]]) -> Iterator[list[ImageRecord]]:
        batch = []
        for record, file in pairs:
            self._pace.pause()
            if (now := self._contents.refreshed(record, file)) != record:
                batch.append(now)
            if len(batch) == self._pace.batch:
                yield batch
                batch = []
        if batch:
            yield batch

    def _add(self, files: Sequence[Found]) -> None:
        with self._writing():
            self._files.add(files, self._store.settings.get("seed"))

    def _forget(self, ids: list[int]) -> None:
        labelled = self._files.holding_work(ids)
        for batch in self._pace.batches([image_id for image_id in ids if image_id not in labelled]):
            with self._writing():
                self._files.forget(batch)

    def _writing(self) -> AbstractContextManager[None]:
        self.wrote = True
        return self._pace.writing()

    def _paced_digest(self, file: Found) -> str | None:
        self._pace.pause()
        return self._contents.digest(file)

    def _paced_sort_key(self, file: Found) -> str:
        self._pace.pause()
        return sort_key(file.path)
