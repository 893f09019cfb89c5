"""Each kind of mask, against shapely, scipy and numpy."""

import numpy as np
import pytest
import rasterio
import shapely
from rasterio.features import rasterize
from scipy import ndimage

import lsmdb
from lsmdb import survey
from lsmdb.db import tiles
from lsmdb.db.inventories import create_inventory
from lsmdb.db.runs import find_run
from lsmdb.grid import Grid
from lsmdb.inventory.importing import import_file
from lsmdb.inventory.incoming import ImportSource
from lsmdb.load.osm import read_osm
from lsmdb.study.sources import Source
from lsmdb.survey.osm_widths import DEFAULT_BUFFERS_M
from tests import sites
from tests.sites import EXAMPLES, GRID, TRANSFORM, at, box, layer, mask, one

MASKS = """
source = "who"
[inventories.agency]
shared = "agency"
[layers.rock]
path = "areas.gpkg"
column = "name"
kind = "categorical"
[masks]
areas = { path = "areas.gpkg" }
east = { path = "areas.gpkg", column = "name", classes = ["East"] }
by_road = { path = "roads.gpkg", buffer_m = 55 }
road = { path = "roads.gpkg" }
west = { layer = "rock", classes = "WEST" }
gentle = { layer = "slope", max = 8 }
either = { union = ["east", "gentle"] }
both = { intersection = ["areas", "gentle", "areas"] }
rest = { difference = ["areas", "east", "gentle"] }
wider = { union = "east", buffer_m = 30 }
narrower = { path = "areas.gpkg", buffer_m = -30 }
near = { around = "landslides", buffer_m = 140, inventories = "field" }
hulls = { around = "hulls", by = "source", inventories = "field" }
focus = { around = "hulls", focus = "areas.gpkg", inventories = "field" }
struck = { watersheds = "basins.gpkg", neighbours = false, inventories = "agency" }
beside = { watersheds = "basins.gpkg", inventories = "agency" }
derived = { watersheds = true, area_km2 = 0.05, neighbours = false, inventories = "agency" }
walked = { surveyed = "agency" }
from_route = { route = "roads.gpkg", range_m = 600 }
from_tracks = { tracks = "agency", range_m = 600 }
from_round = { roads = "roads.gpkg", inventories = "field" }
[models.glm]
learner = "glm"
predictors = ["slope"]
"""
WEST, EAST = box(10.2, 10.2, 120.3, 270.4), box(200.2, 30.2, 290.3, 265.4)
ROAD = shapely.LineString(np.c_[at([5.3, 150.4, 295.2], [100.7, 140.2, 270.6])])
SLIDES = sites.scattered(60)
CENTRES = shapely.points(*at(*(np.indices(GRID.shape)[::-1] + 0.5)))


def burnt(*shapes, touched=False):
    return rasterize(shapes, GRID.shape, transform=TRANSFORM, all_touched=touched).astype(bool)


@pytest.fixture(scope="module")
def masks(db, tmp_path_factory):
    folder = tmp_path_factory.mktemp("masks")
    study = sites.write_site(folder, more=MASKS)
    sites.write_shapes(folder / "slides.gpkg", SLIDES, who=["a"] * 5 + ["b"] * 55)
    sites.write_shapes(folder / "areas.gpkg", [WEST, EAST], name=["west", "east"])
    sites.write_shapes(folder / "roads.gpkg", [ROAD])
    sites.write_shapes(folder / "basins.gpkg", [box(60 * n, 0, 60 * n + 60, 280) for n in range(5)])
    sites.write_shapes(folder / "one.gpkg", [shapely.Point(at(250.5, 9.5))])
    sites.write_shapes(folder / "surveys.gpkg", [WEST, ROAD])
    create_inventory(db, "agency", needs_review=False)
    import_file(db, "agency", ImportSource(path=[folder / "one.gpkg"]))
    import_file(db, "agency", ImportSource(path=[folder / "surveys.gpkg"]), kind="survey")
    lsmdb.run(study, out=folder / "out")
    return lambda name: mask(db, "site", name)


