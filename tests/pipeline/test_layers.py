"""Every kind of layer, from its file to its tiles, against rasterio, shapely and numpy."""

import numpy as np
import pytest
import shapely
from rasterio.features import rasterize

import lsmdb
from lsmdb.terrain import Terrain
from tests import sites
from tests.sites import GRID, TRANSFORM, at, box, layer, one

LAYERS = """
[layers]
rock = { path = "rock.gpkg", column = "unit", kind = "categorical", reference = "MARL" }
depth = { path = "rock.gpkg", column = "depth", kind = "continuous" }
grade = { path = "rock.gpkg", column = "grade", kind = "ordinal", order = ["0-10", "10-30", "deep"] }
cover = { path = "cover.tif", kind = "categorical" }
firmness = { from = "rock", merge = { soft = ["clay", " Marl"] } }
one_class = { from = "firmness", merge = { all = ["soft", "granite"] } }
grade_cm = { from = "grade", midpoints = { deep = [30, 60] } }
steepness = { from = "slope", breaks = [5, 12.5] }
bend = { from = "profile_curvature", breaks = [-0.0005, 0.0005] }
road = { path = "roads.gpkg", kind = "distance" }
above_road = { path = "roads.gpkg", kind = "distance", along = "uphill" }
ndvi = { path = "bands.tif", index = "normalized_difference", bands = [2, 1] }
iron = { path = "bands.tif", index = "band_ratio", bands = [1, 2] }
quartz = { path = "bands.tif", index = "spectral_angle", bands = [1, 2], spectrum = [1, 0] }
[models.glm]
learner = "glm"
predictors = ["slope", "rock", "grade", "aspect_sector", "steepness", "road", "ndvi"]
"""
ROADS = [shapely.LineString(np.c_[at([-50, 350], [200.5, 200.5])]), shapely.Point(at(-3, 10))]


@pytest.fixture(scope="module")
def site(db, tmp_path_factory):
    folder = tmp_path_factory.mktemp("layers")
    rng = np.random.default_rng(5)
    # Overlapping, self-crossing and holed polygons, some beyond the grid, over one background.
    centres = rng.uniform(-20, 320, (60, 1, 2))
    corners = centres + rng.uniform(-45, 45, (60, 7, 2))
    polygons = [box(-500, -500, 900, 900), *shapely.polygons(np.stack(at(*corners.T)).T)]
    polygons.append(box(240.2, 240.2, 270.2, 270.2).difference(box(250.2, 250.2, 260.2, 260.2)))
    columns = {
        "unit": rng.choice(["clay", "granite", "marl"], len(polygons)),
        "depth": rng.normal(0, 3, len(polygons)),
        "grade": rng.choice(["0-10", "10-30", "deep"], len(polygons)),
    }
    sites.write_shapes(folder / "rock.gpkg", polygons, **columns)
    sites.write_shapes(folder / "roads.gpkg", ROADS)
    cover = rng.choice([0, 4, 11], GRID.shape).astype("float32")
    bands = rng.uniform(0.1, 1, (2, *GRID.shape)).astype("float32")
    sites.write_raster(folder / "cover.tif", cover)
    sites.write_raster(folder / "bands.tif", bands)
    dem = sites.hills()
    dem[100:120, 100:120] = 800
    study = sites.write_site(folder, dem=dem, grid='factors = ["tpi_75m", "twi"]', more=LAYERS)
    results = lsmdb.run(study, out=folder / "out")

    def burnt(values):
        shapes = zip(polygons, values, strict=True)
        return rasterize(shapes, GRID.shape, transform=TRANSFORM, dtype="float32")

    return {"burnt": burnt, "cover": cover, "bands": bands, "dem": dem, "run": results} | columns


def labels(db, name):
    query = "select value, label from lsm.classes where layer = %s order by value"
    return dict(db.execute(query, [name]).fetchall())


