"""Commands for the database and dbt."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from lsmdb.cli.output import ForceOption, refuse_overwrite, say
from lsmdb.errors import LsmdbError

if TYPE_CHECKING:
    from lsmdb.db.server import PrivateServer

db = typer.Typer(
    help="The database. It is LSMDB_DATABASE_URL, or else a private server in LSMDB_HOME.",
    no_args_is_help=True,
)


def _private_server() -> "PrivateServer | None":
    from lsmdb.db import connect, server

    return None if connect.external_url() else server.PrivateServer(server.home())


@db.command()
def start() -> None:
    """Start the private server, installing it if need be. Other commands do so on their own."""
    from lsmdb.db.connect import connect

    connect(say).close()
    print("The database is ready.")


@db.command()
def stop() -> None:
    """Stop the private server. Its data stays."""
    if not (server := _private_server()):
        raise LsmdbError("LSMDB_DATABASE_URL is set, and lsmdb stops only its private server.")
    server.stop()
    print("The private server is stopped.")


@db.command()
def url() -> None:
    """Print a URL that psql takes, without any password. The private server is started if need be."""
    from lsmdb.db.connect import connect, public_url

    if _private_server():
        connect(say).close()
    print(public_url())


@db.command()
def status() -> None:
    """Show the server's state, and how to connect QGIS. Exits with 3 if it is stopped."""
    from lsmdb.db import assets, connect

    server = _private_server()
    if server and not server.is_running():
        print(f"The private server in {server.home} is stopped. `lsmdb db start` starts it.")
        raise typer.Exit(3)
    with connect.reach(say) as connection:
        schema = {None: "not set up yet", assets.fingerprint(): "up to date"}.get(
            connect.installed_fingerprint(connection), "of another version; run `lsmdb db upgrade`"
        )
        [(postgis,)] = connection.execute(
            "select max(extversion) from pg_extension where extname = 'postgis'"
        )
        info = connection.info
        where = f"private, in {server.home}" if server else "from LSMDB_DATABASE_URL"
        print(
            f"Server:   running ({where})\n"
            f"Versions: PostgreSQL {info.parameter_status('server_version')}, "
            f"PostGIS {postgis or 'not installed'}\n"
            f"Schema:   {schema}\n\n"
            "In QGIS, add a PostgreSQL connection, and look in schema lsm:\n"
            f"  Host:     {info.host}\n"
            f"  Port:     {info.port}\n"
            f"  Database: {info.dbname}\n"
            f"  User:     {info.user}{' (no password)' if server else ''}"
        )


@db.command()
def upgrade() -> None:
    """Bring the database up to this version of lsmdb."""
    from lsmdb.db import connect, install

    connect.reach(say).close()
    install.upgrade(connect.database_url())
    print("The database is up to date.")


@db.command()
def backup(file: Path, force: ForceOption = False) -> None:
    """Write the whole database to one file, while others go on working."""
    from lsmdb.db import backup, connect
    from lsmdb.pipeline.files import replacing

    refuse_overwrite(file, force)
    with connect.reach(say) as connection:  # an older database is saved as it is
        if not connect.installed_fingerprint(connection):
            raise LsmdbError(
                "This database holds no lsmdb. Check LSMDB_DATABASE_URL or LSMDB_HOME."
            )
        with replacing(file) as draft:
            backup.back_up(connection, draft, say)
    print(f"Wrote {file}")


@db.command()
def restore(file: Path) -> None:
    """Read a backup into an empty database. A backup holds SQL, so restore only your own."""
    from lsmdb.db import backup, connect

    with connect.reach(say) as connection:
        backup.restore(connection, file, say)
    print(f"Restored {file}")


class Role(StrEnum):
    reader = "reader"
    editor = "editor"
    reviewer = "reviewer"
    modeller = "modeller"


@db.command()
def grant(role: Role, user: str) -> None:
    """Give a role to a user or group that the server already has."""
    _set_role(role, user, granted=True)


@db.command()
def revoke(role: Role, user: str) -> None:
    """Take a role away."""
    _set_role(role, user, granted=False)


def _set_role(role: Role, user: str, granted: bool) -> None:
    from lsmdb.db.connect import connect
    from lsmdb.db.roles import set_role

    with connect(say) as connection:
        roles = set_role(connection, role.value, user, granted=granted)
    print(f"Roles of {user}: {', '.join(roles) or 'none'}")


def dbt(context: typer.Context) -> None:
    """Run dbt on lsmdb's project, as in: lsmdb dbt build. `lsmdb dbt init DIR` writes a project of yours."""
    from lsmdb.db.connect import connect
    from lsmdb.db.dbt import run_command
    from lsmdb.pipeline.dbt_project import write_project

    match context.args:
        case ["init", folder] if not folder.startswith("-"):
            with connect(say) as connection:
                write_project(connection, Path(folder))
            print(f"Wrote {folder}. In it, run: dbt build")
        case ["init", *_]:
            raise LsmdbError("Name a new folder for the project: lsmdb dbt init DIR")
        case arguments:
            with connect(say) as connection:
                raise typer.Exit(run_command(connection, arguments))
