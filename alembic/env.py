"""Runs the migrations on the connection that lsmdb.db.install hands over."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"], version_table_schema="lsm_core"
)
with context.begin_transaction():
    context.run_migrations()
