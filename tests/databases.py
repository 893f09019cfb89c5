"""Scratch databases, so that tests and benchmarks never touch the user's own."""

from contextlib import contextmanager
from uuid import uuid4

import pytest
from psycopg.conninfo import make_conninfo

from lsmdb.db.connect import database_url, reach


@contextmanager
def scratch_database():
    """A new database on LSMDB_DATABASE_URL's server, or else on the private one.

    lsmdb uses it inside the block. It is dropped afterwards.
    """
    name = f"lsmdb_test_{uuid4().hex}"
    with reach(print) as admin, pytest.MonkeyPatch.context() as patch:
        admin.execute(f"create database {name}")
        try:
            patch.setenv("LSMDB_DATABASE_URL", make_conninfo(database_url(), dbname=name))
            yield
        finally:
            admin.execute(f"drop database {name} with (force)")
