"""The part of the fit stage that cross-validates a model, and stores its folds and metrics."""

from typing import Any

import pandas as pd
from psycopg import Connection

from lsmdb.db import frames
from lsmdb.db.arrays import to_binary
from lsmdb.db.ledger import Job
from lsmdb.pipeline import holding_out
from lsmdb.validate import CommonTest, Probe, Validation, cross_validate
from lsmdb.validate.planning import IN_TIME, FoldKey
from lsmdb.validate.results import Scores

_SETTINGS = ("folds", "repeats", "draws", "seed", "block_m", "buffer_m")
_ARRAYS = ("i4", "f4", "f4", "i4", "f4")


def validate(
    connection: Connection,
    job: Job,
    model: Any,
    samples: dict[str, pd.DataFrame],
    rows: dict[str, dict[str, Any]],
    probe: Probe,
) -> Validation:
    """`samples` and `rows` go by the prefix of their roles, as `tables.read_tables` gives them.

    `samples` is emptied, which makes room for the fits.
    """
    landslides = holding_out.read_landslides(connection, job)
    rows = {
        prefix: each | holding_out.placed(connection, job, prefix, samples[prefix], landslides)
        for prefix, each in rows.items()
    }
    tests = {
        name: holding_out.read_test(connection, job, name)
        for name in job.settings["test_inventories"]
    }
    share = holding_out.natural_share(connection, job)
    ids, common_ids = (samples[prefix]["sample_id"].to_numpy() for prefix in ("", "common_"))
    samples.clear()

    def store(key: FoldKey, own: Scores, common: Scores) -> None:
        arrays = [ids[own["row"]], own["score"], own["slope_only_score"]]
        arrays += [common_ids[common["row"]], common["score"]]
        # Left open between folds, a COPY would hold up every DROP DATABASE on the server.
        with connection.cursor().copy("copy lsm_core.folds from stdin (format binary)") as copy:
            copy.set_types(["uuid", "text", "int4", "int4", *["bytea"] * len(_ARRAYS)])
            copy.write_row((job.key, *key, *map(to_binary, arrays, _ARRAYS)))

    validation = cross_validate(
        model,
        **rows[""],
        common=CommonTest(**rows["common_"]),
        ordinary=CommonTest(**rows["ordinary_"]) if "ordinary_" in rows else None,
        independent={name: test for name, (test, _) in tests.items()},
        schemes=[*job.settings["schemes"], *IN_TIME],
        anchors=landslides[["x", "y"]].to_numpy(),
        natural_share=share,
        probe=probe,
        sink=store,
        **{name: job.settings[name] for name in _SETTINGS},
    )
    for table, frame in {
        "fold_metrics": validation.metrics,
        "fold_names": validation.names,
        "fold_centres": validation.centres,
        "transferability": validation.transferability,
        "rate_curves": validation.curves,
        "score_bins": validation.score_bins,
    }.items():
        frames.write_frame(connection, table, job.key, frame)
    validation.notes.extend(note for _, note in tests.values())
    return validation
