"""Spatial AUROC of candidate default predictor sets: python -m benchmarks.predictors DATA_FOLDER

The other sets come from the literature.
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

import lsmdb
from lsmdb.study.schema import DEFAULT_TERRAIN
from tests.databases import scratch_database

ASPECT = ["northness", "eastness"]
LOCAL = ["slope", *ASPECT, "plan_curvature", "profile_curvature"]
SETS = {
    "default": list(DEFAULT_TERRAIN),
    "default less elevation": [name for name in DEFAULT_TERRAIN if name != "elevation"],
    "slope alone": ["slope"],
    "local": LOCAL,
    "Styria": [
        *LOCAL,
        *["convergence_100m", "convergence_500m", "log_catchment_area", "normalized_height"],
        *["catchment_slope", "tpi_500m", "swi"],
    ],
    "Serra Geral": [
        *["elevation", "slope", "hillshade", *ASPECT, "channel_base_level", "height_above_channel"],
        *["longitudinal_curvature", "cross_curvature", "log_catchment_area", "twi", "tpi_100m"],
        *["convergence", "relative_slope_position", "mass_balance", "valley_depth", "ls_factor"],
    ],
}
INCIDENTS = """{ crs = "EPSG:2326", encoding = "big5hkscs", path = \
"1984 - 2020 landslide data for public_20220315_CSV format.csv" }"""
REGIONS = {
    "Ecuador": ("ecuador_rbsf", "dem.tif", "study_mask.gpkg", '"landslides.gpkg"'),
    "Balakot": ("pakistan_balakot", "AW3D30.tif", None, '"landslides.shp"'),
    "Lantau": ("hong_kong", "dem_lantau_36m.tif", "Territory Boundary.shp", INCIDENTS),
    "Hong Kong": ("hong_kong", "dem_70m.tif", "Territory Boundary.shp", INCIDENTS),
}

columns = {}
with tempfile.TemporaryDirectory() as folder, scratch_database():
    for region, (data, dem, boundary, inventory) in REGIONS.items():
        lines = [f'name = "{region}"', f'grid.dem = "{dem}"', f"inventories.a = {inventory}"]
        lines += [f'grid.boundary = "{boundary}"'] if boundary else []
        lines += [f'models."{name}".predictors = {names}' for name, names in SETS.items()]
        study = Path(folder, "study.toml")
        study.write_text("\n".join(lines))
        run = lsmdb.run(study, Path(sys.argv[1], data), folder, progress=False)
        rows = run.performance.query("scheme == 'spatial' and metric == 'auroc'")
        columns[region] = rows.set_index("model")["mean"]
table = pd.DataFrame(columns).loc[list(SETS)]
print(table.assign(mean=table.mean(axis=1)).round(3).to_string())
