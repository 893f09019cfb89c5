"""Giving database users lsmdb's roles. What each role may do is in sql/090_grants.sql."""

from psycopg import Connection

from lsmdb.errors import InputError, LsmdbError


def set_role(connection: Connection, role: str, user: str, *, granted: bool) -> list[str]:
    """Give or take a role, and return all that the user then has."""
    row = connection.execute(
        "select pg_has_role(nspowner, 'usage'), pg_has_role(pg_roles.oid, nspowner, 'usage') "
        "from pg_roles, pg_namespace where rolname = %s and nspname = 'lsm_core'",
        [user],
    ).fetchone()
    if row is None:
        raise InputError(
            f"The server has no user '{user}'. An administrator makes one with: createuser -P NAME"
        )
    may_grant, is_owner = row
    if not may_grant:
        raise LsmdbError("Only the user who set lsmdb up, or a superuser, can change roles.")
    if is_owner:
        raise InputError(
            f"'{user}' owns lsmdb's schemas or is a superuser. No role limits that user."
        )
    with connection.transaction():
        connection.execute(
            "insert into lsm_core.grants values (%s, %s) on conflict do nothing"
            if granted
            else "delete from lsm_core.grants where grantee = %s and role = %s",
            [user, role],
        )
        connection.execute("select lsm_core.apply_grants(%s)", [user])
    query = "select role from lsm_core.grants where grantee = %s order by role"
    return [each for (each,) in connection.execute(query, [user])]