def test_files_classes_ranges_and_their_combinations(db, masks):
    areas, east, gentle = burnt(WEST, EAST), burnt(EAST), layer(db, "site", "slope") <= 8
    expected = {
        "areas": areas,
        "east": east,
        "west": burnt(WEST),
        "walked": burnt(WEST),
        "road": burnt(ROAD, touched=True),
        "gentle": gentle,
        "either": east | gentle,
        "both": areas & gentle,
        "rest": areas & ~east & ~gentle,
    }
    for name, cells in expected.items():
        assert 0 < cells.mean() < 1
        np.testing.assert_array_equal(masks(name), cells, err_msg=name)


def test_buffers(masks):
    disc = np.hypot(*np.ogrid[-3:4, -3:4]) <= 3
    np.testing.assert_array_equal(masks("wider"), ndimage.binary_dilation(burnt(EAST), disc))
    np.testing.assert_array_equal(
        masks("narrower"), ndimage.binary_erosion(burnt(WEST, EAST), disc)
    )
    for name, shape, inner, outer in (
        ("by_road", ROAD, 54.5, 55),
        ("near", shapely.multipoints(SLIDES), 140, 140 + 7.1),  # every cell that the buffer touches
    ):
        distance = shapely.distance(shape, CENTRES)
        assert masks(name)[distance <= inner].all()
        assert not masks(name)[distance > outer].any()


def test_hulls_by_source_and_by_focus_area(masks):
    def hulls(*groups):
        return burnt(*(shapely.multipoints(each).convex_hull for each in groups), touched=True)

    np.testing.assert_array_equal(masks("hulls"), hulls(SLIDES[:5], SLIDES[5:]))
    in_focus = [SLIDES[shapely.intersects(area, SLIDES)] for area in (WEST, EAST)]
    np.testing.assert_array_equal(masks("focus"), hulls(*in_focus))


def test_watersheds_with_a_landslide_and_their_neighbours(masks):
    columns = np.indices(GRID.shape)[1]
    np.testing.assert_array_equal(masks("struck"), columns >= 240)
    np.testing.assert_array_equal(masks("beside"), columns >= 180)
    ids = survey.watersheds(sites.hills(), 10, 50_000)
    np.testing.assert_array_equal(masks("derived"), ids == ids[9, 250])


def test_views_from_a_route_a_track_and_a_round(db, masks):
    seen = survey.visible_area(sites.hills(), GRID, survey.viewpoints([ROAD]), range_m=600)
    np.testing.assert_array_equal(masks("from_route"), seen)
    assert (masks("from_tracks") == seen).mean() > 0.999
    assert masks("from_round").sum() > seen.sum() * 0.8
    length = one(db, "select ST_Length(ST_Transform(geom, 32633)) from lsm.routes")
    assert 0.8 * ROAD.length < length <= ROAD.length


def test_masks_are_polygons_in_sql_and_rasters_in_exports(db, masks, cli, tmp_path):
    wkb, km2 = one(
        db,
        "select ST_AsBinary(ST_Collect(ST_Transform(geom, 32633))), sum(area_km2) "
        "from lsm.masks where mask = 'rest'",
    )
    np.testing.assert_array_equal(burnt(*shapely.from_wkb(wkb).geoms), masks("rest"))
    assert km2 == pytest.approx(masks("rest").sum() * 1e-4)
    cli("export", "site", "rest", tmp_path / "rest.tif")
    with rasterio.open(tmp_path / "rest.tif") as file:
        np.testing.assert_array_equal(file.read(1), masks("rest"))


