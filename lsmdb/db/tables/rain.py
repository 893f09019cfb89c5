"""Rain records, and the products that are made from them."""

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
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from lsmdb.db.tables.columns import bulk_product, identifier, metadata, product, required


def _source() -> Column:
    return Column(
        "source_id", ForeignKey("rain_sources.source_id", ondelete="CASCADE"), primary_key=True
    )


def _moment(name: str) -> Column:
    return Column(name, DateTime(timezone=True))


Table(
    "rain_sources",
    metadata,
    Column("source_id", Integer, Identity(), primary_key=True),
    Column("name", Text, unique=True),
    Column("key", ForeignKey("products.key", ondelete="CASCADE"), unique=True),
    required("step_s", Integer),
    required("origin_s", Integer),
    Column("lattice", JSONB(none_as_null=True)),
    Column(
        "revision",
        Integer,
        nullable=False,
        server_default="1",
        comment="Rises with each correction.",
    ),
    comment="Shared by name, or a study's own by key. Step i starts at origin_s + i * step_s.",
)
Table(
    "rain_sites",
    metadata,
    _source(),
    identifier("site_no"),
    required("site", Text),
    required("lon", Double),
    required("lat", Double),
    Column("first_step", BigInteger),
    Column("last_step", BigInteger),
    Column("readings", BigInteger, nullable=False, server_default="0"),
    Column("total_mm", Double, nullable=False, server_default="0"),
    Index("rain_sites_lat", "source_id", "lat"),
    comment="The gauges of a record, or the cells of its grid row by row.",
)
Table(
    "rain_chunks",
    metadata,
    _source(),
    identifier("is_forecast", Boolean),
    identifier("site_no"),
    identifier("chunk"),
    required("mm", ARRAY(REAL)),
    comment="Steps 256 * chunk and the 255 after it, with NaN for gaps.",
)
product(
    "rain_states",
    "The rain record that a study read, and its revision then.",
    required("source_id", Integer),
    required("revision", Integer),
)
bulk_product(
    "moments",
    "When each usable landslide happened, in its inventory's time, and the rain until then.",
    identifier("inventory", Text),
    identifier("record_no"),
    Column("moment", DateTime),
    Column("failed_by", DateTime),
    required("is_imputed", Boolean),
    Column("rain", ARRAY(Double)),
    Column("site_no", Integer),
    Column("distance_m", Double),
    Column("excluded_reason", Text),
)
bulk_product(
    "sample_times",
    "Each sample's date and rain. An absence that found no day with data has no row.",
    identifier("sample_id"),
    required("moment", DateTime),
    required("is_imputed", Boolean),
    required("rain", ARRAY(Double)),
    Column("site_no", Integer),
    Column("distance_m", Double),
)
product(
    "rain_events",
    "The rain events at each gauge.",
    identifier("site_no"),
    identifier("started_at", DateTime(timezone=True)),
    _moment("ended_at"),
    required("total_mm", Double),
)
product(
    "critical_events",
    "Each landslide's last rain event, cut at its failure, or why it has none.",
    identifier("inventory", Text),
    identifier("record_no"),
    Column("site_no", Integer),
    Column("distance_m", Double),
    _moment("started_at"),
    _moment("ended_at"),
    Column("total_mm", Double),
    _moment("ran_until"),
    Column("excluded_reason", Text),
)
product(
    "thresholds",
    "A rainfall-duration threshold, with points along it and the events that it was fitted on.",
    identifier("label", Text),
    required("storms", Integer),
    required("alpha", Double),
    required("gamma", Double),
    *(required(name, ARRAY(Double)) for name in ("durations_h", "totals_mm", "lowers", "uppers")),
    *(required(name, ARRAY(Double)) for name in ("event_durations_h", "event_totals_mm")),
)
product(
    "rain_terms",
    "A model's term for each rain predictor, as a table to interpolate, and its threshold.",
    identifier("predictor", Text),
    required("x", ARRAY(Double)),
    Column("y", ARRAY(Double)),
    required("mapped_at", Double),
    Column("threshold", Double),
    Column("threshold_lower", Double),
    Column("threshold_upper", Double),
)
