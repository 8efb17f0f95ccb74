"""Times each feature through each interface, at a usual size and at ten times that, on generated inputs.

    python benchmarks/everything.py [PART ...] [--scale 0.1] [--keep DIR]

It prints one Markdown table, and fails if anything grew faster than its job. docs/benchmarks.md has the method.
"""

import argparse
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from timed import bulk, clock, exchange, finishing, folder, labelling, lists, models, pictures, table, video

PARTS = {
    "folder": (folder.run, 10_000, "images"),
    "labelling": (labelling.run, 10_000, "images"),
    "lists": (lists.run, 10_000, "images"),
    "bulk": (bulk.run, 10_000, "images"),
    "finishing": (finishing.run, 10_000, "images"),
    "exchange": (exchange.run, 10_000, "images"),
    "formats": (exchange.run_formats, 1000, "images"),
    "crowd": (labelling.run_crowd, 200, "boxes in one image"),
    "pixels": (pictures.run, 10, "megapixels"),
    "slow": (pictures.run_slow, 10, "photos of 24 megapixels on slow storage"),
    "video": (video.run, 12, "seconds of 720p"),
    "models": (models.run, 2, "images"),
}
"""What each part runs, and its usual size."""


def measure(name, size, kept):
    with tempfile.TemporaryDirectory(dir=kept, ignore_cleanup_errors=True) as scratch:
        PARTS[name][0](size, kept, Path(scratch))
    return clock.figures


def in_new_process(*arguments):
    """So that no part's memory or caches count for another."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(measure, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies both sizes; from 0.1 up")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the large inputs here for the next run")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    flagged = 0
    print(table.HEAD)
    with tempfile.TemporaryDirectory() as temporary:
        (kept := (given.keep or Path(temporary)).resolve()).mkdir(parents=True, exist_ok=True)
        for name in given.parts or PARTS:
            _, usual, unit = PARTS[name]
            size = max(1, round(usual * given.scale))
            small, large = (in_new_process(name, times * size, kept) for times in (1, 10))
            lines = table.rows(f"`{name}`: {size:,} → {10 * size:,} {unit}", small, large)
            print(*lines, sep="\n", flush=True)
            flagged += sum(line.count(table.FLAG) for line in lines)
    sys.exit(f"{flagged} figures grew faster than their job" if flagged else 0)


if __name__ == "__main__":
    main()
