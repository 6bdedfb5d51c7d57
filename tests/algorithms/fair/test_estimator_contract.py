from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from hydra.utils import instantiate
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from rai_tracker.algorithms import FairCentres, FairRules
from rai_tracker.algorithms.algorithm import Algorithm
from rai_tracker.algorithms.fair.ccbounds import CCBounds
from rai_tracker.algorithms.fair.fair_kmeans import FairKMeans
from rai_tracker.algorithms.fair.fairlets import Fairlets
from rai_tracker.algorithms.fair.hst_fairlets import HSTFairlets
from rai_tracker.algorithms.fair.signed import Signed
from rai_tracker.algorithms.fit import Candidate
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Roles
from rai_tracker.errors import ConfigError, DataError

CONF = Path(__file__).parents[3] / "conf" / "algorithm"
pytestmark = pytest.mark.filterwarnings("ignore:balance=.*rounding", "ignore:No allowed split")


class WithGroups:
    """scikit-learn's checks pass no groups, so these subclasses deal the rows into two."""

    def fit(self, X, y=None):
        return super().fit(X, y, np.arange(row_count(X)) % 2)


def row_count(X):
    return X.shape[0] if hasattr(X, "shape") else len(np.asarray(X))


class CheckedFairKMeans(WithGroups, FairKMeans):
    def predict(self, X):
        return super().predict(X, np.full(row_count(X), np.nan))


class CheckedFairCentres(WithGroups, FairCentres): ...


class CheckedFairRules(WithGroups, FairRules): ...


class CheckedFairlets(WithGroups, Fairlets): ...


class CheckedHSTFairlets(WithGroups, HSTFairlets): ...


class CheckedSigned(WithGroups, Signed): ...


class CheckedCCBounds(WithGroups, CCBounds): ...


@parametrize_with_checks(
    [
        CheckedFairKMeans(2),
        CheckedFairCentres(2, 0.1),
        CheckedFairRules(2, 0.3),
        CheckedFairlets(2, "1:2", decomposition="matching"),
        CheckedHSTFairlets(2, "1:2"),
        CheckedSigned(ratio="1:2"),
        CheckedCCBounds(),
    ],
    expected_failed_checks=lambda model: (
        {"check_clustering": "The first pivot absorbs a whole group."} if isinstance(model, CCBounds) else {}
    ),
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "model", [FairKMeans(2), FairCentres(2), FairRules(2), Fairlets(2), HSTFairlets(2), Signed(), CCBounds()], ids=repr
)
def test_groups_must_be_given_for_every_row(model):
    points = np.arange(20.0).reshape(10, 2)
    with pytest.raises(ConfigError, match="needs groups"):
        clone(model).fit(points)
    with pytest.raises(DataError, match="has 4 rows, but X has 10"):
        clone(model).fit(points, sensitive_features=[0, 1, 0, 1])


@pytest.mark.parametrize(
    "name", ["fair_kmeans", "fair_centres", "fair_rules", "fairlets", "hst_fairlets", "signed", "ccbounds"]
)
@pytest.mark.parametrize(("end", "choice"), [("low", 0), ("high", -1)])
def test_both_ends_of_each_search_space_fit_and_refit(name, end, choice):
    rng = np.random.default_rng(0)
    sex = ["f"] * 60 + ["m"] * 120 + ["x"] * 2
    frame = pd.DataFrame({"age": rng.normal(size=182), "town": rng.choice(["a", "b", None], 182), "sex": sex})
    dataset = prepare(frame, Roles(sensitive=("sex",))).dataset
    entry = yaml.safe_load((CONF / f"{name}.yaml").read_text())[name]
    params = {key: each[end] if end in each else each["choices"][choice] for key, each in entry.pop("space").items()}
    candidate = Candidate(Algorithm(name=name, **entry | {"estimator": instantiate(entry["estimator"])}), params)
    labels = candidate.fit(dataset).labels
    assert labels.min() == 0
    np.testing.assert_array_equal(candidate.fit(dataset).labels, labels)
    # The full table meets 1:2 exactly, and this subset does not.
    assert len(candidate.fit(dataset.take(np.arange(10, 182))).labels) == 172
