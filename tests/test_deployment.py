"""The compose file's steps, on Debian's PostgreSQL 15 with passwords and no superuser."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest
import yaml

from tests import sites

DOCKER = Path(__file__).parents[1] / "docker"
PROGRAMS = Path("/usr/lib/postgresql/15/bin")
PASSWORD = "p@ss 'w/o%rd{{1}}"
HAS_POSTGIS = Path("/usr/share/postgresql/15/extension/postgis_raster.control").exists()


def test_the_compose_file_has_no_default_password_and_no_open_port():
    services = yaml.safe_load((DOCKER / "compose.yaml").read_text())["services"].values()
    secrets = [v for each in services for k, v in each["environment"].items() if "PASSWORD" in k]
    assert len(secrets) == 4
    assert all(value.startswith("${") and ":?" in value for value in secrets)
    assert [port.split(":")[0] for each in services for port in each.get("ports", [])] == [
        "127.0.0.1"
    ]


@pytest.fixture
def server():
    """The address and log of a new server on the loopback, after docker/setup.sql."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    account = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder:
        if account:
            subprocess.run(["chown", "nobody", folder], check=True)

        def call(program, *arguments):
            env = {
                "LSMDB_PASSWORD": PASSWORD,
                "PGHOST": folder,
                "PGPORT": str(port),
                "PGUSER": "postgres",
            }
            subprocess.run(
                [PROGRAMS / program, *arguments],
                check=True,
                cwd="/",
                env=env,
                **(account if program != "psql" else {}),
            )

        data, log = Path(folder, "data"), Path(folder, "log")
        call(
            "initdb",
            "-NU",
            "postgres",
            "-E",
            "UTF8",
            "--auth-local=trust",
            "--auth-host=scram-sha-256",
            data,
        )
        options = f"-h 127.0.0.1 -k {folder} -c log_statement=all"
        call("pg_ctl", "start", "-w", "-D", data, "-l", log, "-o", options)
        try:
            call("psql", "-f", DOCKER / "setup.sql")
            yield f"127.0.0.1:{port}", log
        finally:
            call("pg_ctl", "stop", "-m", "immediate", "-D", data)


def command_lines(pid):
    """Of a process and its children, which are listed by the thread that started them."""
    try:
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = [child for each in lists for child in each.read_text().split()]
        return Path(f"/proc/{pid}/cmdline").read_text() + "".join(map(command_lines, children))
    except OSError:
        return ""


@pytest.mark.skipif(not HAS_POSTGIS, reason="Debian's postgresql-15-postgis-3 is absent")
def test_an_agencys_older_server(server, cli, tmp_path):
    address, log = server
    url = f"postgresql://lsmdb:{quote(PASSWORD, safe='')}@{address}/lsmdb"
    env = os.environ | {"LSMDB_DATABASE_URL": url, "XDG_CACHE_HOME": str(tmp_path / "cache")}
    more = '[layers.steep]\nfrom = "slope"\nbreaks = [9]\n[models.glm]\npredictors = ["steep", "elevation"]'
    study = sites.write_site(tmp_path, more=more)
    study.write_text(study.read_text().replace('path = "slides.gpkg"', 'shared = "national"'))
    cli("inventory", "create", "national", env=env)
    cli("inventory", "import", "national", tmp_path / "slides.gpkg", env=env)

    command = [Path(sys.executable).with_name("lsmdb"), "run", study, "--out", tmp_path / "out"]
    seen = ""
    with subprocess.Popen(command, env=env) as run:
        while run.poll() is None:
            seen += command_lines(run.pid)
            time.sleep(0.2)
    assert run.returncode == 0
    assert "dbt.cli.main" in seen
    built = cli("dbt", "--debug", "build", env=env).stdout
    assert "WARN=0 ERROR=0 SKIP=0" in built
    shown = cli("db", "url", env=env).stdout.strip()
    with psycopg.connect(shown, password=PASSWORD) as db:
        assert sites.one(db, "select count(*) from lsm.samples") == 240
        assert sites.one(db, "show is_superuser") == "off"
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(shown, password="wrong")

    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    texts = [seen, built, shown, cli("db", "status", env=env).stdout, log.read_text()]
    for text in [*written, *map(str.encode, texts)]:
        assert b"w/o%rd" not in text
        assert b"w%2Fo%25rd" not in text
