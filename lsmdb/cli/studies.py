"""Commands that start, run, list and remove studies."""

from decimal import Decimal
from pathlib import Path
from typing import Annotated

import typer

from lsmdb.cli.options import Scheduler
from lsmdb.cli.output import print_rows, say

study = typer.Typer(help="The studies in the database.", no_args_is_help=True)

_HEADLINE = {
    "place and time": ("space_time", "auroc"),
    "spatial AUROC": ("spatial", "auroc"),
    "random AUROC": ("random", "auroc"),
    "slope alone": ("spatial", "auroc_slope_only"),
    "without flat ground": ("spatial", "auroc_without_flat"),
}
_THRESHOLDS = """
    select threshold_name, label, landslides, format('%%s D^%%s', alpha::numeric(9, 2), gamma::numeric(9, 3)),
        mm_24h::numeric(9, 1)
    from lsm.rain_thresholds where study = %s order by 1, label <> 'all', 2
"""


def run(
    study_file: Annotated[Path, typer.Argument(metavar="STUDY.toml")],
    data: Annotated[
        Path | None, typer.Option(help="The folder that the study's paths are relative to.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="For the report and maps. Default: STUDY-results.")
    ] = None,
    scheduler: Scheduler = None,
) -> None:
    """Run a study. Its files become a validated map, a report and rows in schema lsm."""
    from lsmdb.db.connect import connect
    from lsmdb.db.runs import quoted_auroc
    from lsmdb.pipeline.run import StudyJob
    from lsmdb.pipeline.scheduling import scheduled

    job = StudyJob(study_file, data, out)
    with scheduled(scheduler, say), connect(say) as connection:
        done = job.run(connection, say)
        rows = connection.execute(
            "select model, scheme, metric, round(mean::numeric, 3) "
            "from lsm.performance_history where run_id = %s",
            [done.run_id],
        )
        means = {row[:3]: row[3] for row in rows}
        quoted = {name: quoted_auroc(connection, done, name) for name in job.graph.study.models}
        thresholds = connection.execute(_THRESHOLDS, [done.study]).fetchall()
    print(f"Published run {done.run_id} of {done.study}\n")
    if models := list(job.graph.study.models):
        shown = {
            name: key for name, key in _HEADLINE.items() if any((m, *key) in means for m in models)
        }
        table = [
            [
                m,
                quoted[m] and Decimal(f"{quoted[m]:.3f}"),
                *(means.get((m, *key)) for key in shown.values()),
            ]
            for m in models
        ]
        print_rows(["model", "AUROC to quote", *shown], table)
        print()
    if thresholds:
        print_rows(["threshold", "of", "landslides", "E, mm", "at 24 h"], thresholds)
        print()
    print(f"Report: {job.report}")
    if models:
        print(f"Maps:   {', '.join(str(job.maps[name]) for name in models)}")
    if others := len(job.maps) - len(models):
        print(f"        and {others} more in {job.out}")


def demo(
    name: Annotated[
        str,
        typer.Argument(
            help="valleys, or a paper: styria, kyrgyzstan, lower-austria, carpathians, serra-geral."
        ),
    ] = "valleys",
    full: Annotated[bool, typer.Option("--full", help="With the paper's own counts.")] = False,
    out: Annotated[
        Path | None,
        typer.Option(help="For its files and results. Default: lsmdb-demo, or lsmdb-demo-NAME."),
    ] = None,
    scheduler: Scheduler = None,
) -> None:
    """Run a study of a synthetic region. Both are written as ordinary files."""
    from lsmdb.pipeline.demo import write_demo

    ending = "" if name == "valleys" else f"-{name}-full" if full else f"-{name}"
    out = out or Path(f"lsmdb-demo{ending}")
    say(f"Preparing the synthetic region in {out}")
    run(write_demo(out, name=name, full=full), out=out, scheduler=scheduler)


def init(
    dem: Annotated[Path, typer.Option(help="The elevation model.")],
    inventory: Annotated[Path, typer.Option(help="The landslides.")],
    boundary: Annotated[Path | None, typer.Option(help="The area that was searched.")] = None,
    name: Annotated[str | None, typer.Option(help="Default: from the file or its folder.")] = None,
    out: Annotated[Path, typer.Option(help="The file to write.")] = Path("study.toml"),
) -> None:
    """Write a commented study file for your own data."""
    from lsmdb.pipeline.starter import write_starter

    write_starter(out, dem, inventory, boundary, name)
    print(f"Wrote {out}. Add your layers to it, then: lsmdb run {out}")


@study.command("list")
def list_studies() -> None:
    """List the studies, with their published runs."""
    from lsmdb.db.connect import connect

    with connect(say) as connection:
        rows = connection.execute(
            "select study, string_agg(model, ', ' order by model) filter (where is_published), "
            "max(run_id) filter (where is_published), "
            "to_char(max(created_at) filter (where is_published), 'YYYY-MM-DD HH24:MI TZ'), "
            "count(distinct run_id) from lsm.runs group by study order by study"
        ).fetchall()
    print_rows(["study", "models", "published run", "completed", "runs"], rows)


@study.command()
def remove(
    name: str, yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False
) -> None:
    """Remove a study and all its runs from the database. Its files stay."""
    from lsmdb.db import ledger
    from lsmdb.db.connect import connect
    from lsmdb.db.runs import require_study

    with connect(say) as connection:
        require_study(connection, name)
        if not yes:
            typer.confirm(f"Remove study '{name}' and all its runs?", abort=True)
        with ledger.study_lock(connection, name, say):
            ledger.remove_study(connection, name)
    print(f"Removed {name}")
