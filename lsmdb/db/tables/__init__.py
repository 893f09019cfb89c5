"""The tables of schema lsm_core. A test holds Alembic's migrations equal to this declaration."""

from lsmdb.db.tables import inventories, products, rain
from lsmdb.db.tables.columns import metadata

__all__ = ["inventories", "metadata", "products", "rain"]
