"""Turning a file's own values into an inventory's terms."""

from pathlib import Path

import pandas as pd
from psycopg import Connection

from lsmdb.db.inventories import TERMS
from lsmdb.errors import InputError, suggest
from lsmdb.load.checksum import files_of
from lsmdb.load.tables import read_table
from lsmdb.load.text import as_text, is_blank, label_key
from lsmdb.study.sources import Source

_COLUMNS = ["field", "value", "term"]


def store_map(connection: Connection, inventory: str, path: Path, encoding: str | None) -> int:
    """Keep a table of field, value and term for all later imports. Returns the rows that were new."""
    source = Source(path=[path], encoding=encoding)
    files_of(source)
    table, _ = read_table(path, source, lambda row: set(_COLUMNS) <= set(map(label_key, row)))
    table = table.rename(columns=label_key)
    if not set(_COLUMNS) <= set(table):
        raise InputError(f"{path} needs the columns field, value and term. Add that header row.")
    changed, seen = 0, dict[tuple[str, str], str]()
    for row, field, value, term in table[_COLUMNS].map(as_text).itertuples():
        field = label_key(field)
        if field not in TERMS:
            raise InputError(
                f"{path}, row {row}: '{field}' has no vocabulary. {suggest(field, TERMS)}"
            )
        if seen.setdefault((field, label_key(value)), label_key(term)) != label_key(term):
            raise InputError(f"{path}, row {row}: '{value}' has two terms. Remove one.")
        known = {label_key(each): each for each in _terms(connection, inventory, field)}
        wanted = None if is_blank(term) else known.get(label_key(term), term)
        if wanted and wanted not in known.values():
            connection.execute(
                "insert into lsm_core.terms values (%s, %s, %s)", [inventory, field, wanted]
            )
        changed += connection.execute(
            "insert into lsm_core.value_map as old values (%s, %s, lsm_core.label_key(%s), %s) "
            "on conflict (inventory, field, source_value) do update set term = excluded.term "
            "where old.term is distinct from excluded.term",
            [inventory, field, value, wanted],
        ).rowcount
    return changed


def to_terms(connection: Connection, inventory: str, records: pd.DataFrame, file: str) -> None:
    """Replace the values of each field that has a vocabulary, in place."""
    for field in TERMS:
        rows = connection.execute(
            "select value, lsm_core.term_for(%s, %s, value) from unnest(%s::text[]) as value",
            [inventory, field, records[field].dropna().unique().tolist()],
        )
        terms: dict[str, str | None] = dict(rows.fetchall())
        known = _terms(connection, inventory, field)
        if unknown := [value for value, term in terms.items() if term and term not in known]:
            more = f" and {len(unknown) - 20} more" if len(unknown) > 20 else ""
            raise InputError(
                f"{file}: the {field} vocabulary of '{inventory}' lacks "
                f"{', '.join(map(repr, unknown[:20]))}{more}. Its terms are: {', '.join(known)}. "
                f"Give --map a table with the columns field, value and term, and rows such as: "
                f"{field},{unknown[0]},{known[0]}"
            )
        records[field] = records[field].map(terms)


def _terms(connection: Connection, inventory: str, field: str) -> list[str]:
    query = "select term from lsm_core.terms where inventory = %s and field = %s order by term"
    return [term for (term,) in connection.execute(query, [inventory, field])]
