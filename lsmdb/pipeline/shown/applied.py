"""A region that another study's model has mapped, as its report shows it."""

import pandas as pd
from psycopg import Connection

from lsmdb.db import frames
from lsmdb.db.runs import Run
from lsmdb.pipeline.shown.pictures import Pictures
from lsmdb.report.applied import AppliedContent


def read(connection: Connection, run: Run) -> AppliedContent:
    [(name, facts)] = run.settings["models"].items()
    pictures, adopted = Pictures(connection, run), run.keys[f"adopted:{name}"]
    rain = "select predictor, mapped_at from lsm_core.rain_terms where key = %s order by 1"
    classes = "select * from lsm_core.score_classes where key = %s order by class_rank"
    return AppliedContent(
        study=run.study,
        run_id=run.run_id,
        created_at=run.created_at,
        grid=pictures.grid,
        elevation=pictures.raster("dem"),
        inputs=pd.DataFrame(
            [{"name": place, **file} for place, file in sorted(run.settings["inputs"].items())]
        ),
        name=name,
        learner=facts["learner"],
        source=facts["applied_from"],
        rain=dict(connection.execute(rain, [adopted]).fetchall()),
        scores=pictures.raster(f"map:{name}"),
        lacks_evidence=pictures.mask(f"{name}.lacks_evidence")[0],
        unscored_share=pictures.unscored_share(name),
        trust=pictures.trust(name),
        classes=frames.read_frame(connection, classes, run.keys[f"score_classes:{name}"]),
        notes=frames.read_notes(connection, adopted),
    )
