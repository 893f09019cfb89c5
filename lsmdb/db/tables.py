"""The tables of schema lsm_core. Alembic's migrations are generated from this declaration.

Every table below the ledger holds the data of products, by key, and loses it with them.
"""

from typing import Any

from geoalchemy2 import Geometry, Raster
from sqlalchemy import (
    REAL,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Identity,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    Uuid,
    func,
)
from sqlalchemy.dialects.postgresql import ARRAY, BIT, JSONB

metadata = MetaData(schema="lsm_core")


def _required(name: str, type_: Any) -> Column:
    return Column(name, type_, nullable=False)


def _id(name: str, type_: Any = Integer) -> Column:
    return Column(name, type_, primary_key=True, autoincrement=False)


def _geometry(name: str, nullable: bool = True) -> Column:
    """In the CRS of its study's grid."""
    return Column(name, Geometry(spatial_index=False, nullable=nullable), nullable=nullable)


def _study(**options: Any) -> Column:
    return Column("study", ForeignKey("studies.study", ondelete="CASCADE"), **options)


def _product(name: str, comment: str, *columns: Column) -> Table:
    """Data by key. Columns made with `_id` complete the primary key."""
    key: Column = Column("key", ForeignKey("products.key", ondelete="CASCADE"), primary_key=True)
    return Table(name, metadata, key, *columns, comment=comment)


Table(
    "installation",
    metadata,
    _id("fingerprint", Text),
    comment="A hash of the migrations and SQL files that were last applied.",
)
Table(
    "studies",
    metadata,
    _id("study", Text),
    Column("published_key", Uuid, comment="The published run. Publishing moves this pointer."),
    comment="One row a study.",
)
Table(
    "steps",
    metadata,
    _study(primary_key=True),
    _id("step", Text),
    _required("position", Integer),
    _required("stage", Text),
    _required("settings", JSONB),
    _required("parents", JSONB),
    comment="A study's settings, as a graph. Parents map roles to earlier steps.",
)
Table(
    "products",
    metadata,
    _id("key", Uuid),
    _study(nullable=False, index=True),
    _required("stage", Text),
    _required("settings", JSONB),
    _required("parents", JSONB),
    Column("error", Text),
    Column("is_input_error", Boolean),
    Column("created_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
    comment="The ledger. A row without an error says that its key's data is complete.",
)

_product(
    "grids",
    "The grid of a loaded DEM.",
    _required("srid", Integer),
    _required("west", Double),
    _required("north", Double),
    _required("cell_m", Double),
    _required("width", Integer),
    _required("height", Integer),
)
_product(
    "tiles",
    "Layers and maps, in 256 by 256 float32 cells. Empty tiles are not stored.",
    _id("tile_id"),
    _required("rast", Raster(spatial_index=False)),
)
_product(
    "shapes",
    "The features of a vector layer or boundary, as loaded.",
    _id("shape_no"),
    _geometry("geom", nullable=False),
    Column("value", REAL),
)
Table(
    "classes",
    metadata,
    Column("key", ForeignKey("products.key", ondelete="CASCADE"), nullable=False),
    _required("value", REAL),
    _required("label", Text),
    Column("source_from", Double, comment="Recoding: source values from here to the next row's."),
    Index("classes_key", "key"),
    comment="The classes of a layer.",
)
_product(
    "notes",
    "Sentences for the report.",
    _id("note_no"),
    _required("note", Text),
)
_product(
    "records",
    "The records of an inventory file, as loaded.",
    _id("record_no"),
    _required("source_id", Text),
    _geometry("geom"),
    Column("problem", Text),
    Column("earliest", DateTime),
    Column("latest", DateTime),
    Column("date_text", Text),
    _required("attributes", JSONB),
)
_product(
    "landslides",
    "Each record's valid outline and one point, or why it cannot be used.",
    _id("record_no"),
    _geometry("geom"),
    _geometry("point"),
    _required("was_repaired", Boolean),
    Column("excluded_reason", Text),
)
_product(
    "searched_areas",
    "Where landslides were looked for.",
    _geometry("geom", nullable=False),
)
_product(
    "masks",
    "One bit a cell, row by row.",
    _id("tile_id"),
    _required("to_map", BIT(varying=True)),
    _required("searched", BIT(varying=True)),
    _required("landslide_free", BIT(varying=True)),
)
_product(
    "samples",
    "Presences and absences.",
    _id("sample_id"),
    _required("is_landslide", Boolean),
    _geometry("geom", nullable=False),
    _required("tile_id", Integer),
    _required("cell", Integer),
    Column("inventory", Text),
    Column("record_no", Integer),
)
_product(
    "features",
    "A predictor's values at the samples in one tile.",
    _id("predictor", Text),
    _id("tile_id"),
    _required("sample_ids", ARRAY(Integer)),
    _required("cell_values", ARRAY(REAL)),
)
_product(
    "fits",
    "A fitted model, as data.",
    _required("model", JSONB),
    _required("versions", JSONB),
)
_product(
    "folds",
    "The samples that a fold held out, and their scores.",
    _id("scheme", Text),
    _id("repeat"),
    _id("fold"),
    _required("sample_ids", ARRAY(Integer)),
    _required("scores", ARRAY(REAL)),
    _required("slope_only_scores", ARRAY(REAL)),
)
_product(
    "fold_metrics",
    "A fold's metrics. The value is null where the fold holds one class only.",
    _id("scheme", Text),
    _id("metric", Text),
    _id("repeat"),
    _id("fold"),
    Column("value", Double),
)
_product(
    "effects",
    "Effect curves and class effects, in logits.",
    _id("point_no"),
    _required("predictor", Text),
    Column("value", Double),
    Column("label", Text),
    _required("effect", Double),
    Column("lower", Double),
    Column("upper", Double),
    Column("samples", Integer),
    Column("landslides", Integer),
    _required("lacks_evidence", Boolean),
)
_product(
    "score_histograms",
    "A map's cells by score, in thousandths.",
    _id("thousandth"),
    _required("map_cells", BigInteger),
    _required("searched_cells", BigInteger),
)
_product(
    "performance",
    "Metrics over all folds.",
    _id("scheme", Text),
    _id("metric", Text),
    Column("mean", Double),
    Column("median", Double),
    Column("iqr", Double),
    _required("folds", Integer),
    _required("folds_skipped", Integer),
)
_product(
    "score_classes",
    "Area and landslides in each class of a map.",
    _id("class_rank"),
    _required("label", Text),
    _required("score_from", Double),
    _required("score_to", Double),
    _required("map_area_km2", Double),
    _required("searched_area_km2", Double),
    _required("landslides", Integer),
    _required("held_out_landslides", Integer),
)
_product(
    "runs",
    "A complete study. Its parents in the ledger are all its products.",
    Column("run_id", Integer, Identity(), nullable=False, unique=True),
)
