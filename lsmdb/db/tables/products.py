"""Studies, the ledger, and the data of products, which goes when its key does."""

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
    Table,
    Text,
    Uuid,
    func,
)
from sqlalchemy.dialects.postgresql import ARRAY, BIT, JSONB

from lsmdb.db.tables.columns import descriptions, identifier, metadata, product, required


def _geometry(name: str, nullable: bool = True) -> Column:
    """In the CRS of its study's grid."""
    return Column(name, Geometry(spatial_index=False, nullable=nullable), nullable=nullable)


def _study(**options: Any) -> Column:
    return Column("study", ForeignKey("studies.study", ondelete="CASCADE"), **options)


Table(
    "installation",
    metadata,
    identifier("fingerprint", Text),
    comment="A hash of the migrations and SQL files that were last applied.",
)
Table(
    "studies",
    metadata,
    identifier("study", Text),
    Column("published_key", Uuid, comment="The published run. Publishing moves this pointer."),
    comment="One row a study.",
)
Table(
    "steps",
    metadata,
    _study(primary_key=True),
    identifier("step", Text),
    required("position", Integer),
    required("stage", Text),
    required("settings", JSONB),
    required("parents", JSONB),
    comment="A study's settings, as a graph. Parents map roles to earlier steps.",
)
Table(
    "products",
    metadata,
    identifier("key", Uuid),
    _study(nullable=False, index=True),
    required("stage", Text),
    required("settings", JSONB),
    required("parents", JSONB),
    Column("error", Text),
    Column("is_input_error", Boolean),
    Column("created_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
    comment="The ledger. A row without an error says that its key's data is complete.",
)

product(
    "grids",
    "The grid of a loaded DEM.",
    required("srid", Integer),
    required("west", Double),
    required("north", Double),
    required("cell_m", Double),
    required("width", Integer),
    required("height", Integer),
)
product(
    "tiles",
    "Layers and maps, in 256 by 256 float32 cells. Empty tiles are not stored.",
    identifier("tile_id"),
    required("rast", Raster(spatial_index=False)),
)
product(
    "shapes",
    "The features of a vector layer or boundary, as loaded.",
    identifier("shape_no"),
    _geometry("geom", nullable=False),
    Column("value", REAL),
)
Table(
    "classes",
    metadata,
    Column("key", ForeignKey("products.key", ondelete="CASCADE"), nullable=False),
    required("value", REAL),
    required("label", Text),
    Column("source_from", Double, comment="Recoding: source values from here to the next row's."),
    Index("classes_key", "key"),
    comment="The classes of a layer.",
)
product(
    "notes",
    "Sentences for the report.",
    identifier("note_no"),
    required("note", Text),
)
product(
    "records",
    "The records of an inventory file, as loaded.",
    identifier("record_no"),
    required("source_id", Text),
    _geometry("geom"),
    Column("problem", Text),
    Column("earliest", DateTime),
    Column("latest", DateTime),
    Column("date_text", Text),
    *descriptions(),
    required("attributes", JSONB),
    Column("id", Uuid),
    Column("revision", Integer),
    Column("review", Text),
)
product(
    "snapshots",
    "A shared inventory at one moment: the revision of each of its records.",
    required("fids", ARRAY(BigInteger)),
    required("revisions", ARRAY(Integer)),
)
product(
    "landslides",
    "Each record's valid outline and one point, or why it cannot be used.",
    identifier("record_no"),
    _geometry("geom"),
    _geometry("point"),
    _geometry("any_point"),
    required("was_repaired", Boolean),
    Column("excluded_reason", Text),
    required("bars_absences", Boolean),
)
product(
    "duplicates",
    "Each record that another source has too, with the record that stands for both.",
    identifier("inventory", Text),
    identifier("record_no"),
    required("winner_inventory", Text),
    required("winner_record_no", Integer),
)
product(
    "searched_areas",
    "Where landslides were looked for.",
    _geometry("geom", nullable=False),
)
product(
    "landslide_cells",
    "Each cell that a usable landslide touches, with its place in the landslide.",
    identifier("record_no"),
    identifier("tile_id"),
    identifier("cell"),
    required("is_covered", Boolean),
    required("elevation", Double),
    required("areal_fraction", Double),
    required("centrality", Double),
    required("area_m2", Double),
    required("compactness_deg", Double),
)
product(
    "neighbours",
    "Watersheds that share a border, in both orders.",
    identifier("watershed"),
    identifier("neighbour"),
)
product(
    "regions",
    "Named masks and their parts: one bit a cell, row by row.",
    identifier("tile_id"),
    required("cells", BIT(varying=True)),
)
product(
    "masks",
    "The ground that a model maps and can score: one bit a cell.",
    identifier("tile_id"),
    required("to_map", BIT(varying=True)),
    required("scorable", BIT(varying=True)),
    required("in_area", BIT(varying=True)),
)
product(
    "sample_masks",
    "Where a design's samples may fall, for each event or source that has a mask of its own.",
    identifier("part", Text),
    identifier("tile_id"),
    required("searched", BIT(varying=True)),
    required("landslide_free", BIT(varying=True)),
)
product(
    "presences",
    "The landslide cells that a design takes. A record that gives none has a reason.",
    identifier("presence_no"),
    required("inventory", Text),
    required("record_no", Integer),
    Column("excluded_reason", Text),
    Column("part", Text),
    Column("tile_id", Integer),
    Column("cell", Integer),
    _geometry("geom"),
)
product(
    "samples",
    "Presences and absences.",
    identifier("sample_id"),
    required("is_landslide", Boolean),
    _geometry("geom", nullable=False),
    required("tile_id", Integer),
    required("cell", Integer),
    Column("inventory", Text),
    Column("record_no", Integer),
    required("part", Text),
    Column("stratum", REAL),
)
product(
    "features",
    "A predictor's values at the samples in one tile.",
    identifier("predictor", Text),
    identifier("tile_id"),
    required("sample_ids", ARRAY(Integer)),
    required("cell_values", ARRAY(REAL)),
)
product(
    "fits",
    "A fitted model, as data.",
    required("model", JSONB),
    required("versions", JSONB),
)
product(
    "folds",
    "The samples that a fold held out, of its own and of the common test, with their scores.",
    identifier("scheme", Text),
    identifier("repeat"),
    identifier("fold"),
    required("sample_ids", ARRAY(Integer)),
    required("scores", ARRAY(REAL)),
    required("slope_only_scores", ARRAY(REAL)),
    required("common_ids", ARRAY(Integer)),
    required("common_scores", ARRAY(REAL)),
)
product(
    "fold_metrics",
    "A fold's metrics. The value is null where the fold holds one class only.",
    identifier("scheme", Text),
    identifier("metric", Text),
    identifier("repeat"),
    identifier("fold"),
    Column("value", Double),
)
product(
    "effects",
    "Effect curves and class effects, in logits.",
    identifier("point_no"),
    required("predictor", Text),
    Column("value", Double),
    Column("label", Text),
    required("effect", Double),
    Column("lower", Double),
    Column("upper", Double),
    Column("samples", Integer),
    Column("landslides", Integer),
    required("lacks_evidence", Boolean),
)
product(
    "score_histograms",
    "A map's cells by score, in thousandths.",
    identifier("thousandth"),
    required("map_cells", BigInteger),
    required("searched_cells", BigInteger),
)
product(
    "performance",
    "Metrics over all folds.",
    identifier("scheme", Text),
    identifier("metric", Text),
    Column("mean", Double),
    Column("median", Double),
    Column("iqr", Double),
    required("folds", Integer),
    required("folds_skipped", Integer),
)
product(
    "score_classes",
    "Area and landslides in each class of a map.",
    identifier("class_rank"),
    required("label", Text),
    required("score_from", Double),
    required("score_to", Double),
    required("map_area_km2", Double),
    required("searched_area_km2", Double),
    required("landslides", Integer),
    required("held_out_landslides", Integer),
    required("held_out_area_km2", Double),
)
product(
    "runs",
    "A complete study. Its parents in the ledger are all its products.",
    Column("run_id", Integer, Identity(), nullable=False, unique=True),
)
