import numpy as np
import pytest
from scipy import stats

import rai_tracker
from rai_tracker.config.compose import compose
from rai_tracker.evaluation.aspects import aggregate
from rai_tracker.evaluation.limits import Limits, excess, no_winner_finding
from rai_tracker.evaluation.objective import Objective
from rai_tracker.evaluation.record import ASPECTS, Evaluation, Imitation
from rai_tracker.evaluation.repeats import interval
from tests.people import people

SCORES = {
    "inertia": 0.7,
    "silhouette": 0.4,
    "davies_bouldin": 0.6,
    "representation_disparity": 0.5,
    "individual_consistency": 0.9,
    "natural_fairness": 1.0,
    "differential_privacy_loss": 0.8,
    "sensitivity_analysis": 0.5,
    "tree_explainability": 0.2,
}


def trial(**fields):
    return Evaluation(**{"algorithm": "kmeans", "status": "ok", "data_id": "d", "scoring_id": "s"} | fields)


def with_aspects(number, *scores):
    return trial(number=number, aspects=dict(zip(ASPECTS, scores, strict=True)), rai=np.mean(scores))


def test_aspects_are_the_methods_weighted_means():
    totals = aggregate(SCORES, compose().scoring.weights)
    expected = {"fairness": (0.6 + 0.5 + 0.95) / 3, "privacy": 0.7, "security": 0.55, "explainability": 0.3}
    assert {name: totals.aspects[name] for name in ASPECTS} == pytest.approx(expected)
    assert (totals.rai, totals.min_aspect) == pytest.approx((np.mean(list(expected.values())), 0.3))


def test_a_metric_that_does_not_apply_drops_out_with_its_weight():
    scores = {name: s for name, s in SCORES.items() if name not in ("representation_disparity", "sensitivity_analysis")}
    aspects = aggregate(scores, compose().scoring.weights).aspects
    assert "group_fairness" not in aspects
    assert (aspects["fairness"], aspects["privacy"]) == pytest.approx(((0.6 + 0.95) / 2, 0.8))


@pytest.mark.parametrize(
    ("sizes", "noise", "broken"),
    [
        ([900, 80, 20], 0, []),
        ([720, 80], 200, []),
        ([900, 81, 19], 0, ["min_cluster_share"]),
        ([30, 26, 4], 0, ["min_cluster_rows"]),
        ([901, 99], 0, ["max_cluster_share"]),
        ([400, 399], 201, ["max_noise_share"]),
        ([900], 100, ["min_clusters", "max_cluster_share"]),
        ([], 50, ["min_clusters", "max_noise_share"]),
        ([40] * 21, 0, ["max_clusters"]),
    ],
)
def test_default_limits(sizes, noise, broken):
    judged = Limits().judged(trial(cluster_sizes=sizes, noise_rows=noise))
    assert [violation.limit for violation in judged.violations] == [f"limits.{name}" for name in broken]
    assert judged.status == ("rejected" if broken else "ok")
    assert (excess(judged) > 0) == bool(broken)


def test_the_constraint_is_graded_and_the_closest_trial_names_the_limit():
    near, far = (Limits().judged(trial(number=n, cluster_sizes=[500, 500 - n, n])) for n in (18, 2))
    assert 0 < excess(near) < excess(far)
    assert no_winner_finding([far, near]).details == {"limits": ["limits.min_cluster_share"], "trial": 18}


def test_objectives():
    one = with_aspects(0, 0.8, 0.6, 0.2, 0.4)
    assert Objective(name="weakest_weighted").value(one) == pytest.approx((0.8 + 0.6 + 0.4 + 3 * 0.2) / 6)
    assert Objective(name="privacy").value(one) == 0.6
    assert Objective(name="pareto", aspects=("fairness", "security")).values(one) == [0.8, 0.2]


def test_the_pareto_front_matches_a_plain_search():
    values = np.random.default_rng(0).integers(5, size=(80, 4)) / 4
    trials = [with_aspects(number, *row) for number, row in enumerate(values)]
    expected = {i for i, row in enumerate(values) if not ((values >= row).all(1) & (values > row).any(1)).any()}
    assert {found.number for found in Objective(name="pareto").front(trials)} == expected


def test_the_interval_is_students():
    values = [0.70, 0.72, 0.69, 0.75, 0.71]
    found = interval(values)
    assert (found.low, found.high) == pytest.approx(stats.t.interval(0.95, 4, np.mean(values), stats.sem(values)))


@pytest.mark.slow
def test_scoring_id_follows_what_decides_the_scores():
    def scoring_id(*overrides, **options):
        return rai_tracker.evaluate(people(80), "kmeans", overrides=overrides, **options).scoring_id

    base = scoring_id()
    assert scoring_id("limits.min_cluster_share=0.1", "metric.k_anonymity.enough_rows=30", clusters=2, seed=1) == base
    changes = ["scoring.weights.privacy.sensitivity_analysis=2", "scoring.distance=gower", "scoring.sample_rows=60"]
    changes += ["metric.differential_privacy_loss.epsilon=1"]
    assert len({base, *map(scoring_id, changes)}) == 5


def test_one_cluster_is_rejected_and_gains_nothing_from_its_undefined_scores():
    result = rai_tracker.evaluate(people(80), np.zeros(80, dtype=int))
    assert result.status == "rejected"
    assert "undefined" in result.not_applicable["silhouette"]
    assert result.aspects["explainability"] == 0


def test_a_floor_that_cannot_be_checked_on_the_stored_model_fails():
    lump = Imitation(cluster_sizes=[50, 50], noise_rows=0, moved_share=0.5)
    model = trial(cluster_sizes=[50, 50], scores={"silhouette": 0.9}, imitation=lump)
    [violation] = Limits(at_least={"silhouette": 0.5}).judged(model).violations
    assert "cannot be checked, as in the stored model" in violation.message


def test_an_undefined_score_counts_as_zero_under_new_weights_too():
    model = trial(scores={"inertia": 0.8}, not_applicable={"dunn": "undefined: one cluster", "balance": "no groups"})
    assert model.totalled({"rai": {"inertia": 1, "dunn": 1, "balance": 1}}).rai == 0.4
