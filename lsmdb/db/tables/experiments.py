"""Experiments, and the results of their variants."""

from sqlalchemy import (
    REAL,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    Uuid,
    func,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from lsmdb.db.tables.columns import identifier, metadata, numbers, product, required


def _of_trial(name: str, comment: str, *columns: Column) -> Table:
    trial: Column = Column(
        "trial", ForeignKey("trials.trial", ondelete="CASCADE"), primary_key=True
    )
    return Table(name, metadata, trial, *columns, comment=comment)


Table(
    "trials",
    metadata,
    identifier("trial", Uuid),
    # No foreign key, since bad input in a first run removes the study.
    required("study", Text),
    Column("note", Text),
    Column("created_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
    comment="A variant that was computed, by the hash of all that its results depend on.",
)
_of_trial(
    "trial_metrics",
    "A metric in each repeat and fold, NaN where there is none, and its mean with an interval.",
    identifier("scheme", Text),
    identifier("metric", Text),
    required("fold_values", ARRAY(REAL, dimensions=2)),
    required("folds", Integer),
    *numbers("value", "lower", "upper"),
)
_of_trial(
    "trial_terms",
    "The odds ratios of an additive model, fitted on the variant's whole sample.",
    identifier("term_no"),
    required("predictor", Text),
    Column("label", Text),
    *numbers("increment", "odds_ratio", "lower", "upper"),
)
_of_trial(
    "trial_importance",
    "The fall in deviance explained without a predictor, in the same fit.",
    identifier("predictor", Text),
    required("value", Double),
)
Index(
    "variants_trial",
    product(
        "variants",
        "An experiment's variants.",
        identifier("variant"),
        required("varied", JSONB),
        Column("reference_variant", Integer),
        Column("trial", ForeignKey("trials.trial", ondelete="CASCADE"), nullable=False),
    ).c.trial,
)
product(
    "variant_differences",
    "A variant less its reference, over the folds that both have.",
    identifier("variant"),
    identifier("scheme", Text),
    identifier("metric", Text),
    *numbers("difference", "lower", "upper"),
    required("folds", Integer),
    *numbers("signed_rank_p", "ks_p"),
    *numbers("wilcoxon_p", "effect_size_r", "ks_statistic", "ks_p_uncorrected"),
)
