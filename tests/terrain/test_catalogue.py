import subprocess
import sys

import numpy as np
import pytest

from lsmdb.terrain import Terrain
from lsmdb.terrain.catalogue import FACTORS, find


def imported_by(code):
    script = f"{code}\nimport sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_the_catalogue_needs_no_numpy():
    assert "numpy" not in imported_by("import lsmdb.terrain.catalogue")


def test_local_and_window_factors_need_no_numba():
    code = "from lsmdb.terrain import Terrain\n"
    code += "dict(Terrain([[1, 2], [3, 5]], 10).factors(['slope', 'tpi_10m', 'relief_20m']))"
    assert "numba" not in imported_by(code)


@pytest.mark.parametrize(
    ("name", "entry"),
    [("slope", "slope"), ("tpi_500m", "tpi_<r>m"), ("relief_12.5m", "relief_<r>m")],
)
def test_find_resolves_names(name, entry):
    assert find(name).name == entry


@pytest.mark.parametrize("name", ["tpi", "tpi_<r>m", "tpi_-5m", "tpi_500", "slope_500m", "Slope"])
def test_find_refuses_other_names(name):
    assert find(name) is None


@pytest.mark.parametrize(("setting", "value"), [("flow", "d8"), ("channel_area_m2", 2000)])
def test_a_setting_changes_exactly_the_factors_that_list_it(hills, setting, value):
    names = [factor.name.replace("<r>", "50") for factor in FACTORS]
    default = dict(Terrain(hills(), 10).factors(names))
    other = Terrain(hills(), 10, **{setting: value}).factors(names)
    changed = {name for name, values in other if not np.array_equal(values, default[name])}
    assert changed == {name for name in names if setting in find(name).settings}
