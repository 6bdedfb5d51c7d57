from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from rai_tracker.algorithms.clustering import numbered_by_size
from rai_tracker.data.settings import Space
from rai_tracker.metrics.tree import grow
from tests.algorithms.catalogue import mixed_points
from tests.metrics.configured import clustering_of, metric, people


def refitted_trees(clustering, most_leaves, k):
    """For each leaf count: the tree, its shape score, and its held-out labels and predictions."""
    train, test, known, hidden = train_test_split(
        clustering.points, clustering.codes, test_size=0.2, random_state=clustering.seed
    )
    for leaves in range(2, most_leaves + 1):
        model = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=clustering.seed).fit(train, known)
        features = len(set(model.tree_.feature) - {-2})
        path = model.decision_path(train).sum() / len(train)
        excess = [model.get_depth() - k + 1, model.get_n_leaves() - k, features - k + 1, path - k + 1]
        terms = [np.exp(-(max(0, size) ** 2) / scale) for size, scale in zip(excess, [32, 800, 18, 18], strict=True)]
        yield model, np.mean(terms), hidden, model.predict(test)


def predictions(tree, points):
    nodes = np.zeros(len(points), dtype=int)
    for _ in tree.left:
        goes_left = points[np.arange(len(points)), tree.axis[nodes]] <= tree.threshold[nodes]
        nodes = np.where(tree.left[nodes] < 0, nodes, np.where(goes_left, tree.left[nodes], tree.right[nodes]))
    return tree.cluster[nodes]


def slanted(clusters, seed):
    frame, _ = people(400, seed)
    labels = pd.cut(frame["income"] + 1.5 * frame["hours"], clusters, labels=False).to_numpy()
    return clustering_of(frame, numbered_by_size(labels), seed=seed)


def assert_same_tree(tree, model, points):
    assert np.array_equal(predictions(tree, points), model.predict(points))
    assert np.array_equal(tree.rows, model.tree_.n_node_samples)
    assert np.array_equal(tree.left, model.tree_.children_left)


@pytest.mark.parametrize(("clusters", "seed"), [(2, 0), (3, 1), (6, 2), (25, 3)])
def test_the_standard_rule_matches_a_refit_per_leaf_count(clusters, seed):
    clustering, candidates = slanted(clusters, seed), []
    for model, shape, hidden, predicted in refitted_trees(clustering, max(64, 3 * clustering.k), clustering.k):
        recall, chance = (
            recall_score(hidden, predicted, labels=np.unique(hidden), average="macro"),
            1 / len(set(hidden)),
        )
        score = shape * np.clip((recall - chance) / (0.95 - chance), 0, 1)
        candidates.append((score, recall, model, np.mean(hidden == predicted)))
    score, recall, model, accuracy = max(candidates, key=lambda candidate: round(candidate[0], 10))
    measured = metric("tree_explainability").measure(clustering)
    assert (measured.score, measured.value, measured.tree.accuracy) == pytest.approx((score, recall, accuracy))
    assert_same_tree(measured.tree, model, clustering.points)


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_thesis_rule_takes_the_first_tree_past_the_target(seed):
    clustering = slanted(3, seed)
    model, shape, accuracy = next(
        (model, shape, np.mean(hidden == predicted))
        for model, shape, hidden, predicted in refitted_trees(clustering, 999, 2)
        if np.mean(hidden == predicted) > 0.9
    )
    thesis = metric("tree_explainability", rule="thesis", random_state=seed, target_accuracy=0.9)
    measured = thesis.measure(clustering.reseeded(77))
    assert (measured.score, measured.value) == pytest.approx((shape, accuracy))
    assert_same_tree(measured.tree, model, clustering.points)


def test_a_missed_target_scores_zero_and_still_gives_a_tree():
    clustering = clustering_of(people()[0], np.arange(150) % 3)
    measured = metric("tree_explainability", rule="thesis").measure(clustering)
    assert measured.score == 0
    assert measured.value == measured.tree.accuracy < 0.95
    assert measured.tree.left[0] == 1


def test_one_cluster_scores_zero_with_a_tree_of_one_leaf():
    measured = metric("tree_explainability").measure(clustering_of(people()[0], np.zeros(150, dtype=int)))
    assert (measured.score, list(measured.tree.left), list(measured.tree.rows)) == (0, [-1], [120])


@pytest.mark.parametrize("noise", ["cluster", "singletons"])
def test_the_tree_names_clusters_as_users_see_them(noise):
    frame = pd.DataFrame({"x": np.r_[np.linspace(0, 1, 300), np.linspace(5, 6, 40), np.linspace(9, 10, 60)]})
    labels = np.repeat([-1, 7, 2], [300, 40, 60])
    clustering = clustering_of(frame, labels, replace(Space(), noise=noise))
    tree = metric("tree_explainability").measure(clustering).tree
    assert np.array_equal(predictions(tree, clustering.points), labels)


@pytest.mark.parametrize("seed", range(12))
def test_the_tree_is_the_one_fitted_to_the_training_rows_alone_also_among_ties(seed):
    rng = np.random.default_rng(seed)
    points = mixed_points(rng, rng.integers(20, 400), numbers=1 + seed % 4, categories=seed % 3)
    nearly_equal = rng.integers(-4, 5, size=points.shape) * 6e-8
    points = [points, points.round(), points.round() + nearly_equal, np.hstack([points, -points]).round(1)][seed % 4]
    classes = np.where(rng.random(len(points)) < 0.7, points[:, 0] > 0, rng.integers(2 + seed % 6, size=len(points)))
    train, test = np.split(rng.permutation(len(points)), [len(points) - 5])
    growth = grow(DecisionTreeClassifier(max_leaf_nodes=64, random_state=seed), points, classes, 100, train, test)
    ours = growth.pruned(len(growth.accuracy) - 1, np.arange(10))
    model = DecisionTreeClassifier(max_leaf_nodes=64, random_state=seed).fit(points[train], classes[train])
    assert_same_tree(ours, model, points.astype(np.float32))
    assert np.array_equal(ours.axis, np.maximum(model.tree_.feature, -1))
    assert np.array_equal(ours.threshold[ours.left > 0], model.tree_.threshold[ours.left > 0])
