"""The paper's evaluation: a robot labels a dataset through the product's own loop."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from iadet.evaluation.experiments import experiment
    from iadet.evaluation.simulation import simulate

__all__ = ["experiment", "simulate"]

# Imported on first use: `iadet --help` reads the defaults in `settings`, and needs nothing else from here.
_HOMES = {"experiment": "experiments", "simulate": "simulation"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
