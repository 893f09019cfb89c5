"""Zones and assets, as the report shows them."""

import numpy as np
from psycopg import Connection

from lsmdb.db import frames
from lsmdb.db.runs import Run
from lsmdb.pipeline.shown.pictures import Pictures
from lsmdb.report.exposure import HIGH, LISTED, UNKNOWN, WITHIN_REACH, Content, ModelExposure

_PLACES = "from lsm_core.place_exposure where study = %s and model = %s"
_TOTALS = f"""
    select family, layer, size_unit, count(*) as features, sum(size) as size,
        sum(size * high_share) / sum(size) as high_share,
        sum(size * reach_share) / sum(size) as reach_share,
        sum(size * unknown_reach_share) / sum(size) as unknown_reach_share,
        count(*) filter (where concern = 'high class') as high,
        count(*) filter (where concern = 'within reach') as within_reach,
        count(*) filter (where concern = 'unknown') as unknown
    {_PLACES} group by 1, 2, 3 order by 1 desc, 2, 3
"""
_MOST_EXPOSED = f"""
    select * from (
        select family, layer, feature_no, name, size, size_unit, mean_score, max_score, high_share,
            reach_share, unscored_share, row_number() over (
                partition by family, layer order by size * reach_share desc nulls last, feature_no
            ) as rank
        {_PLACES}
    ) as ranked
    where rank <= {LISTED} order by family desc, layer, rank
"""


def read(connection: Connection, run: Run) -> Content | None:
    names = [name for name in run.settings["model_order"] if f"reach:{name}" in run.keys]
    if not names:
        return None
    pictures = Pictures(connection, run)

    def model(name: str) -> ModelExposure:
        query = "select lsm_core.high_from(%s)"
        [(high_from,)] = connection.execute(query, [run.keys[f"score_classes:{name}"]])
        reach = pictures.raster(f"reach:{name}")
        ground = {
            UNKNOWN: np.isnan(reach) & np.isfinite(pictures.raster("dem")),
            WITHIN_REACH: reach == 1,
            HIGH: pictures.raster(f"map:{name}") >= np.float64(high_from),
        }
        tables = (
            frames.read_frame(connection, each, run.study, name)
            for each in (_TOTALS, _MOST_EXPOSED)
        )
        return ModelExposure(name, ground, *tables)

    return Content(run.settings["reach"]["angle_deg"], [model(name) for name in names])
