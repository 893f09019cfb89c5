"""Fitted models, and what they say of their predictors."""

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    Integer,
    Text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from lsmdb.db.tables.columns import identifier, numbers, product, required


def _place() -> list[Column]:
    """A row for a predictor, or for one of its classes."""
    return [
        identifier("point_no"),
        required("predictor", Text),
        Column("label", Text),
    ]


product(
    "fits",
    "A fitted model, as data.",
    required("model", JSONB),
    required("versions", JSONB),
)
product(
    "effects",
    "Effect curves and class effects, in logits.",
    *_place(),
    Column("value", Double),
    required("effect", Double),
    *numbers("lower", "upper"),
    Column("samples", Integer),
    Column("landslides", Integer),
    required("lacks_evidence", Boolean),
)
product(
    "fold_models",
    "The models of the first spatial repeat, each fitted without its fold.",
    identifier("fold"),
    required("model", JSONB),
)
product(
    "importance",
    "How much a model rests on each predictor: the mean over folds, and their middle 90 %.",
    identifier("measure", Text),
    identifier("predictor", Text),
    required("value", Double),
    required("fold_lower", Double),
    required("fold_upper", Double),
    required("folds", Integer),
)
product(
    "dependence",
    "Partial dependence in logits: the final model's, and the middle 90 % over folds.",
    *_place(),
    Column("value", Double),
    required("effect", Double),
    required("fold_lower", Double),
    required("fold_upper", Double),
    required("folds", Integer),
)
product(
    "scores_by_predictor",
    "The quartiles of held-out scores in each class or tenth of a predictor.",
    *_place(),
    Column("value", Double),
    *(required(f"score_{name}", Double) for name in ("q1", "median", "q3")),
    required("samples", Integer),
    required("landslides", Integer),
)
product(
    "odds_ratios",
    "For an increment of each number, and for each class against its factor's reference.",
    *_place(),
    Column("increment", Double),
    Column("odds_ratio", Double),
    *numbers("lower", "upper"),
    Column("standardised", Double),
)
product(
    "class_contrasts",
    "Wald tests between the classes of a factor.",
    *_place(),
    required("other_label", Text),
    Column("odds_ratio", Double),
    *numbers("lower", "upper"),
    Column("p_value", Double),
    Column("p_adjusted", Double),
)
product(
    "random_effects",
    "The intercept of each class of a layer that describes mapping bias.",
    *_place(),
    required("effect", Double),
    *numbers("lower", "upper"),
    required("samples", Integer),
    required("variance", Double),
)
product(
    "interaction_effects",
    "The coefficients of pairs of predictors.",
    *_place(),
    required("other", Text),
    Column("other_label", Text),
    required("effect", Double),
    *numbers("lower", "upper"),
)
product(
    "evidence_weights",
    "The weights of evidence and the frequency ratio of each class or range.",
    *_place(),
    Column("low", Double),
    Column("high", Double),
    required("samples", Integer),
    required("landslides", Integer),
    *numbers("w_plus", "w_minus", "contrast", "studentised_contrast", "frequency_ratio"),
)
product(
    "term_tables",
    "An additive model's look-up tables. Those of one product multiply, and a term's products add up.",
    identifier("point_no"),
    required("term", Text),
    required("average", Double),
    required("product_no", Integer),
    required("predictor", Text),
    Column("labels", ARRAY(Text)),
    Column("x", ARRAY(Double)),
    required("y", ARRAY(Double)),
    Column("otherwise", Double),
    required("extends", Boolean),
)
product(
    "screening",
    "What screening found of each predictor in the whole sample. `position` is in the dendrogram.",
    identifier("point_no"),
    required("predictor", Text),
    *numbers("vif", "own_auroc", "correlation"),
    required("group_no", Integer),
    required("position", Integer),
    required("passed", Boolean),
    Column("reason", Text),
)
product(
    "associations",
    "Spearman's correlation or Cramer's V of each two predictors.",
    identifier("point_no"),
    required("predictor", Text),
    required("other", Text),
    required("measure", Text),
    Column("value", Double),
)
product(
    "merges",
    "The dendrogram of n predictors. A branch below n is a predictor; n + i is merge i.",
    identifier("point_no"),
    required("left", Integer),
    required("right", Integer),
    required("height", Double),
)
