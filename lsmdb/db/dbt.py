"""All calls to dbt.

dbt runs in a process of its own. It takes seconds to import and parse, which then overlap with
loading files, and its global state stays out of the user's Python session.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Self

from psycopg import Connection, pq

from lsmdb.db import assets
from lsmdb.errors import LsmdbError


def environment(connection: Connection, scratch: Path, study: str | None) -> dict[str, str]:
    """Variables that point dbt at this connection's database, and at one study or all.

    The password travels here, never on a command line.
    """
    given = {each.keyword: each.val for each in connection.pgconn.info}
    libpq = {
        each.envvar.decode(): value.decode()
        for each in pq.Conninfo.get_defaults()
        if each.envvar and (value := given.get(each.keyword))
    }
    info = connection.info
    scope = f" -c lsmdb.study={study.encode().hex()}" if study else ""
    # The user's own dbt project may have set DBT_ variables that mean nothing for this one.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("DBT_")}
    return (inherited | libpq) | {
        "PGHOST": info.host,
        "PGPORT": str(info.port),
        "PGUSER": info.user,
        "PGDATABASE": info.dbname,
        "PGOPTIONS": f"{info.options}{scope}",
        "DBT_ENV_SECRET_PASSWORD": info.password,
        "DBT_PROJECT_DIR": str(assets.DBT_PROJECT),
        "DBT_PROFILES_DIR": str(assets.DBT_PROJECT),
        "DBT_TARGET_PATH": str(scratch / "target"),
        "DBT_LOG_PATH": str(scratch / "logs"),
        "DBT_INDIRECT_SELECTION": "buildable",
        "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    }


def run_command(connection: Connection, arguments: list[str]) -> int:
    """Run dbt's own command line on lsmdb's project, and return its exit status."""
    with tempfile.TemporaryDirectory(prefix="lsmdb-dbt-") as scratch:
        command = [sys.executable, "-P", "-c", "from dbt.cli.main import cli; cli()", *arguments]
        return subprocess.run(command, env=environment(connection, Path(scratch), None)).returncode


class Worker:
    """A dbt process that builds one study's models on request, while the caller goes on."""

    def __init__(self, connection: Connection, study: str) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="lsmdb-dbt-")
        self._log = Path(self._scratch.name) / "stderr"
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "lsmdb.db.dbt_worker"],
                env=environment(connection, Path(self._scratch.name), study),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        self._listener = ThreadPoolExecutor(1)
        self._answer: Future[str] | None = None

    def start(self, models: list[str]) -> None:
        assert self._process.stdin and self._process.stdout
        if self._process.poll() is None:
            print(json.dumps(models), file=self._process.stdin, flush=True)
        self._answer = self._listener.submit(self._process.stdout.readline)

    def is_idle(self) -> bool:
        if self._answer and self._answer.done():
            self.wait()
        return self._answer is None

    def wait(self) -> None:
        """Until the last request is done."""
        if self._answer is None:
            return
        answer, self._answer = self._answer.result(), None
        if error := json.loads(answer) if answer else self._log.read_text() or "it was killed":
            raise LsmdbError(f"dbt failed: {error}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._listener.shutdown()
        self._process.communicate()
        self._scratch.cleanup()
