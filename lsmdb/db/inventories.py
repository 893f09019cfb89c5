"""Creating and finding shared inventories and rain records."""

from psycopg import Connection

from lsmdb.errors import InputError, suggest

# Types after Varnes (1978), and states of activity after Cruden and Varnes (1996). An import's
# value map can add more.
TERMS = {
    "type": [
        *("fall", "topple", "slide", "rotational slide", "translational slide", "shallow slide"),
        *("deep-seated slide", "spread", "flow", "debris flow", "earth flow", "creep", "complex"),
    ],
    "activity": [
        *("active", "reactivated", "suspended", "dormant", "potential", "stabilised", "relict"),
    ],
    "trigger": ["rainfall", "snowmelt", "earthquake", "erosion", "volcanic", "human", "other"],
    "reliability": ["high", "medium", "low"],
}


def create_inventory(connection: Connection, name: str, needs_review: bool) -> None:
    if not (name.isprintable() and name == name.strip() and 0 < len(name) <= 100):
        raise InputError("An inventory's name is 1 to 100 characters, with no space at either end.")
    with connection.transaction(), connection.cursor() as cursor:
        cursor.execute(
            "insert into lsm_core.inventories values (%s, %s) on conflict do nothing",
            [name, needs_review],
        )
        if not cursor.rowcount:
            raise InputError(f"The inventory '{name}' exists already. Choose another name.")
        cursor.executemany(
            "insert into lsm_core.terms values (%s, %s, %s)",
            [(name, field, term) for field, terms in TERMS.items() for term in terms],
        )


def require_inventory(connection: Connection, name: str) -> None:
    names = [each for (each,) in connection.execute("select inventory from lsm_core.inventories")]
    if name not in names:
        hint = suggest(name, names) if names else "`lsmdb inventory create` makes one."
        raise InputError(f"There is no shared inventory '{name}'. {hint}")


def require_rain(connection: Connection, name: str) -> None:
    names = [
        each
        for (each,) in connection.execute("select name from lsm_core.rain_sources where name > ''")
    ]
    if name not in names:
        hint = suggest(name, names) if names else "`lsmdb rainfall import` makes one."
        raise InputError(f"There is no shared rain record '{name}'. {hint}")


def lock_inventory(connection: Connection, name: str) -> None:
    """Make other imports and reverts wait for the open transaction. Editors go on."""
    connection.execute(
        "select pg_advisory_xact_lock(hashtextextended(%s, 0))", [f"lsmdb inventory {name}"]
    )
