"""Where landslides were looked for: routes, views and watersheds. Arrays in, arrays out.

>>> import shapely
>>> from lsmdb.survey import viewpoints
>>> viewpoints([shapely.LineString([(0, 0), (500, 0)])]).tolist()
[[0.0, 0.0], [200.0, 0.0], [400.0, 0.0]]
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lsmdb.survey.catchments import watersheds
    from lsmdb.survey.route import Route, shortest_round
    from lsmdb.survey.spacing import viewpoints
    from lsmdb.survey.viewshed import visible_area

# Loaded on first use, so that the default widths can be read without numpy or numba.
_MODULES = {
    "Route": "route",
    "shortest_round": "route",
    "viewpoints": "spacing",
    "visible_area": "viewshed",
    "watersheds": "catchments",
}
__all__ = ["Route", "shortest_round", "viewpoints", "visible_area", "watersheds"]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
