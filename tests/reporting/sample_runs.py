"""Records to draw from. Descriptions and findings come from generated tables; the scores are random numbers."""

from datetime import UTC, datetime
from functools import cache

import numpy as np
import pandas as pd

from rai_tracker.algorithms.clustering import Clustering, numbered_by_size
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Roles
from rai_tracker.description.describe import describe
from rai_tracker.evaluation.aspects import aggregate
from rai_tracker.evaluation.importances import importances
from rai_tracker.evaluation.record import Evaluation, Interval, Natural, Origin, Segment, StoredSummary, Violation
from rai_tracker.evaluation.verdict import ColumnVerdict, NewPeople, Verdict
from rai_tracker.metrics.tree import TreeExplainability
from rai_tracker.store.runs import ColumnSummary, EvaluationRun, Outcome, Setup, Sweep, Trial
from tests.evaluation.partitions import findings_of, table_findings

SCRIPT = "<script>document.title='ran'</script>"
IMAGE = "<img src=x onerror=document.title='ran'>"
FORMULA = "=1+1"
QUESTION = (
    "Thinking about the last twelve months and all the services that your household used, how satisfied were you "
    "overall with the speed of our replies? (Question 14b)"
)
ARABIC = ("الرصيد الحالي", "الدخل_2024", "المنطقة", "الجنس", "أنثى", "ذكر")
PLAIN = ("age", "income", "region", "sex", "F", "M")
AWKWARD = (QUESTION, "आय प्रति माह \x07 & co", FORMULA, SCRIPT, IMAGE, "@" + QUESTION)
WEIGHTS = {
    "group_fairness": {"representation_disparity": 1},
    "fairness": {"group_fairness": 1, "inertia": 1},
    "privacy": {"differential_privacy_loss": 2, "sensitivity_analysis": 1},
    "security": {"silhouette": 1, "my_metric": 1},
    "explainability": {"silhouette": 1, "tree_explainability": 4},
    "rai": {"fairness": 1, "privacy": 1, "security": 1, "explainability": 1},
}
METRICS = [
    "inertia", "representation_disparity", "differential_privacy_loss", "silhouette", "tree_explainability",
    "disparate_impact", "my_metric",
]  # fmt: skip


def evaluation(number=0, k=3, **changes):
    scores = dict(zip(METRICS, np.random.default_rng(number).uniform(0.2, 1, len(METRICS)).tolist(), strict=True))
    fields = {
        "number": number,
        "algorithm": ("kmeans", "gaussian_mixture", "fair_kmeans")[number % 3],
        "uses_sensitive": number % 3 == 2,
        "fitted_with_sensitive": number % 3 == 2,
        "params": {"n_clusters": k, "tol": 0.000123456},
        "status": "ok",
        "scores": scores,
        "values": scores,
        "not_applicable": {"sensitivity_analysis": "needs refits"},
        "cluster_sizes": [100] * k,
        "data_id": "d",
        "scoring_id": "s",
    }
    fields |= aggregate(scores, WEIGHTS)._asdict() | changes
    if (impact := fields["scores"].get("disparate_impact")) is not None:
        fields.setdefault("verdict", verdict(impact))
    return Evaluation(**fields)


def verdict(impact, column="sex"):
    expected = NewPeople(disparate_impact=impact, low=impact - 0.05, high=min(impact + 0.05, 1))
    answer = "yes" if impact >= 0.8 - 1e-9 else "no"
    return Verdict(columns={column: ColumnVerdict(answer=answer, impact=impact, new_people=expected)})


def rejected(number=0):
    violation = Violation(limit="limits.min_cluster_rows", reason="tiny cluster", message="A cluster has 1 row.")
    return evaluation(number, status="rejected", violations=[violation])


def failed(number=0):
    return Evaluation(number=number, algorithm="mine", status="failed", error=SCRIPT, data_id="d", scoring_id="s")


def run_of(kind="evaluation", **fields):
    basics = {"key": "k", "name": "spring", "experiment": "people", "time": datetime(2026, 3, 1, tzinfo=UTC)}
    basics["setup"] = fields.get("setup") or sweep().setup
    basics |= {"trial": {"sweep_key": "s"}, "sweep": {"outcome": Outcome(objective="rai")}}.get(kind, {})
    return {"sweep": Sweep, "trial": Trial, "evaluation": EvaluationRun}[kind](**basics | fields)


