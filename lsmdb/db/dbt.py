"""All calls to dbt. It runs in a process of its own, so its global state stays out of a user's Python."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path
from threading import Lock
from typing import Any

import platformdirs
from psycopg import Connection

from lsmdb.db import assets
from lsmdb.db.connect import libpq_variables
from lsmdb.errors import LsmdbError

_COMPILE = [
    *("compile", "--no-introspect", "--no-populate-cache", "--quiet"),
    *("--indirect-selection", "empty", "--select", "config.materialized:keyed"),
]
# Compiling connects to nothing, but dbt writes a database's name before each table.
_NO_DATABASE = dict.fromkeys(("PGHOST", "PGUSER", "PGDATABASE"), "lsmdb_any") | {"PGPORT": "1"}
# Frequent collections would take a third of dbt's time, and find little.
_MAIN = "import gc; gc.set_threshold(200_000); from dbt.cli.main import cli; cli()"
_compiling = Lock()


def run_command(connection: Connection, arguments: list[str]) -> int:
    """Run dbt's own command line on lsmdb's project, and return its exit status.

    Parsing takes half of an idle run, so its result is kept in the user's cache. dbt checks it itself.
    """
    variables, password = libpq_variables(connection), connection.info.password
    kept = _cached("parsed", [str(assets.DBT_PROJECT)], ".msgpack")
    with tempfile.TemporaryDirectory(prefix="lsmdb-dbt-") as scratch:
        parsed = Path(scratch, "target", "partial_parse.msgpack")
        with suppress(OSError):
            _keep(parsed, kept.read_bytes())
        status = _call(arguments, variables, password, scratch).returncode
        with suppress(OSError):
            _keep(kept, parsed.read_bytes())
    return status


def models() -> dict[str, str]:
    """The SQL of each stored model. No setting reaches Jinja, so it serves every study and database.

    dbt takes seconds to start, so what it compiles is kept in the user's cache.
    """
    with _compiling:
        return _kept_models()


@cache
def _kept_models() -> dict[str, str]:
    project = assets.DBT_PROJECT
    of_models = (project.glob(f"m*/**/[!.]*.{kind}") for kind in ("sql", "yml"))  # and macros
    files = [project / "dbt_project.yml", *sorted(chain(*of_models))]
    content = [[file.name, file.read_text("utf-8")] for file in files]
    kept = _cached("models", content, ".json")
    with suppress(OSError, ValueError):
        return dict(json.loads(kept.read_text("utf-8")))
    compiled = _compile()
    with suppress(OSError):
        _keep(kept, json.dumps(compiled).encode())
    return compiled


def _cached(kind: str, made_from: list[Any], suffix: str) -> Path:
    name = hashlib.sha256(json.dumps(made_from).encode()).hexdigest()[:32]
    return platformdirs.user_cache_path("lsmdb") / f"{kind}-{name}{suffix}"


def _keep(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_bytes(content)
    draft.replace(path)


def _compile() -> dict[str, str]:
    with tempfile.TemporaryDirectory(prefix="lsmdb-dbt-") as scratch:
        variables = os.environ | _NO_DATABASE
        done = _call(_COMPILE, variables, "", scratch, capture_output=True, text=True)
        if done.returncode:
            raise LsmdbError(f"dbt failed: {done.stdout + done.stderr or 'it was killed'}")
        return {
            file.stem: file.read_text("utf-8").replace(f'"{_NO_DATABASE["PGDATABASE"]}".', "")
            for file in Path(scratch, "target", "compiled").rglob("*.sql")
        }


def _call(
    arguments: list[str], variables: dict[str, str], password: str, scratch: str, **options: Any
) -> subprocess.CompletedProcess[str]:
    # The user's own dbt project may have set DBT_ variables that mean nothing for this one.
    env = {name: value for name, value in variables.items() if not name.startswith("DBT_")} | {
        "DBT_ENV_SECRET_PASSWORD": password,
        "DBT_PROJECT_DIR": str(assets.DBT_PROJECT),
        "DBT_PROFILES_DIR": str(assets.DBT_PROJECT),
        "DBT_INDIRECT_SELECTION": "buildable",
        "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
        # The project itself may be read-only.
        "DBT_TARGET_PATH": str(Path(scratch, "target")),
        "DBT_LOG_PATH": str(Path(scratch, "logs")),
    }
    command = [sys.executable, "-P", "-c", _MAIN, *arguments]
    return subprocess.run(command, env=env, **options)
