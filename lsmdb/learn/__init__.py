"""The learners: scikit-learn classifiers that take frames or arrays and are stored as data."""

from collections.abc import Mapping
from typing import Any

from lsmdb.errors import InputError, suggest
from lsmdb.learn.classifiers import GAM, GLM, AdditiveClassifier

__all__ = ["GAM", "GLM", "LEARNERS", "AdditiveClassifier", "from_dict", "learner"]

LEARNERS: dict[str, type[AdditiveClassifier]] = {kind.name: kind for kind in (GLM, GAM)}


def learner(name: str, /, **params: Any) -> AdditiveClassifier:
    """An unfitted classifier: "glm" is logistic regression, "gam" adds smooth curves."""
    if name not in LEARNERS:
        raise InputError(f"There is no learner '{name}'. {suggest(name, LEARNERS)}")
    model = LEARNERS[name]()
    known = model.get_params()
    for param in params:
        if param not in known:
            raise InputError(f"Learner '{name}' has no setting '{param}'. {suggest(param, known)}")
    return model.set_params(**params)


def from_dict(stored: Mapping[str, Any]) -> AdditiveClassifier:
    """The fitted classifier whose `to_dict` gave `stored`."""
    try:
        return learner(stored["learner"], **stored["params"]).restore(stored)
    except (KeyError, TypeError) as error:
        raise InputError(f"The stored model is damaged ({error!r}). Fit it again.") from error
