"""Commands for the database and dbt."""

from enum import StrEnum
from typing import TYPE_CHECKING

import typer

from lsmdb.cli.output import say
from lsmdb.errors import LsmdbError

if TYPE_CHECKING:
    from lsmdb.db.server import PrivateServer

db = typer.Typer(
    help="The database: LSMDB_DATABASE_URL, or else a private server in LSMDB_HOME.",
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
    """Bring the tables, functions and views up to this version of lsmdb."""
    from lsmdb.db import connect, install

    connect.reach(say).close()
    install.upgrade(connect.database_url())
    print("The database is up to date.")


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
    """Run dbt on lsmdb's project and database, as in: lsmdb dbt build"""
    from lsmdb.db.connect import connect
    from lsmdb.db.dbt import run_command

    with connect(say) as connection:
        raise typer.Exit(run_command(connection, context.args))
