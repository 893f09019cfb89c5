import shutil

import pytest
import shapely

from lsmdb.errors import InputError
from lsmdb.grid import Grid
from lsmdb.load.osm import ROADS, read_osm
from lsmdb.study.sources import Source
from lsmdb.survey.osm_widths import DEFAULT_BUFFERS_M

LINE = "LINESTRING (9 45.15, 9.01 45.15)"
AREA = "POLYGON ((9 45.15, 9.01 45.15, 9.01 45.151, 9 45.15))"
CLASSES = ["building", "orchard", "primary", "railway", "road", "track", "vineyard"]
HELSINKI = Grid(3067, 385_000, 6_674_000, 10, 200, 300)


@pytest.fixture
def geofabrik(tmp_path, vector):
    (tmp_path / "free").mkdir()
    far = "LINESTRING (10 46, 10.1 46)"
    roads = ["primary", "track_grade2", "unknown", "motorway", "trunk"]
    for name, shapes, columns in [
        ("roads", [LINE] * 4 + [far], {"fclass": roads, "tunnel": list("FFFTF")}),
        ("railways", [LINE] * 2, {"fclass": ["tram", "chair_lift"], "tunnel": list("FF")}),
        ("buildings_a", [AREA], {"fclass": ["building"]}),
        ("landuse_a", [AREA] * 3, {"fclass": ["vineyard", "orchard", "forest"]}),
        ("waterways", [LINE], {"fclass": ["river"]}),
    ]:
        vector(f"free/gis_osm_{name}_free_1.shp", shapes, columns, "EPSG:4326")
    return tmp_path / "free"


@pytest.fixture
def tagged(tmp_path):
    """The same features as OpenStreetMap's XML, which GDAL reads as it does .pbf."""
    places = [(9, 45.15), (9.01, 45.15), (9.01, 45.151), (10, 46), (10.1, 46)]
    lines = "highway=primary,tunnel=no highway=track highway=road highway=motorway,tunnel=yes "
    lines += "highway=proposed railway=tram railway=abandoned waterway=river"
    areas = "building=house building=no landuse=vineyard landuse=orchard landuse=forest"
    ways = [("12", tags) for tags in lines.split()] + [("1231", tags) for tags in areas.split()]
    text = "".join(f'<node id="{i}" lon="{x}" lat="{y}"/>' for i, (x, y) in enumerate(places, 1))
    for i, (nodes, tags) in enumerate([*ways, ("45", "highway=trunk")], 1):
        text += f'<way id="{i}">' + "".join(f'<nd ref="{node}"/>' for node in nodes)
        text += "".join('<tag k="{}" v="{}"/>'.format(*t.split("=")) for t in tags.split(","))
        text += "</way>"
    (tmp_path / "map.osm").write_text(f'<?xml version="1.0"?><osm version="0.6">{text}</osm>')
    return tmp_path / "map.osm"


@pytest.mark.parametrize("form", ["folder", "zip", "tags"])
def test_all_forms_give_the_same_classes_near_the_grid(form, geofabrik, tagged, grid):
    path = {"folder": geofabrik, "tags": tagged}.get(form)
    features = read_osm(Source(path=path or shutil.make_archive(geofabrik, "zip", geofabrik)), grid)
    assert sorted(features.values) == CLASSES
    (road,) = features.geometry[features.values == "primary"]
    assert road.coords[0][0] == pytest.approx(500_000)  # on the central meridian
    assert road.length == pytest.approx(786, abs=1)  # 0.01° × 111.5 km × cos 45.15°
    areas = features.values[shapely.area(features.geometry) > 0]
    assert sorted(areas) == ["building", "orchard", "vineyard"]


def test_one_shapefile_is_enough(geofabrik, grid):
    features = read_osm(Source(path=geofabrik / "gis_osm_railways_free_1.shp"), grid)
    assert features.values.tolist() == ["railway"]


def test_a_real_extract(data):
    kotka = Grid(3067, 495_000, 6_713_000, 10, 500, 500)
    classes = read_osm(Source(path=data / "osm_finland/test.osm.pbf"), kotka).values
    # GDAL counts 2,219 buildings and 331 highways. A few are cut to nothing by the extract's edge.
    assert 2200 <= (classes == "building").sum() <= 2219
    assert 310 <= classes.isin(ROADS).sum() <= 331


def test_every_default_width_is_for_a_class_that_is_read():
    assert set(DEFAULT_BUFFERS_M) <= {*ROADS, *CLASSES}


def test_an_extract_of_another_place(geofabrik, tagged):
    for path in geofabrik, tagged:
        with pytest.raises(InputError, match=rf"{path.name} has no road.*longitude 24\.9"):
            read_osm(Source(path=path), HELSINKI)


@pytest.mark.parametrize("size", [0, 30, 50_000, 600_000])
def test_a_cut_off_download(data, tmp_path, size):
    path = tmp_path / "cut.osm.pbf"
    path.write_bytes((data / "osm_finland/Helsinki.osm.pbf").read_bytes()[:size])
    with pytest.raises(InputError, match=r"cut\.osm\.pbf.*complete"):
        read_osm(Source(path=path), HELSINKI)


def test_files_that_are_not_from_openstreetmap(tmp_path, vector, grid):
    with pytest.raises(InputError, match="none of OpenStreetMap's layers"):
        read_osm(Source(path=tmp_path), grid)
    with pytest.raises(
        InputError, match=r"roads\.shp: the layer roads has no column `fclass`. Give"
    ):
        read_osm(Source(path=vector("roads.shp", [LINE], {"kind": ["a"]}, "EPSG:4326")), grid)