def test_polygons_take_the_cells_that_gdal_gives_them(db, site):
    np.testing.assert_array_equal(layer(db, "site", "depth"), site["burnt"](site["depth"]))
    codes = np.searchsorted(["clay", "granite", "marl"], site["unit"]) + 1
    np.testing.assert_array_equal(layer(db, "site", "rock"), site["burnt"](codes))
    assert labels(db, "rock") == {1: "clay", 2: "granite", 3: "marl"}


def test_a_class_raster_keeps_its_codes_and_its_zeros(db, site):
    np.testing.assert_array_equal(layer(db, "site", "cover"), site["cover"])
    assert labels(db, "cover") == {0: "0", 4: "4", 11: "11"}


def test_merging_can_be_chained(db, site):
    assert labels(db, "firmness") == {1: "granite", 2: "soft"}
    expected = site["burnt"](np.where(site["unit"] == "granite", 1, 2))
    np.testing.assert_array_equal(layer(db, "site", "firmness"), expected)
    assert (layer(db, "site", "one_class") == 1).all()


def test_ordinal_classes_become_their_midpoints(db, site):
    middles = [{"0-10": 5, "10-30": 20, "deep": 45}[grade] for grade in site["grade"]]
    np.testing.assert_array_equal(layer(db, "site", "grade_cm"), site["burnt"](middles))


@pytest.mark.parametrize(
    ("name", "source", "breaks"),
    [("steepness", "slope", [5, 12.5]), ("bend", "profile_curvature", [-0.0005, 0.0005])],
)
def test_breaks_cut_as_numpy_does(db, site, name, source, breaks):
    expected = np.digitize(layer(db, "site", source), np.float32(breaks)) + 1
    assert len(np.unique(expected)) == 3
    np.testing.assert_array_equal(layer(db, "site", name), expected)


def test_aspect_has_eight_sectors_and_flat(db, site):
    aspect = layer(db, "site", "aspect").astype(float)
    expected = np.where(aspect < 0, 0, (aspect + 22.5) // 45 % 8 + 1)
    np.testing.assert_array_equal(layer(db, "site", "aspect_sector"), expected)
    query = "select lsm.class_at('site', 'aspect_sector', ST_Point(%s, %s, 32633))"
    assert one(db, query, *map(float, at(110, 110))) == "flat"


def test_distance_counts_features_beyond_the_edge(db, site):
    rows, columns = np.indices(GRID.shape) + 0.5
    expected = 10 * np.minimum(abs(rows - 200.5), np.hypot(columns + 3, rows - 10))
    np.testing.assert_allclose(layer(db, "site", "road"), expected, atol=0.01)


def test_flow_distance_is_measured_to_the_roads_cells(db, site):
    road = np.zeros(GRID.shape, bool)
    road[200] = True
    expected = Terrain(site["dem"], 10).flow_distance(road, "uphill")
    np.testing.assert_array_equal(layer(db, "site", "above_road"), expected)


def test_band_indices(db, site):
    red, infrared = site["bands"]
    np.testing.assert_allclose(
        layer(db, "site", "ndvi"), (infrared - red) / (infrared + red), atol=1e-6
    )
    np.testing.assert_allclose(layer(db, "site", "iron"), red / infrared, rtol=1e-6)
    angle = np.degrees(np.arctan2(infrared, red))
    np.testing.assert_allclose(layer(db, "site", "quartz"), angle, atol=1e-3)


@pytest.mark.parametrize("name", ["slope", "tpi_75m", "twi"])
def test_factors_have_no_seams_between_tiles(db, site, name):
    np.testing.assert_array_equal(layer(db, "site", name), Terrain(site["dem"], 10).factor(name))


def test_the_reference_class_has_no_effect(site):
    effects = site["run"].effects.query("predictor == 'rock'").set_index("label")["effect"]
    assert effects["marl"] == 0
    assert effects["clay"] != 0


def test_features_are_the_layers_values_at_the_samples(db, site):
    wrong, total = one(
        db,
        "select count(*) filter (where value is distinct from "
        "  lsm.value_at(study, predictor, geom)::real "
        "  or label is distinct from lsm.class_at(study, predictor, geom)), count(*) "
        "from lsm.features join lsm.samples using (study, model, sample_id)",
    )
    assert (wrong, total) == (0, 240 * 7)
