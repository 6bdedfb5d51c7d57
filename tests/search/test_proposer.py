from collections import Counter

import pytest

from rai_tracker.algorithms.space import search_space
from rai_tracker.config.build import build_algorithm, sampler_factory
from rai_tracker.config.compose import compose
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Roles
from rai_tracker.evaluation.record import ASPECTS, Evaluation
from rai_tracker.search.proposer import Proposer, Strategy, quiet_optuna
from tests.people import people

pytestmark = pytest.mark.usefixtures("quiet")


@pytest.fixture
def quiet():
    with quiet_optuna():
        yield


def new_proposer(*overrides, **choices):
    settings = compose(overrides)
    spaces = {
        name: search_space(build_algorithm(name, settings.algorithm[name]), {}, 2, settings.limits.max_clusters)
        for name in settings.algorithms or settings.search.algorithms
    }
    strategy = Strategy(
        objective=settings.objective,
        seed=settings.seed,
        sampler=sampler_factory(settings),
        grid_points=3,
        opening_trials=2,
        coverage_every=settings.search.coverage_every,
        **choices,
    )
    return Proposer(spaces, prepare(people(), Roles(sensitive=("sex",))).dataset, strategy)


def judged(number, proposal):
    """A landscape in which DBSCAN is best, more so with more neighbours."""
    algorithm, params = proposal.point.algorithm, proposal.params
    rai = 0.7 + params["min_samples"] / 500 if algorithm == "dbscan" else 0.5 - params.get("n_clusters", 9) / 100
    aspects = dict(zip(ASPECTS, (rai, 1 - rai, rai / 2, 0.5), strict=True))
    ids = {"data_id": "d", "scoring_id": "s"}
    return Evaluation(number=number, algorithm=algorithm, params=params, status="ok", rai=rai, aspects=aspects, **ids)


def proposals(proposer, count, earlier=()):
    made = list(earlier)
    for number, proposal in enumerate(made):
        proposer.claim(number, proposal.point.algorithm, proposal.params)
        proposer.tell(proposal.point, judged(number, proposal))
    while len(made) < count and (proposal := proposer.propose(len(made))):
        proposer.tell(proposal.point, judged(len(made), proposal))
        made.append(proposal)
    return made


def spelled(made):
    return [(proposal.point.algorithm, tuple(proposal.params.items())) for proposal in made]


def test_a_default_sweep_opens_with_the_obvious_and_covers_every_count_and_algorithm():
    made = proposals(new_proposer(), 60)
    assert [(p.point.algorithm, p.params) for p in made[:12]] == [
        ("natural", {}),
        *(("kmeans", {"n_clusters": k}) for k in range(2, 9)),
        *(("fair_kmeans", {"n_clusters": k, "balance": 0.9}) for k in range(2, 6)),
    ]
    assert {p.params.get("n_clusters", p.params.get("n_components")) for p in made} >= set(range(2, 21))
    assert len({p.point.algorithm for p in made[:30]}) == 11
    assert len(set(spelled(made))) == 60


def test_tpe_moves_towards_what_scores_well():
    made = proposals(new_proposer("search.coverage_every=0"), 60)
    assert sum(p.point.algorithm == "dbscan" for p in made[30:]) > 15


@pytest.mark.parametrize(
    "choice", ["sampler=tpe", "sampler=random", "sampler=grid", "sampler=nsga2", "objective=pareto"]
)
def test_a_replayed_sweep_goes_on_as_an_unbroken_one(choice):
    unbroken = proposals(new_proposer(choice), 45)
    assert spelled(proposals(new_proposer(choice), 45, unbroken[:35])) == spelled(unbroken)
    assert len(set(spelled(unbroken))) == 45


def test_another_seed_gives_another_sweep():
    assert spelled(proposals(new_proposer("seed=1"), 25)) != spelled(proposals(new_proposer(), 25))


@pytest.mark.parametrize("sampler", ["tpe", "grid"])
def test_a_small_space_is_exhausted_without_a_repeat(sampler):
    choices = "algorithm.agglomerative.space.linkage.choices=[ward,single]"
    proposer = new_proposer("algorithms=[kmeans,agglomerative]", "limits.max_clusters=6", choices, f"sampler={sampler}")
    made = spelled(proposals(proposer, 60))
    assert len(made) == len(set(made)) == 5 + 5 * 2


def test_only_the_leader_gets_more_than_its_share_also_after_a_replay():
    unbroken = proposals(new_proposer(rations=True), 60)
    shares = Counter(proposal.point.algorithm for proposal in unbroken[30:])
    assert shares.pop("dbscan") > 4 >= max(shares.values())
    assert {p.params.get("n_clusters", p.params.get("n_components")) for p in unbroken} >= set(range(2, 21))
    assert spelled(proposals(new_proposer(rations=True), 60, unbroken[:41])) == spelled(unbroken)


def test_under_a_fairness_floor_the_fair_algorithms_open():
    made = proposals(new_proposer(fair_first=True), 12)
    assert [p.point.algorithm.startswith("fair") for p in made] == [False, *[True] * 10, False]
