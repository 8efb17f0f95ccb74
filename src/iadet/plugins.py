"""Tables of named parts that other packages can add to."""

from collections.abc import Mapping
from importlib.metadata import EntryPoint, entry_points


def find(group: str, built_in: Mapping[str, str]) -> dict[str, EntryPoint]:
    """The parts by name. `built_in` maps names to "module:attribute"; nothing is imported until `load`."""
    ours = {name: EntryPoint(name, target, group) for name, target in built_in.items()}
    return ours | {entry.name: entry for entry in entry_points(group=group) if entry.name not in ours}
