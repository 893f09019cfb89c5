"""The `lsmdb` command. Each command imports what it needs when it runs, so all start quickly."""

import atexit
import gc
import sys
from typing import Annotated

import typer

import lsmdb
from lsmdb.cli import applying, database, inventory, rain, refresh, results, runs, studies
from lsmdb.cli.output import printable
from lsmdb.errors import LsmdbError

app = typer.Typer(
    help="Landslide susceptibility modelling that lives in PostGIS.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(studies.demo)
app.command()(studies.init)
app.command()(studies.run)
app.command()(refresh.refresh)
app.command()(rain.predict)
app.command()(applying.apply)
app.command()(results.sql)
app.command()(results.export)
app.command()(results.factors)
app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    add_help_option=False,
)(database.dbt)
app.add_typer(studies.study, name="study")
app.add_typer(runs.runs, name="runs")
app.add_typer(inventory.inventory, name="inventory")
app.add_typer(rain.rainfall, name="rainfall")
app.add_typer(database.db, name="db")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"lsmdb {lsmdb.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run a command. A failure that the user can act on ends in one message and status 1."""
    # Collections among the objects of imported libraries find nothing, and take a fifth of a start.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    try:
        app()
    except (LsmdbError, OSError, MemoryError) as error:
        sys.exit(f"Error: {printable(str(error) or 'out of memory', keep_lines=True)}")
    except Exception as error:
        import psycopg

        cause = getattr(error, "orig", error)  # SQLAlchemy wraps the driver's errors
        if not isinstance(cause, psycopg.Error):
            raise
        diagnosis = cause.diag
        lines = [diagnosis.message_primary, diagnosis.message_detail, diagnosis.message_hint]
        if isinstance(cause, psycopg.errors.InsufficientPrivilege) and not diagnosis.message_hint:
            lines.append("The database's owner gives roles with `lsmdb db grant`.")
        message = "\n".join(filter(None, lines)) or str(cause)
        sys.exit(f"Error: {printable(message, keep_lines=True)}")
