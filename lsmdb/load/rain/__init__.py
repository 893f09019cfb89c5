"""Gauge tables and grids of rain, as regular series in millimetres."""

from lsmdb.load.rain.reading import read_rain
from lsmdb.load.rain.record import Lattice, RainRecord

__all__ = ["Lattice", "RainRecord", "read_rain"]