@cache
def sweep(k=2, names=PLAIN):
    first, second, category, sensitive, *groups = names
    rng, rows = np.random.default_rng(0), 150 * k
    labels = numbered_by_size(rng.integers(k, size=rows))
    frame = pd.DataFrame(
        {
            first: (20 + 10 * (labels % 5) + rng.integers(11, size=rows)) - 150 * (names == ARABIC),
            second: (10_000 * (2 + labels // 5) + rng.normal(0, 2500, rows)).round(2),
            category: rng.choice(["north", "south", groups[1]], rows),
            sensitive: np.where(rng.random(rows) < np.where(labels == 1, 0.15, 0.55), *groups),
            "left": rng.choice(["yes", "no"], rows),
        }
    )
    frame.loc[:1, sensitive] = "X"
    prepared = prepare(frame, Roles(sensitive=(sensitive,), outcome=("left",)))
    clustering = Clustering(dataset=prepared.dataset, labels=labels)
    findings = findings_of(clustering)
    trials = [(rejected if n % 7 == 6 else evaluation)(n) for n in range(30)] + [failed(30)]
    trials = [t.model_copy(update={"cluster_sizes": [50] * (2 + t.number % max(k - 1, 4))}) for t in trials]
    for trial in trials[:-1]:
        trial.params = trial.params | {first: round(trial.rai, 2)}  # So that one setting matters.
    ranked = sorted((trial for trial in trials if trial.status == "ok"), key=lambda trial: -trial.rai)
    for place, trial in enumerate(ranked[:5]):
        trial.confirmed = Interval(mean=trial.rai, low=trial.rai - 0.01, high=trial.rai + 0.01)
        trial.tied_with_best = place < 2
    best = ranked[0]
    best.cluster_sizes, best.findings, best.verdict = clustering.sizes.tolist(), findings, verdict(0.27, sensitive)
    best = Evaluation(
        **best.model_dump() | {"by_column": {"disparate_impact": {sensitive: {"value": 0.27, "score": 0.27}}}}
    )
    outcome = Outcome(
        objective="rai",
        best=best,
        finalists=[best, *ranked[1:5]],
        best_by_clusters={str(len(trial.cluster_sizes)): trial for trial in reversed(ranked)},
        fair_alternative=next(trial for trial in ranked[1:] if trial.scores["disparate_impact"] >= 0.8),
        structure=1.4,
        findings=findings + table_findings(prepared.dataset),
        trials=trials,
        objective_values=[trial.rai for trial in trials],
        importances=importances(trials, [trial.rai for trial in trials]),
    )
    columns = [ColumnSummary(name=name, kind="number", role="feature", missing=0) for name in frame]
    setup = Setup(
        source="people.csv",
        rows=rows,
        columns=[
            *columns,
            ColumnSummary(name="remarks", kind="text", role="dropped", missing="<5", reason="free text"),
        ],
        sensitive=[sensitive],
        notes=list(prepared.notes),
        data_id="d",
        scoring_id="s",
        scoring={"weights": WEIGHTS},
        config={"findings": {}, "metric": {}},
        command="rai-tracker sweep people.csv --preset config.yaml",
        versions={"rai_tracker": "1.0.0"},
    )
    description = describe(clustering, TreeExplainability().measure(clustering).tree)
    return run_of("sweep", evaluation=best, description=description, setup=setup, outcome=outcome)


def examined(k=2, names=PLAIN):
    """A winner with all that a record of release 1.0 lacks."""
    run = sweep(k, names).model_copy(deep=True)
    run.natural = Natural(clusters=1, sizes=[run.setup.rows])
    run.screened, run.evaluation.scores["cluster_stability"] = True, 0.8
    run.evaluation.stored = StoredSummary(holds="centres", columns=[names[0]], is_coarse=True)
    run.evaluation.segments = [
        Segment(
            cluster=cluster,
            description=f"{names[0]} low (-120 against -90), {names[1]} high (13,100 against 4,400)",
            rows=rows,
            stability=0.8,
            set_apart=False,
            rule=f"{names[0]} <= -120",
            rule_covers=0.9,
            rule_is_right=0.95,
        )
        for cluster, rows in enumerate(run.evaluation.cluster_sizes)
    ]
    run.evaluation.name_segments({1: names[4]})
    return run


def fair_alternative(whole):
    """The trial's record, to be shown with its sweep."""
    impact = {
        column: result.model_copy(update={"score": 0.9})
        for column, result in whole.evaluation.by_column["disparate_impact"].items()
    }
    changes = {
        "number": whole.outcome.fair_alternative.number,
        "findings": [],
        "verdict": verdict(0.9, whole.setup.sensitive[0]),
        "by_column": {"disparate_impact": impact},
        "rai": whole.evaluation.rai - 0.05,
        "uses_sensitive": True,
    }
    return run_of("trial", evaluation=whole.evaluation.model_copy(update=changes), description=whole.description)


def frozen(whole, findings=()):
    origin = Origin(
        name="winter",
        time=datetime(2025, 12, 3, tzinfo=UTC),
        source="old.csv",
        rows=900,
        columns=[],
        data_id="o",
        rai=0.7,
    )
    drift = {
        "clusters": [{"cluster": 0, "share_at_fit": 0.12, "share_now": 0.34}],
        "cluster_shift": 0.22,
        "features": [{"column": whole.setup.columns[0].name, "psi": 0.31}],
    }
    model = whole.evaluation.model_copy(
        update={"number": None, "origin": origin, "drift": drift, "findings": list(findings)}
    )
    return run_of(evaluation=model, description=whole.description, setup=whole.setup)
