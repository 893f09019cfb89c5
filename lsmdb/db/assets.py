"""Where the SQL files, migrations and dbt project lie, in a checkout and in a wheel alike."""

import hashlib
from pathlib import Path

_ROOT = Path(__file__).parents[1] / "_assets"
MIGRATIONS = _ROOT / "alembic"
DBT_PROJECT = _ROOT / "dbt_project"


def sql_files() -> list[Path]:
    """In load order."""
    return sorted((_ROOT / "sql").glob("*.sql"))


def fingerprint() -> str:
    """Changes whenever a database needs `install.upgrade`."""
    files = [*sorted((MIGRATIONS / "versions").glob("*.py")), *sql_files()]
    text = "".join(file.read_text(encoding="utf-8") for file in files)
    return hashlib.sha256(text.encode()).hexdigest()
