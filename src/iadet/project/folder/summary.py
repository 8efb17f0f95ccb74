"""What a scan found, for commands to print."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ScanSummary:
    usable: int = 0
    """Images count as usable until their header proves otherwise."""
    causes: dict[str, str] = field(default_factory=dict)
    """Why each file that cannot be used is so, by path."""
    missing: int = 0
    renamed: int = 0
    """By the latest scan."""
    changed: int = 0

    @property
    def unusable(self) -> dict[str, int]:
        """The number of files by cause, commonest first."""
        return dict(Counter(self.causes.values()).most_common())

    def remarks(self) -> list[str]:
        """One line for each thing that the user should know. None if all is well."""
        examples = {cause: path for path, cause in sorted(self.causes.items(), reverse=True)}
        lines = [
            f"Cannot use {examples[cause]}{f' and {count - 1:,} more' if count > 1 else ''}: {cause}"
            for cause, count in self.unusable.items()
        ]
        counted = (
            (self.renamed, "renamed or moved; labels follow"),
            (self.missing, "missing; labels are kept"),
            (self.changed, "changed after labelling; flagged for review"),
        )
        return lines + [f"{count:,} image{'s' * (count > 1)} {what}" for count, what in counted if count]
