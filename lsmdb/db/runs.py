"""Finding a finished run and its products."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from psycopg import Connection
from psycopg.rows import class_row

from lsmdb.errors import InputError, suggest


@dataclass(frozen=True)
class Run:
    study: str
    run_id: int
    created_at: datetime
    settings: dict[str, Any]
    keys: dict[str, str]  # by step

    def model(self, name: str) -> dict[str, Any]:
        """What the run records of a model that a user has named."""
        if name not in (models := self.settings["models"]):
            raise InputError(f"Study '{self.study}' has no model '{name}'. {suggest(name, models)}")
        return dict(models[name])


def require_study(connection: Connection, study: str) -> None:
    names = [name for (name,) in connection.execute("select study from lsm_core.studies")]
    if study not in names:
        raise InputError(f"There is no study '{study}'. {suggest(study, names)}")


def find_run(connection: Connection, study: str, run_id: int | None = None) -> Run:
    """The study's published run, or the one given."""
    require_study(connection, study)
    query = (
        "select study, run_id, created_at, settings, keys from lsm_core.study_runs "
        "where study = %s and coalesce(run_id = %s, is_published)"
    )
    run = connection.cursor(row_factory=class_row(Run)).execute(query, [study, run_id]).fetchone()
    if run is None:
        wanted = f"run {run_id}" if run_id is not None else "published run"
        raise InputError(f"Study '{study}' has no {wanted}. See the view lsm.runs.")
    return run


def quoted_auroc(connection: Connection, run: Run, model: str) -> float | None:
    """The lower of the model's own sample and the common test, under the strictest scheme."""
    found = connection.execute(
        "select min(mean) from lsm_core.performance where key = %s "
        "and metric in ('auroc', 'auroc_common') and scheme in ('spatial', 'space_time') "
        "group by scheme order by scheme = 'space_time' desc limit 1",
        [run.keys[f"performance:{model}"]],
    ).fetchone()
    return found[0] if found else None
