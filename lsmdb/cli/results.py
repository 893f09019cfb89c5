"""Commands that read results."""

from pathlib import Path
from textwrap import fill
from typing import Annotated

import typer

from lsmdb.cli.output import ForceOption, Format, FormatOption, print_rows, refuse_overwrite, say


def sql(query: str, format: FormatOption = Format.table) -> None:
    """Run a query. Results are in schema lsm."""
    from lsmdb.db.connect import connect
    from lsmdb.db.query import run_query

    with connect(say) as connection:
        answer = run_query(connection, query)
    if answer.columns is None:
        say(answer.status)
    else:
        print_rows(answer.columns, answer.rows, format)


def export(
    study: str,
    name: Annotated[
        str,
        typer.Argument(
            help="A map of lsm.maps, MAP.classes, MODEL.reach, a layer or a mask of lsm.masks, for a .tif; "
            "landslides, samples or masks, for a .gpkg."
        ),
    ],
    file: Path,
    run: Annotated[int | None, typer.Option(help="Default: the published run.")] = None,
    force: ForceOption = False,
) -> None:
    """Write a result as GeoTIFF or GeoPackage. A map gets a QGIS style beside it."""
    from lsmdb.db.connect import connect
    from lsmdb.db.runs import find_run
    from lsmdb.pipeline.export import export as write

    refuse_overwrite(file, force)
    if file.suffix.lower() != ".gpkg":
        refuse_overwrite(file.with_suffix(".qml"), force)
    with connect(say) as connection:
        write(connection, find_run(connection, study, run), name, file)
    print(f"Wrote {file}")


def factors(format: FormatOption = Format.table) -> None:
    """List the predictors that lsmdb computes. Each has its unit, method and source."""
    from lsmdb.study.layers import RECODINGS
    from lsmdb.study.rain import RAIN_FACTORS
    from lsmdb.terrain.catalogue import FACTORS, LAYER_FACTORS

    every = [*FACTORS, *LAYER_FACTORS, *RECODINGS, *RAIN_FACTORS]
    if format != Format.table:
        columns = ["name", "group", "unit", "method", "source"]
        print_rows(columns, [[getattr(each, name) for name in columns] for each in every], format)
        return
    for group in dict.fromkeys(each.group for each in every):
        print(f"{group.upper()}\n")
        for each in every:
            if each.group == group:
                print(f"{each.name} ({each.unit})" if each.unit else each.name)
                text = f"{each.method} Source: {each.source}"
                print(fill(text, 96, initial_indent="    ", subsequent_indent="    "), end="\n\n")
