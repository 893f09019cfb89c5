"""The clean inventory, the masks and the samples."""

import numpy as np
import pytest
import shapely
from rasterio.features import rasterize
from scipy import stats

import lsmdb
from tests import sites
from tests.sites import GRID, TRANSFORM, at, box, mask, one, read

BOUNDARY = shapely.Polygon(np.c_[at([10.2, 295.3, 280.1, 5.4], [8.3, 15.2, 275.7, 262.9])])
SPECIAL = {
    "tall": box(50.2, 40.2, 52.8, 69.8),  # the ground falls to the south
    "tiny": box(80.1, 80.1, 80.3, 80.3),
    "twin": box(80.6, 80.6, 80.8, 80.8),
    "scarp": shapely.LineString(np.c_[at([100.5, 100.5, 120.5], [50.2, 60.2, 60.2])]),
    "bow tie": shapely.Polygon(
        np.c_[at([150.1, 160.3, 160.2, 150.2], [150.1, 160.2, 150.3, 160.4])]
    ),
    "across tiles": shapely.Point(at(256.2, 256.3)).buffer(63),
    "overlapping": shapely.Point(at(252.2, 253.3)).buffer(41),
    "empty": None,
    "far": shapely.Point(at(5000, 10)),
    "just west": shapely.Point(at(-0.4, 10)),
    "on the hole": shapely.Point(at(205.5, 105.5)),
    "beyond the boundary": shapely.Point(at(2.5, 2.5)),
    "no soil": shapely.Point(at(30.5, 230.5)),
}
MODELS = """
id = "name"
[layers.soil]
path = "soil.tif"
kind = "continuous"
[models.terrain]
learner = "glm"
predictors = ["elevation"]
[models.soils]
learner = "glm"
predictors = ["elevation", "soil"]
"""


