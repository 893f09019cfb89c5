import numpy as np
import pandas as pd
import pytest
from scipy.special import expit


@pytest.fixture(params=["glm", "gam"])
def name(request):
    return request.param


@pytest.fixture
def region():
    """Samples with a straight slope effect, a wavy one of height, and three rock types."""
    random = np.random.default_rng(1)
    X = pd.DataFrame(
        {
            "slope": random.uniform(0, 50, 1500),
            "height": random.uniform(1000, 3000, 1500),
            "rock": random.choice(["gneiss", "marl", "shale"], 1500, p=[0.2, 0.5, 0.3]),
        }
    )
    rock = X.rock.map({"gneiss": -1.0, "marl": 0.0, "shale": 0.8}).to_numpy(float)
    logits = 0.06 * (X.slope - 25) + np.sin(X.height / 300) + rock
    return X, random.random(1500) < expit(logits.to_numpy())
