"""Balakot's GAM beside mgcv's, on the same sample and folds.

python -m benchmarks.accuracy FOLDER_OF_BALAKOT
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import lsmdb
from lsmdb.db.connect import connect
from lsmdb.db.frames import read_frame
from tests.databases import scratch_database

HERE = Path(__file__).parent

with tempfile.TemporaryDirectory() as folder, scratch_database(), connect() as db:
    run = lsmdb.run(HERE.parent / "examples" / "balakot.toml", sys.argv[1], folder)
    features = run.features.assign(value=run.features["label"].fillna(run.features["value"]))
    table = features.pivot(index="sample_id", columns="predictor", values="value")
    table["y"] = run.samples.set_index("sample_id")["is_landslide"].astype(int)
    table.to_csv(Path(folder, "table.csv"))
    folds = read_frame(db, "select repeat, fold, sample_id from lsm.folds where scheme = 'spatial'")
    folds.to_csv(Path(folder, "folds.csv"), index=False)
    ours = run.performance.query("scheme == 'spatial' and metric == 'auroc'")["mean"].item()
    print(f"Mean spatial AUROC\nlsmdb {ours:.4f}", flush=True)
    subprocess.run(["Rscript", HERE / "accuracy.R", folder], check=True)
