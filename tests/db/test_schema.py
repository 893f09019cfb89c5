import re

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from lsmdb import LsmdbError
from lsmdb.db import install, tables
from lsmdb.db.connect import connect, database_url
from tests.databases import scratch_database
from tests.sites import one


def test_the_migrations_build_the_declared_tables(db):
    options = {
        "include_schemas": True,
        "version_table_schema": "lsm_core",
        "include_name": lambda name, kind, _: kind != "schema" or name == "lsm_core",
    }
    with install.engine(database_url()).connect() as connection:
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, tables.metadata) == []


def test_everything_in_lsm_has_a_comment_and_every_function_that_reads_is_stable(db):
    comments = db.execute(
        "select relname || '.' || attname, col_description(c.oid, attnum) "
        "from pg_class c join pg_attribute on attrelid = c.oid "
        "where relnamespace = 'lsm'::regnamespace and attnum > 0 union all "
        "select relname, obj_description(oid) from pg_class "
        "where relnamespace = 'lsm'::regnamespace union all "
        "select proname, case when provolatile = 's' or proname = 'restore_record' "
        "then obj_description(oid) end from pg_proc "
        "where pronamespace = 'lsm'::regnamespace"
    ).fetchall()
    assert len(comments) > 100
    assert [name for name, comment in comments if not comment] == []


def test_a_shared_database_is_upgraded_on_request_only_and_a_newer_one_never():
    with scratch_database(), connect() as db:
        db.execute("update lsm_core.installation set fingerprint = 'other'")
        with pytest.raises(LsmdbError, match="lsmdb db upgrade"):
            connect()
        db.execute("update lsm_core.alembic_version set version_num = '9999'")
        with pytest.raises(LsmdbError, match="newer lsmdb"):
            install.upgrade(database_url())
        assert one(db, "select fingerprint from lsm_core.installation") == "other"


def test_postgis_may_live_in_any_schema():
    with scratch_database():
        with psycopg.connect(database_url()) as db:
            db.execute("create schema gis; create extension postgis_raster schema gis cascade")
        with connect() as db:
            db.execute("set search_path = ''")
            query = "select gis.ST_X(lsm_core.inner_point('LINESTRING(0 0, 4 0)'))"
            assert one(db, query) == 2


@pytest.mark.parametrize("url", ["postgresql://me:hun%ter2@/db", "postgresql://me:hunter2@/db"])
def test_a_bad_url_is_explained_without_its_password(monkeypatch, tmp_path, url):
    monkeypatch.setenv("LSMDB_DATABASE_URL", f"{url}?host={tmp_path}")
    with pytest.raises(LsmdbError, match="LSMDB_DATABASE_URL") as raised:
        connect()
    assert "ter2" not in str(raised.value)


@pytest.mark.parametrize("salt", [0, 1, -(2**62)])
def test_a_tile_draws_each_cell_once(db, salt):
    query = (
        "select count(distinct c), min(c), max(c) "
        "from generate_series(0, 65535) n, lsm_core.shuffled_cell(n, %s) c"
    )
    assert one(db, query, salt) == (65536, 0, 65535)


def test_the_trigger_deletes_the_rows_that_no_foreign_key_does(db):
    source = "".join(
        one(db, "select prosrc from pg_proc where proname = %s", name)
        for name in ("sweep_tiles", "drop_tiles")
    )
    loose = {
        table.name
        for table in tables.metadata.tables.values()
        if "key" in table.c and not table.c.key.foreign_keys
    }
    assert "samples" in loose
    assert loose - set(re.findall(r"\w+", source)) == {"products"}
