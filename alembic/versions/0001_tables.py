"""The ledger, its products, and shared inventories."""

import sqlalchemy as sa
from alembic import op
from geoalchemy2 import Geometry, Raster
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "grants",
        sa.Column("grantee", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("role", sa.Text(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("grantee", "role"),
        schema="lsm_core",
        comment="The roles that lsmdb gave each database user. Upgrades grant them again.",
    )
    op.create_table(
        "import_bases",
        sa.Column("fid", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("content", postgresql.JSONB(), nullable=False),
        sa.PrimaryKeyConstraint("fid"),
        schema="lsm_core",
        comment="What a record's source file said last, if not what it said at first.",
    )
    op.create_table(
        "installation",
        sa.Column("fingerprint", sa.Text(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("fingerprint"),
        schema="lsm_core",
        comment="A hash of the migrations and SQL files that were last applied.",
    )
    op.create_table(
        "inventories",
        sa.Column("inventory", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("needs_review", sa.Boolean(), nullable=False),
        sa.Column("created_by", sa.Text(), server_default=sa.text("SESSION_USER"), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("statement_timestamp()"),
            nullable=False,
        ),
        sa.PrimaryKeyConstraint("inventory"),
        schema="lsm_core",
        comment="One row a shared inventory.",
    )
    op.create_table(
        "revisions",
        sa.Column("fid", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("revision", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("inventory", sa.Text(), nullable=False),
        sa.Column("id", sa.Uuid(), server_default=sa.text("gen_random_uuid()"), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("source_id", sa.Text(), nullable=True),
        sa.Column("geom", Geometry(srid=4326, spatial_index=False), nullable=True),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.Column("earliest", sa.DateTime(), nullable=True),
        sa.Column("latest", sa.DateTime(), nullable=True),
        sa.Column("date_text", sa.Text(), nullable=True),
        sa.Column("type", sa.Text(), nullable=True),
        sa.Column("activity", sa.Text(), nullable=True),
        sa.Column("trigger", sa.Text(), nullable=True),
        sa.Column("event", sa.Text(), nullable=True),
        sa.Column("source", sa.Text(), nullable=True),
        sa.Column("reliability", sa.Text(), nullable=True),
        sa.Column("accuracy_m", sa.Double(), nullable=True),
        sa.Column("links", sa.Text(), nullable=True),
        sa.Column("attributes", postgresql.JSONB(), server_default="{}", nullable=False),
        sa.Column("is_retired", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("review", sa.Text(), nullable=True),
        sa.Column("changed_by", sa.Text(), server_default=sa.text("SESSION_USER"), nullable=False),
        sa.Column(
            "changed_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("statement_timestamp()"),
            nullable=False,
        ),
        sa.Column("import_id", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("fid", "revision"),
        schema="lsm_core",
        comment="Every state that a shared record has had. Rows are only ever added.",
    )
    op.create_table(
        "shared_records",
        sa.Column("fid", sa.BigInteger(), sa.Identity(always=True), nullable=False),
        sa.Column("revision", sa.Integer(), server_default="1", nullable=False),
        sa.Column("inventory", sa.Text(), nullable=False),
        sa.Column("id", sa.Uuid(), server_default=sa.text("gen_random_uuid()"), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("source_id", sa.Text(), nullable=True),
        sa.Column("geom", Geometry(srid=4326, spatial_index=False), nullable=True),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.Column("earliest", sa.DateTime(), nullable=True),
        sa.Column("latest", sa.DateTime(), nullable=True),
        sa.Column("date_text", sa.Text(), nullable=True),
        sa.Column("type", sa.Text(), nullable=True),
        sa.Column("activity", sa.Text(), nullable=True),
        sa.Column("trigger", sa.Text(), nullable=True),
        sa.Column("event", sa.Text(), nullable=True),
        sa.Column("source", sa.Text(), nullable=True),
        sa.Column("reliability", sa.Text(), nullable=True),
        sa.Column("accuracy_m", sa.Double(), nullable=True),
        sa.Column("links", sa.Text(), nullable=True),
        sa.Column("attributes", postgresql.JSONB(), server_default="{}", nullable=False),
        sa.Column("is_retired", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("review", sa.Text(), nullable=True),
        sa.Column("changed_by", sa.Text(), server_default=sa.text("SESSION_USER"), nullable=False),
        sa.Column(
            "changed_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("statement_timestamp()"),
            nullable=False,
        ),
        sa.PrimaryKeyConstraint("fid"),
        schema="lsm_core",
        comment="The present state of all shared landslides and surveys. None is deleted.",
    )
    op.create_index(
        "shared_records_geom",
        "shared_records",
        ["geom"],
        unique=False,
        schema="lsm_core",
        postgresql_using="spgist",
    )
    op.create_index("shared_records_id", "shared_records", ["id"], unique=True, schema="lsm_core")
    op.create_table(
        "studies",
        sa.Column("study", sa.Text(), autoincrement=False, nullable=False),
        sa.Column(
            "published_key",
            sa.Uuid(),
            nullable=True,
            comment="The published run. Publishing moves this pointer.",
        ),
        sa.PrimaryKeyConstraint("study"),
        schema="lsm_core",
        comment="One row a study.",
    )
    op.create_table(
        "imports",
        sa.Column("import_id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("inventory", sa.Text(), nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=True),
        sa.Column("imported_by", sa.Text(), server_default=sa.text("SESSION_USER"), nullable=False),
        sa.Column(
            "imported_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("statement_timestamp()"),
            nullable=False,
        ),
        sa.ForeignKeyConstraint(
            ["inventory"],
            ["lsm_core.inventories.inventory"],
        ),
        sa.PrimaryKeyConstraint("import_id"),
        schema="lsm_core",
        comment="Each import that changed something. A field file has no source.",
    )
    op.create_table(
        "products",
        sa.Column("key", sa.Uuid(), autoincrement=False, nullable=False),
        sa.Column("study", sa.Text(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("settings", postgresql.JSONB(), nullable=False),
        sa.Column("parents", postgresql.JSONB(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("is_input_error", sa.Boolean(), nullable=True),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.ForeignKeyConstraint(["study"], ["lsm_core.studies.study"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key"),
        schema="lsm_core",
        comment="The ledger. A row without an error says that its key's data is complete.",
    )
    op.create_index(
        op.f("ix_lsm_core_products_study"), "products", ["study"], unique=False, schema="lsm_core"
    )
    op.create_table(
        "steps",
        sa.Column("study", sa.Text(), nullable=False),
        sa.Column("step", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("settings", postgresql.JSONB(), nullable=False),
        sa.Column("parents", postgresql.JSONB(), nullable=False),
        sa.ForeignKeyConstraint(["study"], ["lsm_core.studies.study"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("study", "step"),
        schema="lsm_core",
        comment="A study's settings, as a graph. Parents map roles to earlier steps.",
    )
    op.create_table(
        "terms",
        sa.Column("inventory", sa.Text(), nullable=False),
        sa.Column("field", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("term", sa.Text(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(
            ["inventory"],
            ["lsm_core.inventories.inventory"],
        ),
        sa.PrimaryKeyConstraint("inventory", "field", "term"),
        schema="lsm_core",
        comment="The values that an inventory allows in a field.",
    )
    op.create_table(
        "value_map",
        sa.Column("inventory", sa.Text(), nullable=False),
        sa.Column("field", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("source_value", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("term", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["inventory"],
            ["lsm_core.inventories.inventory"],
        ),
        sa.PrimaryKeyConstraint("inventory", "field", "source_value"),
        schema="lsm_core",
        comment="What a value in a source file stands for. A null term means unknown.",
    )
    op.create_table(
        "classes",
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("value", sa.REAL(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column(
            "source_from",
            sa.Double(),
            nullable=True,
            comment="Recoding: source values from here to the next row's.",
        ),
        sa.ForeignKeyConstraint(["key"], ["lsm_core.products.key"], ondelete="CASCADE"),
        schema="lsm_core",
        comment="The classes of a layer.",
    )
    op.create_index("classes_key", "classes", ["key"], unique=False, schema="lsm_core")
    op.create_table(
        "duplicates",
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("inventory", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("record_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("winner_inventory", sa.Text(), nullable=False),
        sa.Column("winner_record_no", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["key"], ["lsm_core.products.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", "inventory", "record_no"),
        schema="lsm_core",
        comment="Each record that another source has too, with the record that stands for both.",
    )
    op.create_table(
        "effects",
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("point_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("predictor", sa.Text(), nullable=False),
        sa.Column("value", sa.Double(), nullable=True),
        sa.Column("label", sa.Text(), nullable=True),
        sa.Column("effect", sa.Double(), nullable=False),
        sa.Column("lower", sa.Double(), nullable=True),
        sa.Column("upper", sa.Double(), nullable=True),
        sa.Column("samples", sa.Integer(), nullable=True),
        sa.Column("landslides", sa.Integer(), nullable=True),
        sa.Column("lacks_evidence", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["key"], ["lsm_core.products.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", "point_no"),
        schema="lsm_core",
        comment="Effect curves and class effects, in logits.",
    )
    op.create_table(
        "features",
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("predictor", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("tile_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("sample_ids", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.Column("cell_values", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.ForeignKeyConstraint(["key"], ["lsm_core.products.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", "predictor", "tile_id"),
        schema="lsm_core",
        comment="A predictor's values at the samples in one tile.",
    )
    op.create_table(
        "fits",
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("model", postgresql.JSONB(), nullable=False),
        sa.Column("versions", postgresql.JSONB(), nullable=False),
        sa.ForeignKeyConstraint(["key"], ["lsm_core.products.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key"),
        schema="lsm_core",
        comment="A fitted model, as data.",
    )
    op.create_table(
        "fold_metrics",
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("scheme", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("metric", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("repeat", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("fold", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("value", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["key"], ["lsm_core.products.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", "scheme", "metric", "repeat", "fold"),
        schema="lsm_core",
        comment="A fold's metrics. The value is null where the fold holds one class only.",
    )
    op.create_table(
        "folds",
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("scheme", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("repeat", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("fold", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("sample_ids", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.Column("scores", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("slope_only_scores", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.ForeignKeyConstraint(["key"], ["lsm_core.products.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", "scheme", "repeat", "fold"),
        schema="lsm_core",
        comment="The samples that a fold held out, and their scores.",
    )
    op.create_table(
        "grids",
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("srid", sa.Integer(), nullable=False),
        sa.Column("west", sa.Double(), nullable=False),
        sa.Column("north", sa.Double(), nullable=False),
        sa.Column("cell_m", sa.Double(), nullable=False),
        sa.Column("width", sa.Integer(), nullable=False),
        sa.Column("height", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["key"], ["lsm_core.products.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key"),
        schema="lsm_core",
        comment="The grid of a loaded DEM.",
    )
    op.create_table(
        "landslides",
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("record_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("geom", Geometry(spatial_index=False), nullable=True),
        sa.Column("point", Geometry(spatial_index=False), nullable=True),
        sa.Column("was_repaired", sa.Boolean(), nullable=False),
        sa.Column("excluded_reason", sa.Text(), nullable=True),
        sa.Column("bars_absences", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["key"], ["lsm_core.products.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", "record_no"),
        schema="lsm_core",
        comment="Each record's valid outline and one point, or why it cannot be used.",
    )
    op.create_table(
        "masks",
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("tile_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("to_map", postgresql.BIT(varying=True), nullable=False),
        sa.Column("searched", postgresql.BIT(varying=True), nullable=False),
        sa.Column("landslide_free", postgresql.BIT(varying=True), nullable=False),
        sa.ForeignKeyConstraint(["key"], ["lsm_core.products.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", "tile_id"),
        schema="lsm_core",
        comment="One bit a cell, row by row.",
    )
    op.create_table(
        "notes",
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("note_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["key"], ["lsm_core.products.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", "note_no"),
        schema="lsm_core",
        comment="Sentences for the report.",
    )
    op.create_table(
        "performance",
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("scheme", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("metric", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("mean", sa.Double(), nullable=True),
        sa.Column("median", sa.Double(), nullable=True),
        sa.Column("iqr", sa.Double(), nullable=True),
        sa.Column("folds", sa.Integer(), nullable=False),
        sa.Column("folds_skipped", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["key"], ["lsm_core.products.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", "scheme", "metric"),
        schema="lsm_core",
        comment="Metrics over all folds.",
    )
    op.create_table(
        "records",
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("record_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("source_id", sa.Text(), nullable=False),
        sa.Column("geom", Geometry(spatial_index=False), nullable=True),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.Column("earliest", sa.DateTime(), nullable=True),
        sa.Column("latest", sa.DateTime(), nullable=True),
        sa.Column("date_text", sa.Text(), nullable=True),
        sa.Column("type", sa.Text(), nullable=True),
        sa.Column("activity", sa.Text(), nullable=True),
        sa.Column("trigger", sa.Text(), nullable=True),
        sa.Column("event", sa.Text(), nullable=True),
        sa.Column("source", sa.Text(), nullable=True),
        sa.Column("reliability", sa.Text(), nullable=True),
        sa.Column("accuracy_m", sa.Double(), nullable=True),
        sa.Column("attributes", postgresql.JSONB(), nullable=False),
        sa.Column("id", sa.Uuid(), nullable=True),
        sa.Column("revision", sa.Integer(), nullable=True),
        sa.Column("review", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["key"], ["lsm_core.products.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", "record_no"),
        schema="lsm_core",
        comment="The records of an inventory file, as loaded.",
    )
    op.create_table(
        "runs",
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("run_id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.ForeignKeyConstraint(["key"], ["lsm_core.products.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key"),
        sa.UniqueConstraint("run_id"),
        schema="lsm_core",
        comment="A complete study. Its parents in the ledger are all its products.",
    )
    op.create_table(
        "samples",
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("sample_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("is_landslide", sa.Boolean(), nullable=False),
        sa.Column("geom", Geometry(spatial_index=False), nullable=False),
        sa.Column("tile_id", sa.Integer(), nullable=False),
        sa.Column("cell", sa.Integer(), nullable=False),
        sa.Column("inventory", sa.Text(), nullable=True),
        sa.Column("record_no", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(["key"], ["lsm_core.products.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", "sample_id"),
        schema="lsm_core",
        comment="Presences and absences.",
    )
    op.create_table(
        "score_classes",
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("class_rank", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("score_from", sa.Double(), nullable=False),
        sa.Column("score_to", sa.Double(), nullable=False),
        sa.Column("map_area_km2", sa.Double(), nullable=False),
        sa.Column("searched_area_km2", sa.Double(), nullable=False),
        sa.Column("landslides", sa.Integer(), nullable=False),
        sa.Column("held_out_landslides", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["key"], ["lsm_core.products.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", "class_rank"),
        schema="lsm_core",
        comment="Area and landslides in each class of a map.",
    )
    op.create_table(
        "score_histograms",
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("thousandth", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("map_cells", sa.BigInteger(), nullable=False),
        sa.Column("searched_cells", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["key"], ["lsm_core.products.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", "thousandth"),
        schema="lsm_core",
        comment="A map's cells by score, in thousandths.",
    )
    op.create_table(
        "searched_areas",
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("geom", Geometry(spatial_index=False), nullable=False),
        sa.ForeignKeyConstraint(["key"], ["lsm_core.products.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key"),
        schema="lsm_core",
        comment="Where landslides were looked for.",
    )
    op.create_table(
        "shapes",
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("shape_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("geom", Geometry(spatial_index=False), nullable=False),
        sa.Column("value", sa.REAL(), nullable=True),
        sa.ForeignKeyConstraint(["key"], ["lsm_core.products.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", "shape_no"),
        schema="lsm_core",
        comment="The features of a vector layer or boundary, as loaded.",
    )
    op.create_table(
        "snapshots",
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("fids", postgresql.ARRAY(sa.BigInteger()), nullable=False),
        sa.Column("revisions", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.ForeignKeyConstraint(["key"], ["lsm_core.products.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key"),
        schema="lsm_core",
        comment="A shared inventory at one moment: the revision of each of its records.",
    )
    op.create_table(
        "tiles",
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("tile_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("rast", Raster(spatial_index=False), nullable=False),
        sa.ForeignKeyConstraint(["key"], ["lsm_core.products.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", "tile_id"),
        schema="lsm_core",
        comment="Layers and maps, in 256 by 256 float32 cells. Empty tiles are not stored.",
    )
    # lz4 stores tiles three times as fast as the default, where the server was built with it.
    op.execute("""
        do $$ begin
            alter table lsm_core.tiles alter rast set compression lz4;
        exception when feature_not_supported then null;
        end $$
    """)
