"""No value that under five rows hold is in any byte of MLflow, and the logged model still places rows as ours does."""

import lzma
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest

import rai_tracker
from rai_tracker.data.settings import Roles, Space
from rai_tracker.prediction.formats import FILE_NAMES
from tests.end_to_end.privacy.markers import FEATURES, ROLES, held_by_mlflow, leaks, planted
from tests.prediction.people import dataset_of, fitted
from tests.running import mlflow_client, rai

HERE = Path(__file__).parent
ANY_SIZES = ["limits.min_cluster_rows=1", "limits.min_cluster_share=0", "limits.max_cluster_share=1"]


def placed_here_and_by_the_registry(reference, table):
    rai("register", reference, "segments", "--alias", "champion")
    rai("predict", reference, "planted.csv", "--output", "placed.csv")
    logged = mlflow.pyfunc.load_model(mlflow_client().get_model_version_by_alias("segments", "champion").source)
    return pd.read_csv("placed.csv")["cluster"].to_numpy(), logged.predict(table)


def test_no_command_publishes_a_marker(project):
    plant = planted(seed=1)
    plant.table.to_csv("planted.csv", index=False)
    table = ["planted.csv", *ROLES, *ANY_SIZES]
    search = ["--algorithm", "kmeans,fair_kmeans", "--clusters", "2-4", "--trials", 6, "--finalists", 0, "--workers", 1]
    sweep = rai("sweep", *table, *search, "--config-dir", HERE / "plugin", "--name", "swept", "--json").json
    assert any("cannot judge" in (trial["error"] or "") for trial in sweep["trials"])
    assert any("undefined: of" in trial["not_applicable"].get("gossip", "") for trial in sweep["trials"])
    halves = ["--algorithm", "kmeans", "--clusters", 2, "evaluate.repeats=0"]
    scored = rai("evaluate", *table, *halves, "--name", "scored", "--json").json
    # The store keeps the rare values for scoring, so no score moves.
    frozen = rai("evaluate", "planted.csv", "--model", "scored", "evaluate.repeats=0", "--json").json
    assert frozen["values"]["inertia"] == pytest.approx(scored["values"]["inertia"], rel=1e-9)
    rai("report", "swept", "--output", "report.html")
    for reference in ("swept", "scored"):
        assert np.array_equal(*placed_here_and_by_the_registry(reference, plant.table))

    published = held_by_mlflow() | {"report.html": Path("report.html").read_bytes()}
    assert not leaks(plant, published)
    assert any(b'"north"' in content for name, content in published.items() if name.endswith("model.json"))


def test_what_the_release_recorded_is_published_without_its_markers(project):
    """The archive is release 1.0's sweep and evaluation of `planted(seed=0)`."""
    plant, records = planted(seed=0), lzma.decompress((HERE / "records-1.db.xz").read_bytes())
    plant.table.to_csv("planted.csv", index=False)
    Path("rai-runs/records.db").write_bytes(records)
    assert {marker for _, marker in leaks(plant, {"records.db": records})} >= {*plant.words[:-1], "claims", "income"}
    rai("sync")
    for reference in ("swept", "scored"):
        here, logged = placed_here_and_by_the_registry(reference, plant.table)
        assert np.array_equal(np.delete(here, plant.marked_rows), np.delete(logged, plant.marked_rows))
    rai("evaluate", "planted.csv", "--model", "scored", "evaluate.repeats=0")
    rai("name", "scored", 0, "most")
    assert not leaks(plant, held_by_mlflow())
    # The release registered this very folder, so its answers keep their form.
    folder = mlflow_client().get_run(rai_tracker.load("scored").run_id).info.artifact_uri + "/model"
    assert np.array_equal(mlflow.pyfunc.load_model(folder).predict(plant.table), logged)


@pytest.mark.parametrize(
    ("seed", "algorithm", "encoding", "transform"),
    [
        (2, "kmeans", "standard", "none"),
        (3, "kmeans", "thesis", "none"),
        (4, "gaussian_mixture", "robust", "rank"),
        (5, "rules", "standard", "log"),
        (6, "fair_centres", "standard", "clip"),
        (7, "kmedoids", "standard", "rank"),
    ],
)
def test_no_model_holds_a_marker(seed, algorithm, encoding, transform):
    plant = planted(seed)
    transforms = dict.fromkeys(["claims", "savings", "pension", "income"], transform)
    roles = Roles(sensitive=("sex", "faith", "sex*faith"), features=(FEATURES,), transform=transforms)
    model, _ = fitted(algorithm, dataset_of(plant.table, roles, space=Space(encoding=encoding)))
    assert not leaks(plant, {name: model.to_files()[name] for name in FILE_NAMES})


def test_a_covariance_does_not_give_back_the_row_of_a_categorys_only_holder():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=400) + np.repeat([0, 30], 200), "pay": rng.normal(size=400)})
    table["town"] = ["Alone", "west", *["east"] * 198, *["west"] * 200]
    table.loc[:1, "pay"] = 1.62, -1.37
    dataset = dataset_of(table, Roles())
    model, fit = fitted("gaussian_mixture", dataset, n_components=2, covariance_type="full", n_init=5)
    tied, _ = fitted("gaussian_mixture", dataset, n_components=2, covariance_type="tied", n_init=5)
    assert tied.rule.kind == "linear" and not tied.rule.weights[:, 2].any()

    def pay_of(holder, means, whitening):
        """By the slope of pay on the category's axis, among the others of the holder's component."""
        component = np.abs(means[:, 0] - dataset.points[holder, 0]).argmin()
        covariance, axis = np.linalg.inv(whitening[component] @ whitening[component].T), 2 + 2 * holder
        slope = covariance[1, axis] / covariance[axis, axis]
        return means[component, 1] + slope * (dataset.points[holder, axis] - means[component, axis])

    fitted_rule = type(model.rule).of_estimator(fit.estimator, dataset.typed)
    for holder in (0, 1):
        assert pay_of(holder, fitted_rule.means, fitted_rule.whitening) == pytest.approx(
            dataset.points[holder, 1], abs=0.01
        )
        assert pay_of(holder, model.rule.means, model.rule.whitening) != pytest.approx(
            dataset.points[holder, 1], abs=0.02
        )
    others, thinned = (
        dataset.typed.take(slice(2, 100)),
        fitted_rule.without_thin_categories(dataset.encoder.encodings, model.encoder.encodings, [200, 200]),
    )
    before, after = (rule.affinities(others).max(axis=1) for rule in (fitted_rule, thinned))
    assert after == pytest.approx(before, abs=1e-6)
