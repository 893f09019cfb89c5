"""The command that maps another region."""

from pathlib import Path
from typing import Annotated

import typer

from lsmdb.cli.options import Scheduler
from lsmdb.cli.output import print_rows, say


def apply(
    study: str,
    model: str,
    to: Annotated[
        Path, typer.Option(metavar="OTHER.toml", help="The region. It needs no inventory.")
    ],
    data: Annotated[
        Path | None, typer.Option(help="The folder that the region's paths are relative to.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="For the report and maps. Default: OTHER-MODEL-applied.")
    ] = None,
    name: Annotated[
        str | None,
        typer.Option(help="The study that holds the result. Default: the region's name."),
    ] = None,
    scheduler: Scheduler = None,
) -> None:
    """Map another region with a study's model. It shows where the model does not apply."""
    from lsmdb.db.connect import connect
    from lsmdb.pipeline.applying import applied_job
    from lsmdb.pipeline.scheduling import scheduled

    with scheduled(scheduler, say), connect(say) as connection:
        job = applied_job(connection, study, model, to, data, out, name)
        done = job.run(connection, say)
        areas = connection.execute(
            "select model, applicable_area_km2::numeric(12, 2), inapplicable_area_km2::numeric(12, 2) "
            "from lsm.applicability where study = %s",
            [done.study],
        ).fetchall()
    print(f"Published run {done.run_id} of {done.study}. No test has checked it in this region.\n")
    print_rows(["model", "applies on, km²", "does not apply on, km²"], areas)
    print(f"\nReport: {job.report}\nMaps:   {', '.join(map(str, job.maps.values()))}")
