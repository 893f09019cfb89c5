"""Landslide susceptibility modelling that lives in PostGIS."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Loaded on first use, so that the command starts without numpy, pandas or scikit-learn.
_EXPORTS = {
    "run": "lsmdb.pipeline.results",
    "Results": "lsmdb.pipeline.results",
    "learner": "lsmdb.learn",
    "LsmdbError": "lsmdb.errors",
    "InputError": "lsmdb.errors",
}
__all__ = ["InputError", "LsmdbError", "Results", "learner", "run"]


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'lsmdb' has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name]), name)
