"""Studies, their steps, the ledger and its runs."""

from sqlalchemy import (
    REAL,
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Double,
    ForeignKey,
    Identity,
    Integer,
    Table,
    Text,
    Uuid,
    func,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from lsmdb.db.tables.columns import (
    identifier,
    metadata,
    numbers,
    of_study,
    product,
    required,
    stamp,
)

Table(
    "installation",
    metadata,
    identifier("fingerprint", Text),
    required("version", Text),
    comment="A hash of the migrations and SQL files that were last applied, and lsmdb's version.",
)
Table(
    "studies",
    metadata,
    identifier("study", Text),
    Column("published_key", Uuid, comment="The published run. Publishing moves this pointer."),
    Column(
        "is_rolled_back",
        Boolean,
        nullable=False,
        server_default="false",
        comment="A person chose another run than the plan's, so no refresh publishes.",
    ),
    Column("refreshed_at", DateTime(timezone=True)),
    Column("refresh_error", Text),
    comment="One row a study.",
)
Table(
    "steps",
    metadata,
    of_study(primary_key=True),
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
    of_study(nullable=False, index=True),
    required("stage", Text),
    required("settings", JSONB),
    required("parents", JSONB),
    Column("error", Text),
    Column("is_input_error", Boolean),
    Column("created_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
    comment="The ledger. A row without an error says that its key's data is complete.",
)
product(
    "runs",
    "A complete study. Its parents in the ledger are all its products.",
    Column("run_id", Integer, Identity(), nullable=False, unique=True),
)
Table(
    "publications",
    metadata,
    Column("publication_no", Integer, Identity(), primary_key=True),
    of_study(nullable=False, index=True),
    required("run_id", Integer),
    required("cause", Text),
    *stamp("published", func.clock_timestamp()),
    comment="Each move of a study's pointer. A row outlasts its run.",
)
Table(
    "pins",
    metadata,
    Column("key", ForeignKey("runs.key", ondelete="RESTRICT"), primary_key=True),
    Column("note", Text),
    *stamp("pinned", func.clock_timestamp()),
    comment="Runs of record. The foreign key stops whatever would delete one.",
)
product(
    "verdicts",
    "What the gate found of a refitted map, beside the map that was published then.",
    identifier("against", Uuid),
    *numbers("auroc_before", "auroc_after", "moved_share"),
    Column("new_landslides", Integer),
    Column("new_auroc", Double),
    Column("objection", Text),
)
product(
    "rain_offsets",
    "What the latest day's rain adds to the logits of a run's model, by square. Two states are kept.",
    identifier("model", Text),
    identifier("state_no"),
    required("rain_mark", ARRAY(BigInteger)),
    Column("day", Date),
    Column("ended_at", DateTime(timezone=True)),
    required("offsets", ARRAY(REAL)),
    required("is_clamped", Boolean),
    required("source_id", Integer),
    required("scored_at", DateTime(timezone=True)),
)
product(
    "rain_marks",
    "Where each site's record ended, when a snapshot of rain was last found to hold.",
    required("last_steps", ARRAY(BigInteger)),
)