@pytest.fixture(scope="module")
def site(db, tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    dem = np.repeat(1000 - np.arange(280, dtype="float32")[:, None], 300, axis=1)
    dem[100:110, 200:210] = np.nan
    soil = np.random.default_rng(1).random(GRID.shape, "float32")
    soil[200:, :60] = np.nan
    sites.write_raster(folder / "soil.tif", soil)
    sites.write_shapes(folder / "boundary.gpkg", [BOUNDARY])
    study = sites.write_site(
        folder, dem=dem, grid='boundary = "boundary.gpkg"', more=MODELS + sites.SCORES_ONLY
    )
    shapes = [*SPECIAL.values(), *sites.scattered(1500)]
    sites.write_shapes(folder / "slides.gpkg", shapes, name=[*SPECIAL, *map(str, range(1500))])
    run = lsmdb.run(study, out=folder / "out")
    inside = rasterize([BOUNDARY], GRID.shape, transform=TRANSFORM).astype(bool) & ~np.isnan(dem)
    return {"study": study, "run": run, "shapes": shapes, "inside": inside, "soil": soil}


def position(db, name):
    """A landslide's point, in cells."""
    return one(
        db,
        "select (ST_X(p) - 500000) / 10, (5200000 - ST_Y(p)) / 10 "
        "from lsm.landslides, ST_Transform(point, 32633) p where study = 'site' and source_id = %s",
        name,
    )


def absences(db, study, model):
    rows = db.execute(
        "select floor((5200000 - ST_Y(p)) / 10)::int, floor((ST_X(p) - 500000) / 10)::int "
        "from lsm.samples, ST_Transform(geom, 32633) p "
        "where study = %s and model = %s and not is_landslide",
        [study, model],
    )
    return rows.fetchall()


def test_no_record_vanishes_and_each_unusable_one_has_its_reason(site):
    landslides = site["run"].landslides.set_index("source_id")
    assert len(landslides) == len(site["shapes"])
    assert landslides.loc[list(SPECIAL), "excluded_reason"].dropna().to_dict() == {
        "empty": "no geometry",
        "far": "outside the DEM",
        "just west": "outside the DEM",
        "on the hole": "on nodata in the DEM",
        "beyond the boundary": "outside the boundary",
    }
    assert list(landslides.index[landslides["was_repaired"]]) == ["bow tie"]


def test_each_shape_gives_its_one_point(db, site):
    # Rows 40 to 69: the upper third is rows 40 to 49, and of its two middle rows the higher wins.
    assert position(db, "tall") == pytest.approx((51.5, 44.5), abs=1e-4)
    assert position(db, "tiny") == pytest.approx((80.2, 80.2), abs=1e-4)
    assert position(db, "scarp") == pytest.approx((105.5, 60.2), abs=1e-4)


def test_landslides_in_one_cell_are_both_presences_and_share_every_fold(db, site):
    folds = db.execute(
        "select count(*), count(distinct fold) from lsm.folds "
        "join lsm.samples using (study, model, sample_id) "
        "where model = 'terrain' and record_no in (2, 3) group by scheme, repeat"
    )
    assert folds.fetchall() == [(2, 1), (2, 1)]


def test_masks_equal_gdals(db, site):
    shapes = [shapely.make_valid(shape) for shape in site["shapes"] if shape]
    touched = rasterize(shapes, GRID.shape, transform=TRANSFORM, all_touched=True).astype(bool)
    np.testing.assert_array_equal(mask(db, "site", "terrain", "searched"), site["inside"])
    np.testing.assert_array_equal(
        mask(db, "site", "terrain", "landslide_free"), site["inside"] & ~touched
    )


def test_a_layers_gap_limits_both_classes_of_the_models_that_use_it(db, site):
    has_soil = site["inside"] & ~np.isnan(site["soil"])
    np.testing.assert_array_equal(mask(db, "site", "soils", "searched"), has_soil)
    reasons = db.execute(
        "select model, excluded_reason from lsm.left_out where source_id = 'no soil'"
    )
    assert reasons.fetchall() == [("soils", "a predictor has no value there")]
    for model in ("terrain", "soils"):
        counts = site["run"].samples.query("model == @model")["is_landslide"].value_counts()
        left_out = one(db, "select count(*) from lsm.left_out where model = %s", model)
        assert counts[True] == counts[False] == len(site["shapes"]) - left_out


def test_absences_are_distinct_free_cells_drawn_uniformly(db, site):
    drawn, free = absences(db, "site", "terrain"), mask(db, "site", "terrain", "landslide_free")
    rows, columns = np.array(drawn).T
    assert len(set(drawn)) == len(drawn)
    assert free[rows, columns].all()
    free_rows, free_columns = np.nonzero(free)
    for block in (lambda r, c: r // 70 * 4 + c // 75, lambda r, c: r % 4 * 4 + c % 4):
        expected = np.bincount(block(free_rows, free_columns)) * len(drawn) / free.sum()
        assert stats.chisquare(np.bincount(block(rows, columns)), expected).pvalue > 0.001


def test_absences_follow_the_seed_and_survive_a_new_landslide(db, site, tmp_path):
    before = set(absences(db, "site", "terrain"))
    folder, text = site["study"].parent, site["study"].read_text()
    shapes = [shapely.Point(at(150.5, 30.5)), *site["shapes"]]
    sites.write_shapes(tmp_path / "more.gpkg", shapes, name=np.arange(len(shapes)))
    text = text.replace("slides.gpkg", str(tmp_path / "more.gpkg")).replace('"site"', '"later"')
    for seed, fewest, most in ((1, 0.998, 1), (2, 0, 0.05)):
        (tmp_path / "study.toml").write_text(f"seed = {seed}\n{text}")
        lsmdb.run(tmp_path / "study.toml", folder, tmp_path / "out")
        assert fewest <= len(before & set(absences(db, "later", "terrain"))) / len(before) <= most


def test_the_map_ends_at_the_boundary_and_density_adds_up(db, site):
    np.testing.assert_array_equal(np.isfinite(read(site["run"].maps["terrain"])), site["inside"])
    classes = site["run"].score_classes.query("model == 'terrain'").sum(numeric_only=True)
    presences = site["run"].samples.query("model == 'terrain'")["is_landslide"].sum()
    assert classes["searched_area_km2"] == pytest.approx(site["inside"].sum() * 1e-4)
    assert classes["landslides"] == classes["held_out_landslides"] == presences


def test_without_a_boundary_absences_stay_in_the_hull_and_the_map_covers_the_dem(db, tmp_path):
    rng = np.random.default_rng(3)
    slides = shapely.points(*at(*rng.uniform(40, 120, (2, 80))))
    run = lsmdb.run(sites.write_site(tmp_path, "hull", slides=slides), out=tmp_path / "out")
    rows, columns = np.array(absences(db, "hull", "gam")).T
    hull = shapely.multipoints(slides).convex_hull
    assert 0 < shapely.distance(hull, shapely.points(*at(columns + 0.5, rows + 0.5))).max() <= 200
    assert np.isfinite(read(run.maps["gam"])).all()
