"""Each role's limits, by connecting as a user who has it."""

from uuid import uuid4

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

import lsmdb
from lsmdb.db import install, tables
from lsmdb.db.connect import database_url
from lsmdb.db.roles import set_role
from tests import sites

PLACE = "ST_Point(15.01, 46.94, 4326)"
READERS = {"reader", "editor", "reviewer", "modeller"}
EDITORS = {"editor", "reviewer"}
MAY = {
    "select * from lsm.performance, lsm.inventory_history, lsm.runs, lsm.landslides limit 1": READERS,
    f"select lsm.susceptibility_at('site', 'glm', {PLACE})": READERS,
    "select * from lsm.inventory_as_of('national', now())": READERS,
    f"insert into lsm.inventory_points (geom) values ({PLACE})": EDITORS,
    "update lsm.inventory_records set event = 'x'": EDITORS,
    "delete from lsm.inventory_records": EDITORS,
    "select lsm.restore_record(id) from lsm.inventory_records": EDITORS,
    "update lsm.inventory_review set review = 'accepted'": {"reviewer"},
    "update lsm_core.fits set model = '{}'": {"modeller"},
    "delete from lsm_core.tiles": {"modeller"},
    **{
        f"insert into {table} select * from {table} where false": {"modeller"}
        for table in tables.metadata.tables.values()
        if table.name.startswith("trial")
    },
    "update lsm_core.studies set published_key = null": {"modeller"},
    "select lsm_core.clean_up('site')": {"modeller"},
    "update lsm.inventory_records set review = 'accepted'": set(),
    "update lsm.inventory_review set source = 'x'": set(),
    "update lsm_core.shared_records set review = 'accepted'": set(),
    "update lsm_core.shared_records set changed_by = 'x'": set(),
    "insert into lsm_core.shared_records (inventory, kind, problem, review) "
    "values ('national', 'landslide', 'x', 'accepted')": set(),
    "insert into lsm_core.revisions select * from lsm_core.revisions where false": set(),
    "update lsm_core.revisions set changed_by = 'x'": set(),
    "delete from lsm_core.revisions": set(),
    "truncate lsm_core.shared_records": set(),
    "delete from lsm_core.imports": set(),
    "update lsm_core.inventories set needs_review = false": set(),
    "alter table lsm_core.shared_records disable trigger log_updates": set(),
    "insert into lsm_core.grants values (session_user, 'modeller')": set(),
    "create table lsm_core.mine ()": set(),
}


@pytest.fixture(scope="module")
def urls(db, cli, tmp_path_factory):
    """By role. Each user may log in with a password."""
    folder = tmp_path_factory.mktemp("roles")
    lsmdb.run(
        sites.write_site(folder, more='[models.glm]\npredictors = ["slope"]'), out=folder / "out"
    )
    cli("inventory", "create", "national", "--review")
    db.execute(f"insert into lsm.inventory_points (geom) values ({PLACE})")
    password = uuid4().hex
    users = {role: f"Test {role} {password[:8]}" for role in (*READERS, "nobody")}
    try:
        for role, user in users.items():
            db.execute(f"""create role "{user}" login password '{password}'""")
            set_role(db, "modeller" if role == "nobody" else role, user, granted=True)
        assert "none" in cli("db", "revoke", "modeller", users["nobody"]).stdout
        install.upgrade(database_url())
        yield {
            r: make_conninfo(database_url(), user=u, password=password) for r, u in users.items()
        }
    finally:
        for user in users.values():
            db.execute(f"""drop owned by "{user}"; drop role "{user}" """)


@pytest.mark.parametrize("statement", MAY)
def test_who_may(urls, statement):
    allowed = set()
    for role, url in urls.items():
        with psycopg.connect(url) as db:
            try:
                db.execute(statement)
                allowed.add(role)
            except psycopg.errors.InsufficientPrivilege:
                pass
            db.rollback()
    assert allowed == MAY[statement]


def test_each_role_does_its_work_under_its_own_name(db, urls, cli, monkeypatch, tmp_path):
    study = sites.write_site(tmp_path, "theirs", more='[models.glm]\npredictors = ["slope"]')
    study.write_text(study.read_text().replace('path = "slides.gpkg"', 'shared = "national"'))
    arguments = ("inventory", "import", "national", tmp_path / "slides.gpkg")

    monkeypatch.setenv("LSMDB_DATABASE_URL", urls["reader"])
    assert "lsmdb db grant" in cli(*arguments, status=1).stderr
    assert "can change roles" in cli("db", "grant", "editor", db.info.user, status=1).stderr
    cli("inventory", "export", "national", tmp_path / "copy.gpkg")
    assert "password" not in cli("db", "url").stdout

    monkeypatch.setenv("LSMDB_DATABASE_URL", urls["editor"])
    cli(*arguments)
    [(who,)] = db.execute(
        "select distinct changed_by from lsm.inventory_history where import_id > 0"
    )
    assert who.startswith("Test editor")

    monkeypatch.setenv("LSMDB_DATABASE_URL", urls["modeller"])
    with pytest.raises(lsmdb.InputError, match="121 awaiting review"):
        lsmdb.run(study, out=tmp_path / "out")
    with psycopg.connect(urls["reviewer"]) as reviewer:
        reviewer.execute(
            "update lsm.inventory_review set review = 'accepted' where source = 'slides'"
        )
    reasons = lsmdb.run(study, out=tmp_path / "out").landslides["excluded_reason"]
    assert reasons.fillna("").value_counts().to_dict() == {"": 120, "awaiting review": 1}
    cli("dbt", "build")
