"""From files to features: the data of products, which goes when its key does."""

from geoalchemy2 import Geometry
from sqlalchemy import (
    REAL,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    Uuid,
)
from sqlalchemy.dialects.postgresql import ARRAY, BIT, JSONB

from lsmdb.db.tables.columns import (
    bulk_product,
    descriptions,
    identifier,
    metadata,
    product,
    required,
)


def _geometry(name: str, nullable: bool = True) -> Column:
    """In the CRS of its study's grid."""
    return Column(name, Geometry(spatial_index=False, nullable=nullable), nullable=nullable)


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
bulk_product(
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
bulk_product(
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
bulk_product(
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
bulk_product(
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
bulk_product(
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
