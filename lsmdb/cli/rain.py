"""Commands for rain records, and maps for a date."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from lsmdb.cli.output import (
    ForceOption,
    Format,
    FormatOption,
    as_options,
    print_cursor,
    refuse_overwrite,
    say,
)

rainfall = typer.Typer(help="Rain records that studies share.", no_args_is_help=True)


@rainfall.command(
    "import", context_settings={"allow_extra_args": True, "ignore_unknown_options": True}
)
def import_(
    context: typer.Context,
    name: str,
    forecast: Annotated[
        bool, typer.Option("--forecast", help="For maps only, never for training.")
    ] = False,
) -> None:
    """Import files into a record.

    lsmdb rainfall import NAME FILE... --timezone UTC --stamp end

    Any setting of a study's rainfall table is an option: --gauges, --location 8.9,44.4, --unit,
    --column, --time, --date-format and so on. New readings are added, and changed ones replace the old.
    """
    from lsmdb.db.connect import connect
    from lsmdb.pipeline.rain_loading import import_rain
    from lsmdb.study.rain_source import RainSource
    from lsmdb.study.read import read_options

    settings: dict = {"path": []}
    words = iter(context.args)
    for word in words:
        if not word.startswith("--"):
            settings["path"].append(word)
            continue
        key, has_value, value = word[2:].partition("=")
        key, value = key.replace("-", "_"), value if has_value else next(words, "")
        settings[key] = value.split(",") if key in ("location", "time") else value
    source = read_options(RainSource, settings)
    with connect(say) as connection, as_options():
        changes, notes = import_rain(connection, name, source, forecast)
        stale = connection.execute(
            "select study from lsm.run_rainfall where shared = %s and is_published and is_stale"
            " order by 1",
            [name],
        ).fetchall()
    for note in notes:
        say(note)
    print("Readings:", ", ".join(f"{count:,} {what}" for what, count in vars(changes).items()))
    if stale:
        print(f"Stale until their next run or refresh: {', '.join(study for (study,) in stale)}")


@rainfall.command("list")
def list_records(format: FormatOption = Format.table) -> None:
    """List the rain records. Those of studies are named STUDY.NAME."""
    from lsmdb.db.connect import connect

    with connect(say) as connection:
        cursor = connection.execute(
            "select rainfall, count(*) as gauges, step_h, min(started_at) as started_at, "
            "max(ended_at) as ended_at, sum(readings) as readings "
            "from lsm.rain_gauges group by 1, 3 order by 1"
        )
        print_cursor(cursor, format)


def predict(
    study: str,
    model: str,
    date: Annotated[
        datetime, typer.Option(formats=["%Y-%m-%d"], help="The day whose rain to use.")
    ],
    out: Annotated[Path | None, typer.Option(help="Default: MODEL-DATE.tif.")] = None,
    force: ForceOption = False,
) -> None:
    """Map a model under the rain and the layers of a date."""
    from lsmdb.db.connect import connect
    from lsmdb.db.runs import find_run
    from lsmdb.pipeline.days import write_day

    file = out or Path(f"{model}-{date.date()}.tif")
    refuse_overwrite(file, force)
    refuse_overwrite(file.with_suffix(".qml"), force)
    with connect(say) as connection:
        notes = write_day(connection, find_run(connection, study), model, date.date(), file)
    for note in notes:
        say(note)
    print(f"Wrote {file}")
