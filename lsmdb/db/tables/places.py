"""Zones and assets, the scores on them, and the track record of published maps."""

from geoalchemy2 import Geometry
from sqlalchemy import (
    REAL,
    Boolean,
    Column,
    DateTime,
    Double,
    Identity,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
    Uuid,
)
from sqlalchemy.dialects.postgresql import ARRAY

from lsmdb.db.tables.columns import (
    identifier,
    metadata,
    of_study,
    product,
    required,
)

product(
    "places",
    "Every feature of a file of zones or assets, repaired, in the grid's CRS.",
    identifier("feature_no"),
    required("name", Text),
    Column("geom", Geometry(spatial_index=False)),
)
product(
    "place_cells",
    "The runs of cells that places cover in a tile: feature, first cell, cells and amount, packed.",
    identifier("tile_id"),
    required("runs", LargeBinary),
)
product(
    "place_scores",
    "How much of a place has no value, and then how much is in each class: of a map, and of its reach.",
    identifier("feature_no"),
    required("by_class", ARRAY(Double)),
    required("score_sum", Double),
    Column("max_score", Double),
    required("by_reach", ARRAY(Double)),
)
product(
    "place_logits",
    "A histogram of the rain-free logits of a place, in one rain square.",
    identifier("feature_no"),
    identifier("square"),
    identifier("lacks_evidence", Boolean),
    required("logits", ARRAY(REAL)),
    required("amounts", ARRAY(Double)),
    required("highest", REAL),
)
Table(
    "map_layers",
    metadata,
    Column("layer_no", Integer, Identity(), primary_key=True),
    required("study", Text),
    required("step", Text),
    required("is_classed", Boolean),
    Column("relation", Text, nullable=False, unique=True),
    Column("map_key", Uuid, comment="Null once unpublished, if users' views keep the relation."),
    Column("classes_key", Uuid),
    Column("dem_key", Uuid),
    Column("has_rows", Boolean),
    UniqueConstraint("study", "step", "is_classed"),
    comment="The published rasters, and their relations in schema lsm_maps.",
)
Table(
    "map_rows",
    metadata,
    identifier("layer_no"),
    identifier("tile_id"),
    identifier("line"),
    required("cell_values", ARRAY(REAL)),
    comment="Published scores and reach by the rows of their tiles, so that a point costs no tile.",
)
Table(
    "track_states",
    metadata,
    of_study(primary_key=True),
    required("keys", ARRAY(Uuid)),
    comment="The products that a study's track record has taken in.",
)
Table(
    "track_record",
    metadata,
    of_study(primary_key=True),
    identifier("model", Text),
    identifier("fingerprint", Uuid),
    required("is_current", Boolean),
    required("inventory", Text),
    required("source_id", Text),
    Column("id", Uuid),
    Column("point", Geometry(srid=4326, spatial_index=False, nullable=False), nullable=False),
    Column("earliest", DateTime),
    Column("latest", DateTime),
    Column("not_before", DateTime(timezone=True)),
    Column("run_id", Integer),
    Column("published_at", DateTime(timezone=True)),
    Column("score", Double),
    Column("class_rank", Integer),
    Column("labels", ARRAY(Text)),
    Column("area_shares", ARRAY(Double)),
    Column("untested_reason", Text),
    comment="Each state of each new landslide, on the map published before it. It outlives runs.",
)