def test_openstreetmap(db, data, tmp_path):
    grid = Grid(32635, 496_100, 6_711_500, 10, 220, 220)
    transform, pbf = rasterio.Affine(*grid.affine), data / "osm_finland" / "test.osm.pbf"
    more = f"""[masks]
        streets = {{ osm = '{pbf}', classes = ["residential"], widths_m = {{ residential = 12 }} }}
        built = {{ osm = '{pbf}' }}
        affected = {{ osm = '{pbf}', affected = true }}
        [models.glm]
        learner = "glm"
        predictors = ["slope"]"""
    study = sites.write_site(tmp_path, "finland", more=more)
    sites.write_raster(tmp_path / "dem.tif", sites.hills()[:220, :220], transform, "EPSG:32635")
    x, y = np.random.default_rng(0).uniform(200, 2000, (2, 41)) + np.array([[496_100], [6_709_300]])
    lengths = np.linspace(20, 60, 41)
    slides = shapely.linestrings(np.stack([np.c_[x, y], np.c_[x, y + lengths]], axis=1))
    sites.write_shapes(tmp_path / "slides.gpkg", slides, crs="EPSG:32635")
    run = find_run(db, lsmdb.run(study, out=tmp_path / "out").study)

    def cells(name):
        return tiles.read_mask(db, grid, tiles.RUN_MASK, run.run_id, name)

    def distance(*classes):
        features = read_osm(Source(path=[pbf]), grid)
        tree = shapely.STRtree(features.geometry[features.values.isin(classes)])
        rows, columns = np.indices(grid.shape) + 0.5
        centres = shapely.points(*(transform @ (columns, rows))).ravel()
        return tree.query_nearest(centres, all_matches=False, return_distance=True)[1].reshape(
            grid.shape
        )

    to_street, to_house = distance("residential"), distance("building")
    assert cells("streets")[to_street <= 12].all()
    assert not cells("streets")[to_street > 12 + 7.1].any()
    assert cells("built")[to_house == 0].all()
    # The median landslide is 40 m long.
    assert not (cells("affected") & cells("built")).any()
    assert (cells("affected") | cells("built"))[to_house <= 39.5].all()
    assert not cells("affected")[distance(*DEFAULT_BUFFERS_M) > 45].any()


def test_lantau_is_surveyed_from_its_real_roads(db, data, tmp_path):
    run = lsmdb.run(EXAMPLES / "lantau.toml", data / "hong_kong", tmp_path)
    query = "select sum(area_km2) from lsm.masks where study = 'lantau' and mask = %s"
    seen, land = (one(db, query, f"{model}.searched") for model in ("surveyed_area", "everywhere"))
    assert 0.2 < seen / land < 0.7
    presences = run.samples.query("is_landslide").groupby("model").size()
    dropped = (
        "select count(*) from lsm.left_out where study = 'lantau' and excluded_reason ~ 'mask'"
    )
    assert 0 < one(db, dropped) == presences["everywhere"] - presences["surveyed_area"] < 400


def test_tiles_without_land_stay_empty_unless_a_buffer_reaches_over(db, tmp_path):
    more = """
[layers.rock]
path = "areas.gpkg"
column = "name"
kind = "categorical"
[masks]
areas = { path = "areas.gpkg" }
by_reef = { path = "reef.gpkg", buffer_m = 200 }
reef = { path = "reef.gpkg" }
wider = { union = "reef", buffer_m = 200 }
[models.glm]
learner = "glm"
predictors = ["slope"]
"""
    dem, reef = sites.hills(), box(265.2, 100.2, 280.3, 120.3)
    dem[:, 256:] = np.nan
    study = sites.write_site(tmp_path, "island", dem=dem, more=more)
    sites.write_shapes(tmp_path / "areas.gpkg", [WEST, EAST], name=["west", "east"])
    sites.write_shapes(tmp_path / "reef.gpkg", [reef])
    lsmdb.run(study, out=tmp_path / "out")
    land, disc = ~np.isnan(dem), np.hypot(*np.ogrid[-20:21, -20:21]) <= 20
    for found, everywhere in (
        (~np.isnan(layer(db, "island", "rock")), burnt(WEST, EAST)),
        (mask(db, "island", "areas"), burnt(WEST, EAST)),
        (mask(db, "island", "by_reef"), burnt(reef.buffer(200, quad_segs=8))),
        (mask(db, "island", "wider") & land, ndimage.binary_dilation(burnt(reef), disc)),
    ):
        assert found.any()
        np.testing.assert_array_equal(found, everywhere & land)
