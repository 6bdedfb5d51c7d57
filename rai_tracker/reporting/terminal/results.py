"""What `evaluate`, `inspect` and `predict` print: the choices made, the answer, then the warnings."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rai_tracker.data.settings import Choice
from rai_tracker.errors import counted
from rai_tracker.evaluation.aspects import weighted_metrics
from rai_tracker.evaluation.record import ASPECTS
from rai_tracker.reporting import verdict
from rai_tracker.reporting.figures import score, score_text
from rai_tracker.reporting.preparation import people_phrase, preparation_lines, table_lines
from rai_tracker.reporting.progress import progress_sentence
from rai_tracker.reporting.reasons import reference_sentence
from rai_tracker.reporting.terminal.segments import finding_lines, segment_lines
from rai_tracker.reporting.terminal.table import aligned, wrapped
from rai_tracker.store.runs import EvaluationRun, Run
from rai_tracker.wording import listed, rounded_down

if TYPE_CHECKING:
    from rai_tracker.prediction.assign import PredictionSummary
    from rai_tracker.prediction.model import Model


def evaluation_lines(run: EvaluationRun) -> Iterator[str]:
    """The metrics that decide nothing are left to --json and MLflow."""
    evaluation, weighted = run.evaluation, weighted_metrics(run.setup.config["scoring"]["weights"])
    yield from [*wrapped(*table_lines(run.setup), reference_sentence(run)), ""]
    faults = "; ".join(violation.message for violation in evaluation.violations)
    yield from wrapped(verdict.headline(run), faults and f"It breaks the limits: {faults}.")
    yield from wrapped(verdict.fairness_sentence(evaluation), progress_sentence(run.progress))
    if (drift := evaluation.drift) and evaluation.checks["drift"].status == "absent":
        yield from wrapped(f"No drift: since the fit, cluster shares have shifted by {drift['cluster_shift']:.1%}.")
    yield from ["", *segment_lines(evaluation, run.description), ""]
    aspects = [f"{name} {score(evaluation.aspects[name])}" for name in ASPECTS if name in evaluation.aspects]
    deciding = {*weighted, *run.setup.config["limits"]["at_least"]}
    scores = [f"{name} {score_text(name, found)}" for name, found in evaluation.scores.items() if name in deciding]
    yield from wrapped(f"Aspects: {', '.join(aspects)}. {verdict.PRIVACY_CAVEAT}", f"Scores: {', '.join(scores)}.")
    lacking = {name: reason for name, reason in evaluation.not_applicable.items() if name in weighted}
    for reason in dict.fromkeys(lacking.values()):
        yield from wrapped(f"Not applicable ({reason}): {', '.join(n for n, why in lacking.items() if why == reason)}")
    yield from wrapped(*finding_lines(evaluation.findings))
    if run.run_id:
        yield f"Logged as run {run.run_id[:8]} in the experiment {run.experiment}."


def inspection_lines(inspection: dict[str, Any]) -> Iterator[str]:
    columns = inspection["columns"]
    choices = [Choice(**choice) for choice in inspection["preparation"]]
    people = people_phrase(inspection["rows"], inspection["people"], inspection["unanswered_rows"], choices)
    features = sum(column["role"] == "feature" for column in columns)
    yield (
        f"{inspection['source']}: {people} and {counted(len(columns), 'column')}; "
        f"{counted(features, 'feature')}, encoded as {inspection['encoded_columns']}; data_id {inspection['data_id']}"
    )
    rows = [[c["name"], c["kind"], c["role"], c["missing"], c["reason"] or ""] for c in columns]
    yield from ["", *aligned([["column", "kind", "role", "missing"], *rows]), ""]
    for name, sizes in inspection["groups"].items():
        yield f"Groups of {name}: {listed([f'{label} {size:,}' for label, size in sizes.items()], most=40)}"
    yield from preparation_lines(choices)
    yield from (f"- {note}" for note in inspection["notes"])
    yield from (f"! {finding['message']}" for finding in inspection["findings"])


def prediction_lines(run: Run, model: "Model", summary: "PredictionSummary", output: Path) -> Iterator[str]:
    noise = f" + {summary.noise_rows} noise" if summary.noise_rows else ""
    yield f"Wrote {counted(summary.rows, 'row')} to {output}, placed by {run.name} ({model.algorithm})."
    yield f"Rows of this file in each cluster: {' '.join(map(str, summary.cluster_sizes))}{noise}"
    how = "is learned from the labels; on held-out rows it" if model.learned else "is the algorithm's own; it"
    yield f"The model's rule {how} agrees with the fit at ARI {model.agreement:.2f}."
    for what, counts in (("Missing values", summary.missing), ("Unseen categories", summary.unseen)):
        if counts:
            yield f"{what}: {listed([f'{column} {count:,}' for column, count in counts.items()])}"
    if impacts := [f"{rounded_down(value)} by {name}" for name, value in summary.disparate_impact.items()]:
        yield f"Disparate impact on these rows: {', '.join(impacts)}"
    yield from summary.notes
    yield from (f"! {finding.message}" for finding in summary.findings)
