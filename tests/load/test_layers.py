import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from lsmdb.errors import InputError
from lsmdb.load.classes import class_codes, label_key, numbers
from lsmdb.load.vectors import read_features, require_overlap
from lsmdb.study.sources import Source

NAN = np.nan
BOW_TIE = "POLYGON ((9 45.14, 9.02 45.15, 9.02 45.14, 9 45.15, 9 45.14))"


def test_features_keep_their_values_faults_and_distance(vector, grid):
    shapes = [BOW_TIE, None, "POINT Z (9 0 5)", "POLYGON EMPTY"]
    path = vector("v.gpkg", shapes, {"Rock": list("abcd")}, "EPSG:4326")
    features = read_features(Source(path=path), grid, "rock")
    assert features.values.to_dict() == {1: "a", 3: "c"}
    assert not features.geometry[0].is_valid
    assert features.geometry[1].coords[0] == pytest.approx((500_000, 0), abs=1e-3)
    with pytest.raises(InputError, match=r"no column 'Rok'.*Did you mean 'Rock'"):
        read_features(Source(path=path), grid, "Rok")


@pytest.mark.parametrize("box", [(-180, -80, 180, 80), (0, 45.14, 18, 45.16)])
def test_large_shapes_in_degrees_still_cover_the_grid(vector, grid, box):
    path = vector("v.gpkg", [shapely.box(*box).wkt], crs="EPSG:4326")
    assert read_features(Source(path=path), grid).geometry[0].contains(shapely.box(*grid.bounds))


def test_no_overlap_gives_both_extents(vector, grid):
    source = Source(path=vector("v.gpkg", ["LINESTRING (600000 5e6, 600100 5e6)"]))
    with pytest.raises(InputError, match=r"not overlap.*600000 to 600100.*500000 to 501000"):
        require_overlap(read_features(source, grid), grid, source)


def test_metres_labelled_as_degrees_are_refused(vector, grid):
    path = vector("v.gpkg", ["POINT (500100 4999900)"], crs="EPSG:4326")
    with pytest.raises(InputError, match=r"row 1.*impossible.*`crs`"):
        read_features(Source(path=path), grid)


@pytest.mark.parametrize(
    ("values", "codes", "labels"),
    [
        ([7.0, NAN, 0.0, -9999], [7, NAN, 0, NAN], {0: "0", 7: "7"}),
        (["12", " 3", "-"], [12, 3, NAN], {3: "3", 12: "12"}),
        (["1.1", "1.10", "10", "2"], [1, 2, 4, 3], {1: "1.1", 2: "1.10", 3: "2", 4: "10"}),
        ([2**24 + 1, 2**24], [2, 1], {1: "16777216", 2: "16777217"}),
        (
            ["Red shale", "RED  SHALE ", "Red shale", "clay", "<Null>", "Unknown", None],
            [2, 2, 2, 1, NAN, NAN, NAN],
            {1: "clay", 2: "Red shale"},
        ),
        ([None], [NAN], {}),
    ],
)
def test_class_codes(values, codes, labels):
    found = class_codes(pd.Series(values))
    assert_array_equal(found[0], codes)
    assert found[1] == labels


@given(st.lists(st.text("abAB ", min_size=1), min_size=1))
def test_codes_do_not_depend_on_row_order(texts):
    codes, labels = class_codes(pd.Series(texts))
    assert class_codes(pd.Series(texts[::-1]))[1] == labels
    assert [label_key(labels.get(code)) for code in codes] == [label_key(t) for t in texts]


def test_numbers():
    assert_array_equal(numbers(pd.Series(["1,5", "1.234,5", "-", None])), [1.5, 1234.5, NAN, NAN])
    assert_array_equal(numbers(pd.Series(["1,234"]), decimal="."), [1234])
    with pytest.raises(InputError, match=r"f\.shp, row 8: the comma.*`decimal`"):
        numbers(pd.Series(["5", "1,234"], [7, 8]), "f.shp")
    with pytest.raises(InputError, match=r"f\.shp, row 8: 'deep' in column 'soil'"):
        numbers(pd.Series(["5", "deep"], [7, 8], name="soil"), "f.shp")
