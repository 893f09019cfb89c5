import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest


@pytest.mark.skipif("LSMDB_DATABASE_URL" in os.environ, reason="a server by URL is under test")
def test_a_private_server_from_nothing_under_a_long_awkward_path(cli):
    # Not pytest's folder: under root, the server's account could not enter it.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        env = os.environ | {"LSMDB_HOME": f"{folder}/my home, {'long' * 20}"}
        env.pop("LSMDB_DATABASE_URL", None)
        try:
            assert "stopped" in cli("db", "status", env=env, status=3).stdout
            with ThreadPoolExecutor() as pool:
                [url] = set(pool.map(lambda _: cli("db", "url", env=env).stdout.strip(), range(2)))
            with psycopg.connect(url) as db:
                assert db.execute("show listen_addresses").fetchone() == ("",)
                assert Path(db.info.host).stat().st_mode & 0o077 == 0
                db.execute("create table kept as select 7 as n")
            assert "QGIS" in cli("db", "status", env=env).stdout
            cli("db", "stop", env=env)
            assert "7" in cli("sql", "select n from kept", env=env).stdout
        finally:
            cli("db", "stop", env=env)
