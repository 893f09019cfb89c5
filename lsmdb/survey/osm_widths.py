"""How far to buffer each class of OpenStreetMap feature, after Knevels et al. (2020), 2.2.2.

The paper gives the size of a buffer for each class of line. It is taken here as the distance on
each side of the centre line, so a residential street is 3 m wide and a motorway's carriageway 10 m.
Its 'living street' is `living_street`, and `railway` is every kind of rail in use. Buildings,
vineyards and orchards are areas, taken as they are. The classes that the paper does not name are
absent: slip roads (`motorway_link` and the like), `service`, `track`, and all paths.
"""

# The values of `highway` that Geofabrik's shapefiles keep.
_MAIN_ROADS = ("motorway", "trunk", "primary", "secondary", "tertiary")
ROADS = (
    *_MAIN_ROADS,
    *(f"{road}_link" for road in _MAIN_ROADS),
    *("unclassified", "residential", "living_street", "pedestrian", "busway", "service", "road"),
    *("track", "bridleway", "cycleway", "footway", "path", "steps"),
)
CROPS = ("vineyard", "orchard")
CLASSES = (*ROADS, "railway", "building", *CROPS)

DEFAULT_BUFFERS_M: dict[str, float] = {
    "motorway": 5.0,
    "trunk": 2.5,
    "primary": 3.0,
    "secondary": 2.5,
    "tertiary": 2.5,
    "unclassified": 1.5,
    "residential": 1.5,
    "living_street": 1.5,
    "railway": 5.0,
    "building": 0.0,
    "vineyard": 0.0,
    "orchard": 0.0,
}
