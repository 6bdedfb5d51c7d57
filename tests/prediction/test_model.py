import io
import json
import pickle
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score

from rai_tracker.data.settings import Roles, Space
from rai_tracker.errors import ConfigError, DataError, RunError
from rai_tracker.prediction.formats import FORMAT
from rai_tracker.prediction.model import Model
from rai_tracker.rules.rule import rule_kinds
from tests.prediction.databases import in_sqlite
from tests.prediction.people import ALGORITHMS, INCOME, dataset_of, fitted, load_algorithm, people

FAIR = ("fair_kmeans", "fairlets", "hst_fairlets", "signed", "ccbounds")


@pytest.mark.parametrize("name", ALGORITHMS)
def test_a_reloaded_model_gives_the_labels_under_their_own_numbers(trained, name):
    model, fit = trained(name)
    reloaded = Model.from_files(model.to_files())
    placed = reloaded.predict(people())
    stored = np.bincount(fit.labels + 1)[fit.labels + 1] >= 5
    if fit.rule:
        assert_array_equal(placed, fit.labels)
    else:  # Each number means the same people, and the agreement that it states is no flattery.
        assert all(np.bincount(fit.labels[placed == own] + 1).argmax() == own + 1 for own in set(placed))
        assert adjusted_rand_score(fit.labels, placed) >= reloaded.agreement - 0.1
    assert reloaded.learned == (fit.rule is None)
    assert not set(placed) & set(fit.labels[~stored])
    assert_array_equal(reloaded.predict(people(seed=1)), model.predict(people(seed=1)))
    assert reloaded.to_files() == model.to_files()
    assert reloaded.needs_sensitive == (("sex",) if name in FAIR else ())


@pytest.mark.parametrize("name", ["kmeans", "gaussian_mixture", "agglomerative", "fair_kmeans"])
def test_a_row_is_placed_alike_alone_and_with_its_columns_in_any_order(trained, name):
    model, new = trained(name)[0], people(30, seed=1)
    shuffled = new[new.columns[::-1]].assign(extra="text")
    assert [model.predict(shuffled[row : row + 1])[0] for row in range(30)] == model.predict(new).tolist()


def test_a_missing_number_is_placed_as_the_median(trained):
    model, new = trained("kmeans")[0], people(30, seed=1)
    assert_array_equal(model.predict(new.assign(age=None)), model.predict(new.assign(age=people().age.median())))


def test_no_rows_give_no_clusters(trained):
    assert trained("kmeans")[0].predict(people()[:0]).shape == (0,)


def test_all_missing_features_are_named(trained):
    with pytest.raises(DataError, match="'age', 'plan'"):
        trained("kmeans")[0].predict(people().drop(columns=["age", "plan"]))


@pytest.mark.parametrize("name", FAIR)
def test_a_fair_model_asks_for_the_groups_unless_told_to_ignore_them(trained, name):
    model, fit = trained(name)
    unknown = people().drop(columns="sex")
    with pytest.raises(DataError, match=r"'sex'.*--ignore-groups"):
        model.predict(unknown)
    blind = model.predict(unknown, ignore_groups=True)
    assert_array_equal(blind, model.predict(people().assign(sex="F"), ignore_groups=True))
    assert np.mean(blind == fit.labels) > (0.45 if name == "fairlets" else 0.7)  # Its pairs are drawn at random.


def test_groups_cannot_be_ignored_where_they_are_features():
    model, _ = fitted("kmeans", dataset_of(people(), space=Space(cluster_on_sensitive=True)))
    with pytest.raises(ConfigError, match="'sex'"):
        model.predict(people(), ignore_groups=True)


def test_a_column_that_was_too_fine_to_audit_is_not_needed():
    frame = people().assign(town=[f"town {row % 20}" for row in range(240)])
    model, fit = fitted("fair_kmeans", dataset_of(frame, Roles(sensitive=("town", "sex"))))
    assert model.needs_sensitive == ("sex",)
    assert np.mean(model.predict(people()) == fit.labels) > 0.97


def test_an_array_is_placed_as_it_was_fitted():
    rows = people()[["age", INCOME]].to_numpy()
    model, fit = fitted("kmeans", dataset_of(rows, Roles()))
    assert_array_equal(model.predict(rows), fit.labels)


@pytest.mark.parametrize("name", ["kmeans", "kmedoids", "dbscan", "gaussian_mixture", "birch"])
def test_the_files_hold_no_id_and_no_row(trained, name):
    files, frame = trained(name)[0].to_files(), people()
    text = files["model.json"].decode()
    assert not [person for person in frame.person if person in text]
    assert not [income for income in frame[INCOME] if f" {income}," in text or f" {income}\n" in text]
    coordinates = dataset_of(frame).points[:, 1]
    with np.load(io.BytesIO(files["arrays.npz"])) as arrays:
        assert not any(
            np.isin(array, coordinates.astype(array.dtype)).any() for array in arrays.values() if array.ndim > 1
        )


def test_a_newer_format_is_refused(trained):
    files = trained("kmeans")[0].to_files()
    newer = json.dumps({"format": FORMAT + 1}).encode()
    with pytest.raises(RunError, match=f"format {FORMAT + 1}.*Upgrade"):
        Model.from_files({**files, "model.json": newer})


@pytest.mark.parametrize("name", ["model.json", "arrays.npz"])
@pytest.mark.parametrize(
    "damage", [lambda old: old[: len(old) // 2], lambda old: b"", lambda old: pickle.dumps(pd.Series([1]))]
)
def test_damaged_files_are_refused(trained, name, damage):
    files = trained("kmeans")[0].to_files()
    with pytest.raises(RunError, match="damaged"):
        Model.from_files({**files, name: damage(files[name])})


def test_the_manuals_own_kind_of_rule_places_explains_and_exports(monkeypatch):
    manual = Path(__file__).parents[2].joinpath("docs", "architecture.md").read_text("utf-8")
    exec(re.search(r"## Add a kind of rule.*?```python\n(.*?)```", manual, re.DOTALL)[1], defined := dict(globals()))
    monkeypatch.setitem(rule_kinds(), "nearest", defined["Nearest"])
    model, fit = fitted(replace(load_algorithm("kmeans"), rule="nearest"), dataset_of(people()))
    model = Model.from_files(model.to_files())
    assert model.rule.kind == "nearest"
    assert in_sqlite(people(), model.to_sql("sqlite")).cluster.tolist() == fit.labels.tolist()
    built_in = fitted("kmeans", dataset_of(people()))[0].explain(people())
    assert np.mean(model.explain(people()).why.str[:12] == built_in.why.str[:12]) > 0.9
