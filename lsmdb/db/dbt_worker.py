"""The process behind `dbt.Worker`: a study and its models a line in, an error or null a line out."""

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

    # dbt compiles a model anew for each call, but adds its ephemeral parents only the first time.
    for node in manifest.nodes.values():
        if node.name in models:
            node.extra_ctes_injected = False
    done: Any = dbtRunner(manifest).invoke(
        [
            "run",
            "--no-populate-cache",
            *_QUIET,
            "--select",
            *(f"file:{name}.sql" for name in models),
        ]
    )
    if done.success:
        return None
    return str(done.exception or "\n".join(r.message for r in done.result if r.status == "error"))


def main() -> None:
    answers, options = sys.stdout, os.environ["PGOPTIONS"]
    with redirect_stdout(sys.stderr):
        gc.disable()  # collections take a third of dbt's start-up, and find little
        manifest = _parse()
        gc.freeze()
        gc.enable()
        for line in sys.stdin:
            study, models = json.loads(line)
            # A setting of the database session, so that the name never passes through Jinja.
            os.environ["PGOPTIONS"] = f"{options} -c lsmdb.study={study.encode().hex()}"
            print(json.dumps(_run(manifest, models)), file=answers, flush=True)


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        main()
    shutil.rmtree(sys.argv[1])  # the caller died, or it would have ended this process first
