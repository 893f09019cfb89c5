"""The process behind `dbt.Worker`: a list of models a line in, an error or null a line out."""

import gc
import hashlib
import json
import os
import shutil
import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any

import platformdirs

_QUIET = ["--log-level", "none", "--log-level-file", "none", "--no-write-json"]


def _parse() -> Any:
    """The project's manifest. dbt's parse cache is kept between runs, and dbt checks it itself."""
    from dbt.cli.main import dbtRunner

    place = [os.environ[name] for name in ("DBT_PROJECT_DIR", "PGHOST", "PGDATABASE")]
    name = hashlib.sha256(json.dumps(place).encode()).hexdigest()[:16]
    kept = platformdirs.user_cache_path("lsmdb") / f"dbt-{name}.msgpack"
    used = Path(os.environ["DBT_TARGET_PATH"]) / "partial_parse.msgpack"
    used.parent.mkdir()
    with suppress(OSError):
        shutil.copy(kept, used)
    parsed = dbtRunner().invoke(["parse", *_QUIET])
    if parsed.exception:
        raise parsed.exception
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        Path(shutil.copy(used, kept.with_suffix(f".{os.getpid()}"))).replace(kept)
    return parsed.result


def _run(manifest: Any, models: list[str]) -> str | None:
    from dbt.cli.main import dbtRunner

    done: Any = dbtRunner(manifest).invoke(
        ["run", "--no-populate-cache", *_QUIET, "--select", *models]
    )
    if done.success:
        return None
    return str(done.exception or "\n".join(r.message for r in done.result if r.status == "error"))


def main() -> None:
    gc.disable()  # the process is short-lived, and collections take a third of dbt's start-up
    answers = sys.stdout
    with redirect_stdout(sys.stderr):
        manifest = _parse()
        for line in sys.stdin:
            print(json.dumps(_run(manifest, json.loads(line))), file=answers, flush=True)


if __name__ == "__main__":
    main()
