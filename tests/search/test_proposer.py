from collections import Counter

import pytest

from rai_tracker.algorithms.space import search_space
from rai_tracker.config.build import build_algorithm, sampler_factory
from rai_tracker.config.compose import compose
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Roles
from rai_tracker.evaluation.record import ASPECTS, Evaluation, Reference
from rai_tracker.search.proposer import Proposer, quiet_optuna
from rai_tracker.search.schedule import Schedule
from tests.people import people
from tests.reporting.sample_runs import verdict

pytestmark = pytest.mark.usefixtures("quiet")


@pytest.fixture
def quiet():
    with quiet_optuna():
        yield


FOUR_CLASSES = Reference(kind="reproducible", clusters=4, sizes=[], params={"covariance": "shared"}, information=1.0)


def new_proposer(*overrides, reference=None):
    settings = compose(overrides if reference else ["search.pick=score", *overrides])
    spaces = {
        name: search_space(build_algorithm(name, settings.algorithm[name]), {}, 2, settings.limits.max_clusters)
        for name in settings.algorithms or settings.search.algorithms
    }
    schedule = Schedule(spaces, settings.ranking(reference), settings.search.opening_trials)
    dataset = prepare(people(), Roles(sensitive=("sex",))).dataset
    return Proposer(schedule, dataset, settings.seed, sampler_factory(settings), grid_points=3)


def count_of(proposal):
    return proposal.params.get("n_clusters", proposal.params.get("n_components"))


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
        proposer.claim(proposal.point.algorithm, proposal.params)
        proposer.tell(proposal.point, judged(number, proposal))
    while len(made) < count and (proposal := proposer.propose(len(made))):
        proposer.tell(proposal.point, judged(len(made), proposal))
        made.append(proposal)
    return made


def spelled(made):
    return [(proposal.point.algorithm, tuple(proposal.params.items())) for proposal in made]


def test_a_default_sweep_opens_with_the_reference_and_spends_its_trials_where_they_could_win():
    made = proposals(new_proposer(reference=FOUR_CLASSES), 60)
    assert spelled(made[:2]) == [
        ("natural", ()),
        ("classes", (("n_clusters", 4), ("covariance", "shared"), ("coverage", 1.0), ("prior", 1.0))),
    ]
    assert Counter(map(count_of, made)) == {4: 53, 2: 1, 3: 1, 5: 1, 6: 1, None: 3}
    tried = Counter(proposal.point.algorithm for proposal in made)
    assert [tried[name] for name in ("kmedoids", "agglomerative", "dbscan", "hdbscan", "fair_kmeans")] == [1] * 5
    assert {proposal.params.get("covariance", "shared") for proposal in made if count_of(proposal) == 4} == {"shared"}
    assert len(set(spelled(made))) == 60


def test_an_algorithm_that_is_asked_for_is_searched_at_the_references_count_and_then_at_others():
    counts = list(map(count_of, proposals(new_proposer("algorithms=[agglomerative]", reference=FOUR_CLASSES), 14)))
    assert counts[:8] == [4, 3, 5, 2, 6, 4, 4, 4] and 4 not in counts[8:]


def test_by_score_a_sweep_opens_with_the_low_counts_and_tries_every_algorithm():
    made = proposals(new_proposer(), 40)
    assert {count_of(proposal) for proposal in made if proposal.point.algorithm == "kmeans"} >= set(range(2, 9))
    assert len({proposal.point.algorithm for proposal in made}) == 15


def test_tpe_moves_towards_what_scores_well():
    made = proposals(new_proposer(), 70)
    assert sum(p.point.algorithm == "dbscan" for p in made[40:]) > 15


@pytest.mark.parametrize("reference", [None, FOUR_CLASSES], ids=["by_score", "with_a_reference"])
@pytest.mark.parametrize(
    "choice", ["sampler=tpe", "sampler=random", "sampler=grid", "sampler=nsga2", "objective=pareto"]
)
def test_a_replayed_sweep_goes_on_as_an_unbroken_one(choice, reference):
    unbroken = proposals(new_proposer(choice, reference=reference), 48)
    assert spelled(proposals(new_proposer(choice, reference=reference), 48, unbroken[:42])) == spelled(unbroken)
    assert len(set(spelled(unbroken))) == 48


def test_another_seed_gives_another_sweep():
    assert spelled(proposals(new_proposer("seed=1"), 40)) != spelled(proposals(new_proposer(), 40))


@pytest.mark.parametrize("sampler", ["tpe", "grid"])
def test_a_small_space_is_exhausted_without_a_repeat(sampler):
    choices = "algorithm.agglomerative.space.linkage.choices=[ward,single]"
    proposer = new_proposer("algorithms=[kmeans,agglomerative]", "limits.max_clusters=6", choices, f"sampler={sampler}")
    made = spelled(proposals(proposer, 60))
    assert len(made) == len(set(made)) == 5 + 5 * 2


@pytest.mark.parametrize(("impact", "searches_fair_models"), [(0.9, False), (0.5, True)])
def test_fair_models_are_searched_only_while_the_leader_is_not_fair(impact, searches_fair_models):
    proposer, made = new_proposer(reference=FOUR_CLASSES), []
    for number in range(60):
        made.append(proposal := proposer.propose(number))
        proposer.tell(proposal.point, judged(number, proposal).model_copy(update={"verdict": verdict(impact)}))
    tried = Counter(proposal.point.algorithm for proposal in made)
    assert [tried[name] > 1 for name in ("fair_classes", "fair_centres", "fair_rules")] == [searches_fair_models] * 3
