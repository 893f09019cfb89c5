"""The main job: from a study file to a published run, a report and maps."""

import json
from contextlib import suppress
from pathlib import Path

from psycopg import Connection

import lsmdb
from lsmdb.db import ledger
from lsmdb.db.connect import Say
from lsmdb.db.inventories import require_inventory, require_rain
from lsmdb.db.runs import Run, find_run
from lsmdb.errors import InputError
from lsmdb.pipeline.build import build
from lsmdb.pipeline.files import replacing, require_writable
from lsmdb.pipeline.steps import plan
from lsmdb.study.read import read_study

REPORT = "report.html"
_RECEIPT = ".lsmdb-run.json"


class StudyJob:
    """A study that has passed every check that needs no database."""

    def __init__(self, path: Path, data: Path | None = None, out: Path | None = None) -> None:
        self.graph = plan(read_study(path, data))
        self.out = out or Path(f"{path.stem}-results")
        self.report = self.out / REPORT
        names = [step.removeprefix("map:") for step in self.graph.steps if step.startswith("map:")]
        self.maps = {name: self.out / f"{name}.tif" for name in names}
        require_writable(self.out)
        self._inputs = [file for source in self.graph.sources.values() for file in source.path]
        for output in self.maps.values():
            if output.exists() and any(output.samefile(file) for file in self._inputs):
                raise InputError(
                    f"{output} is one of the study's inputs, and a map would replace it. "
                    "Choose another --out, or rename the model."
                )

    def run(self, connection: Connection, say: Say) -> Run:
        """Publish the run and write its files. Bad input leaves the database as it was."""
        study = self.graph.study.name
        with ledger.study_lock(connection, study, say):
            earlier = ledger.read_steps(connection, study)
            for step in self.graph.steps.values():
                if step.stage == "snapshots":
                    require = require_rain if step.settings["kind"] == "rain" else require_inventory
                    require(connection, step.settings["shared"])
            ledger.start(connection, study, list(self.graph.steps.values()))
            if not ledger.unfinished_jobs(connection, study):
                say("Nothing has changed")
            try:
                build(connection, self.graph, say)
            except InputError:
                ledger.restore_steps(connection, study, earlier)
                raise
            ledger.publish(connection, study)
            run = find_run(connection, study)
            self._write_files(connection, run, say)
        return run

    def _write_files(self, connection: Connection, run: Run, say: Say) -> None:
        """Skipped if the folder's receipt shows that it holds this run's files, untouched."""
        receipt = self.out / _RECEIPT
        if receipt.exists() and receipt.read_text() == self._receipt(run):
            return
        say("Writing the report and maps")
        from lsmdb.pipeline.content import read_content
        from lsmdb.pipeline.export import write_geotiff
        from lsmdb.report.page import render

        content = read_content(connection, run)
        page = render(content)
        for model in content.models:
            write_geotiff(self.maps[model.name], content.grid, model.scores, f"{model.name} score")
            for scenario in model.scenarios:
                name = f"{model.name}.{scenario.name}"
                write_geotiff(self.maps[name], content.grid, scenario.scores, f"{name} score")
                write_geotiff(
                    self.maps[f"{name}.difference"],
                    content.grid,
                    scenario.difference,
                    f"{name} less its baseline",
                )
        with replacing(self.report) as draft:
            draft.write_text(page, encoding="utf-8")
        self._remove_outdated_maps(receipt, run)
        receipt.write_text(self._receipt(run))

    def _remove_outdated_maps(self, receipt: Path, run: Run) -> None:
        """The untouched maps of models that the study no longer has. Their runs can export them again."""
        with suppress(OSError, ValueError):
            _, study, *_, files = json.loads(receipt.read_text())
            for file in self.out.glob("*.tif"):
                is_ours = study == run.study and files.get(file.name) == _stamp(file)
                if is_ours and not any(map(file.samefile, [*self.maps.values(), *self._inputs])):
                    file.unlink()

    def _receipt(self, run: Run) -> str:
        files = {
            file.name: _stamp(file) for file in (self.report, *self.maps.values()) if file.exists()
        }
        return json.dumps([lsmdb.__version__, run.study, run.run_id, str(run.created_at), files])


def _stamp(file: Path) -> list[int]:
    return [file.stat().st_size, file.stat().st_mtime_ns]
