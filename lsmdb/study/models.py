"""The `[models.NAME]` tables of a study file."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from lsmdb.study.sources import Section, refuse

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Pair = Annotated[list[str], Field(min_length=2, max_length=2)]
_TERMS = ("random", "polynomial", "interactions")
# The keys that only some learners take.
OPTIONS: dict[str, tuple[str, ...]] = {
    "glm": _TERMS,
    "gam": (*_TERMS, "n_splines", "smoothing"),
    "weights_of_evidence": ("bins",),
    "random_forest": ("trees", "mtry", "min_leaf"),
    "boosting": ("trees", "leaves", "min_leaf", "learning_rate"),
    "neural_network": ("hidden_units", "restarts"),
    "ensemble": (),
    "best": (),
}
# A sum of terms, which SQL can score and explain.
ADDITIVE = ("glm", "gam", "weights_of_evidence")
OF_MODELS = ("ensemble", "best")
# What a model of models takes over from its members, unless it says otherwise.
INHERITED = ("sample", "inventories", "rainfall", "free_rain", "training")


class Screen(Section):
    min_correlation: float | None = Field(default=None, ge=0, le=1)
    max_association: float | None = Field(default=None, ge=0, le=1)
    max_vif: float | None = Field(default=None, ge=1, allow_inf_nan=False)


class ModelSettings(Section):
    learner: Literal[
        "glm",
        "gam",
        "weights_of_evidence",
        "random_forest",
        "boosting",
        "neural_network",
        "ensemble",
        "best",
    ] = "gam"
    predictors: list[str] | None = Field(default=None, min_length=1)
    models: list[str] = Field(default_factory=list)
    inventories: list[str] | None = Field(default=None, min_length=1)
    sample: str | None = None
    rainfall: str | None = None
    free_rain: bool = False
    training: Literal["balanced", "natural"] = "balanced"
    screen: Screen | None = None
    min_class_samples: int | None = Field(default=None, ge=0)
    interpret: Literal["first_repeat", "all_folds"] = "first_repeat"
    increments: dict[str, Positive] = Field(default_factory=dict)

    random: list[str] | None = None
    polynomial: dict[str, Annotated[int, Field(ge=1, le=5)]] | None = None
    interactions: list[Pair] | None = None
    n_splines: int | None = Field(default=None, ge=4, le=100)
    smoothing: Positive | dict[str, Positive] | None = None
    bins: int | None = Field(default=None, ge=2, le=100)
    trees: int | None = Field(default=None, ge=1, le=10_000)
    mtry: int | None = Field(default=None, ge=1)
    min_leaf: int | None = Field(default=None, ge=1)
    leaves: int | None = Field(default=None, ge=2, le=512)
    learning_rate: float | None = Field(default=None, gt=0, le=1)
    hidden_units: int | None = Field(default=None, ge=1, le=1000)
    restarts: int | None = Field(default=None, ge=1, le=100)

    @model_validator(mode="after")
    def _fits_its_learner(self) -> Self:
        for key, value in self:
            takers = [name for name, keys in OPTIONS.items() if key in keys]
            if value is not None and takers and self.learner not in takers:
                raise ValueError(f"'{key}' is for {' or '.join(takers)}, not for {self.learner}")
        of_models = self.learner in OF_MODELS
        faults = {
            f"{self.learner} needs two 'models' or more": of_models and len(self.models) < 2,
            "'models' is for ensemble or best": self.models and not of_models,
            "its 'models' bring their own 'predictors'": of_models and self.predictors,
            "only glm, gam and weights_of_evidence have odds ratios, and so 'increments'": (
                self.increments and not self.is_additive
            ),
        }
        refuse(faults)
        return self

    @property
    def is_additive(self) -> bool:
        return self.learner in ADDITIVE

    @property
    def options(self) -> dict[str, Any]:
        """The learner's own settings, as far as the study gives them."""
        keys = {"screen", "min_class_samples", *OPTIONS[self.learner]}
        return self.model_dump(mode="json", include=keys, exclude_none=True)
