"""Installing PostgreSQL and PostGIS from conda-forge, for the private server."""

import os
from pathlib import Path

from lsmdb.errors import LsmdbError

NEWEST_MAJOR = "18"
_POSTGIS = {"18": "3.6"}


def is_installed(folder: Path) -> bool:
    return (folder / "complete").exists()


def install(folder: Path, major: str) -> None:
    """Put one major version's programs into `folder`. An interrupted install is resumed."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    import rattler

    if major not in _POSTGIS:
        raise LsmdbError(
            f"The private database was made by PostgreSQL {major}, which this lsmdb does not "
            "know. Upgrade lsmdb."
        )

    async def fetch() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [f"postgresql={major}", f"postgis={_POSTGIS[major]}"],
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, folder, show_progress=False, execute_link_scripts=False)

    umask = os.umask(0o022)  # under root, another account runs these programs
    try:
        with ThreadPoolExecutor(1) as thread:  # a notebook's own event loop is already running
            thread.submit(asyncio.run, fetch()).result()
    except Exception as error:
        raise LsmdbError(
            f"Could not install PostGIS from conda-forge: {error}\n"
            "Check the network, or set LSMDB_DATABASE_URL to a PostGIS server."
        ) from error
    finally:
        os.umask(umask)
    (folder / "complete").touch()
