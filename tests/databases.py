"""Scratch databases, so that tests and benchmarks never touch the user's own."""

from contextlib import contextmanager
from uuid import uuid4

import pytest
from psycopg.conninfo import make_conninfo

from lsmdb.db.connect import database_url, reach


@contextmanager
def database(template="template1"):
    """The name and URL of a new database on lsmdb's server. It is dropped afterwards."""
    name = f"lsmdb_test_{uuid4().hex}"
    with reach(print) as admin:
        admin.execute(f"create database {name} template {template}")
        try:
            yield name, make_conninfo(database_url(), dbname=name)
        finally:
            admin.execute(f"drop database {name} with (force)")


@contextmanager
def scratch_database(template="template1"):
    """A new database, which lsmdb uses inside the block."""
    with database(template) as (_, url), pytest.MonkeyPatch.context() as patch:
        patch.setenv("LSMDB_DATABASE_URL", url)
        yield
