"""The main job: from a study file to a published run, a report and maps."""

from pathlib import Path

from psycopg import Connection

from lsmdb.db import ledger
from lsmdb.db.connect import Say
from lsmdb.db.inventories import require_inventory, require_rain
from lsmdb.db.runs import Run, find_run
from lsmdb.errors import InputError
from lsmdb.pipeline.files import require_writable
from lsmdb.pipeline.outputs import REPORT, map_files, write_outputs
from lsmdb.pipeline.steps import Graph, plan
from lsmdb.study.read import read_study


class GraphJob:
    """Steps that have passed every check that needs no database, and a folder for their files."""

    def __init__(self, graph: Graph, out: Path) -> None:
        self.graph, self.out = graph, out
        self.report = self.out / REPORT
        self.maps = map_files(self.graph.steps, self.out)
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
            try:
                self._build(connection, say)
            except InputError:
                ledger.restore_steps(connection, study, earlier)
                raise
            ledger.publish(connection, study)
            run = find_run(connection, study)
            write_outputs(connection, run, self.out, say, self._inputs)
        return run

    def _build(self, connection: Connection, say: Say) -> None:
        graph = self.graph
        if not ledger.unfinished_jobs(connection, graph.study.name):
            say("Nothing has changed")
            return
        from lsmdb.pipeline.build import finish  # a run with nothing to do loads no numerics

        finish(connection, graph.study.name, graph.sources, graph.places, say)


class StudyJob(GraphJob):
    def __init__(self, path: Path, data: Path | None = None, out: Path | None = None) -> None:
        super().__init__(plan(read_study(path, data)), out or Path(f"{path.stem}-results"))
