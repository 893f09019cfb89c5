"""The demo against its known truth, and the manual's queries on it."""

import re

import numpy as np
import pytest
import rasterio

import lsmdb
from lsmdb.db import tiles
from lsmdb.db.runs import find_run
from lsmdb.pipeline.demo import write_demo
from tests.sites import one
from tests.test_docs import DOCS, PAGES, blocks


@pytest.fixture(scope="module")
def run(db, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return lsmdb.run(write_demo(folder), out=folder)


def test_the_demos_map_is_close_to_the_true_one(db, run):
    with rasterio.open(run.report.parent / "true_score.tif") as file:
        truth = file.read(1)
    errors = {}
    for model in ("gam", "glm"):
        with rasterio.open(run.maps[model]) as file:
            errors[model] = np.nanmean(abs(file.read(1) - truth))
    lacking = tiles.read_mask(
        db,
        tiles.read_grid(db, find_run(db, "demo").keys["dem"]),
        tiles.RUN_MASK,
        run.run_id,
        "glm.lacks_evidence",
    )
    with rasterio.open(run.maps["glm"]) as file:
        assert file.read(1)[lacking].min() == np.float32(0.4)
        row, column = np.argwhere(lacking)[0]
        query = (
            f"select lsm.lacks_evidence_at('demo', 'glm', ST_Point(%s, %s, {file.crs.to_epsg()}))"
        )
        assert [one(db, query, *file.xy(row - up, column)) for up in (0, 1)] == [True, False]
    assert errors["gam"] < min(0.05, errors["glm"])
    assert run.effects.query("model == 'gam' and lacks_evidence")["label"].tolist() == [
        "serpentinite"
    ]


def test_the_manuals_queries_run(db, run):
    pages = ("sql.md", "maps.md", "interpretation.md")
    queries = [query for page in pages for query in blocks(DOCS / page, "sql")]
    queries += re.findall(r'lsmdb sql "(.*?)"', PAGES[0].read_text("utf-8"), re.DOTALL)
    assert len(queries) > 3
    for query in queries:
        row = db.execute(query).fetchone()
        assert None not in (row[-2:] if "explain" in query else row), query


def test_the_manuals_python_runs(run):
    pages = ("commands", "learners", "machine-learning", "interpretation", "validation")
    examples = [block for page in pages for block in blocks(DOCS / f"{page}.md", "python")]
    names = {"lsmdb": lsmdb, "results": run}
    for example in examples:
        if "lsmdb.run(" not in example and "rain" not in re.findall(r"[a-z]+", example):
            exec(example, names)
    assert names["X"].shape == (2400, 4)
    assert names["result"].metrics.query("metric == 'auroc'")["value"].mean() > 0.7
