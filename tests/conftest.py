import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from lsmdb.db import install
from lsmdb.db.connect import connect
from tests.databases import database, scratch_database

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets, read in place."""
    if not DATA.is_dir():
        pytest.skip("../shared/data is absent")
    return DATA


@pytest.fixture(scope="session")
def template():
    """The name of a database with lsmdb installed, and nothing else."""
    with database() as (name, url):
        install.upgrade(url)
        yield name


@pytest.fixture(scope="module")
def db(template):
    """A connection to the module's own database, which lsmdb's commands use too."""
    with scratch_database(template), connect() as connection:
        yield connection


@pytest.fixture(scope="session")
def cli():
    """Runs the installed command, and checks its exit status."""

    def run(*arguments, status=0, **options):
        command = [Path(sys.executable).with_name("lsmdb"), *map(str, arguments)]
        options.setdefault("input", "")
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
