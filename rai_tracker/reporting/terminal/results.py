"""What `evaluate`, `inspect` and `predict` print: the choices made, the answer, then the warnings."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rai_tracker.data.settings import Choice
from rai_tracker.errors import counted
from rai_tracker.evaluation.aspects import weighted_metrics
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.reporting import verdict
from rai_tracker.reporting.figures import score
from rai_tracker.reporting.progress import against_sentence, figure_text
from rai_tracker.reporting.terminal.preparation import people_phrase, preparation_lines
from rai_tracker.reporting.terminal.segments import finding_lines, opening_lines, segment_lines
from rai_tracker.reporting.terminal.table import ASPECT_HEADINGS, aligned, aspect_cells
from rai_tracker.store.runs import EvaluationRun, Run, Setup
from rai_tracker.wording import listed

if TYPE_CHECKING:
    from rai_tracker.prediction.assign import PredictionSummary
    from rai_tracker.prediction.model import Model


def evaluation_lines(run: EvaluationRun) -> Iterator[str]:
    evaluation = run.evaluation
    yield from opening_lines(run)
    rows = [["model", "RAI", *ASPECT_HEADINGS], [evaluation.title, score(evaluation.rai), *aspect_cells(evaluation)]]
    yield from ["", *aligned(rows), "", *aligned(_metric_rows(evaluation, run.setup)), ""]
    yield from [*segment_lines(evaluation, run.description), ""]
    weighted = weighted_metrics(run.setup.config["scoring"]["weights"])
    lacking = {name: reason for name, reason in evaluation.not_applicable.items() if name in weighted}
    for reason in dict.fromkeys(lacking.values()):
        yield f"Not applicable ({reason}): {', '.join(name for name, why in lacking.items() if why == reason)}"
    if evaluation.violations:
        yield f"Rejected: {'; '.join(violation.message for violation in evaluation.violations)}."
    if aspects := verdict.aspects_sentence(evaluation):
        yield f"{aspects} ({verdict.PRIVACY_CAVEAT})"
    yield from filter(None, [verdict.fairness_sentence(evaluation), against_sentence(run)])
    if evaluation.agreement is not None and evaluation.agreement < 1:
        yield f"The stored model, which places new rows, agrees with these labels at ARI {evaluation.agreement:.2f}."
    if drift := evaluation.drift:
        steady = " No drift." * all(finding.code != "drift" for finding in evaluation.findings)
        yield f"Since the fit, cluster shares have shifted by {drift['cluster_shift']:.1%}.{steady}"
        if evaluation.origin and evaluation.origin.rai is not None:
            yield f"On the same metrics, its RAI score at the fit was {score(evaluation.origin.rai)}."
    yield from finding_lines(evaluation.findings)
    if run.run_id:
        yield f"Logged as run {run.run_id[:8]} in the experiment {run.experiment}."


def inspection_lines(inspection: dict[str, Any]) -> Iterator[str]:
    columns = inspection["columns"]
    people = people_phrase(inspection["rows"], inspection["people"], inspection["unanswered_rows"])
    features = sum(column["role"] == "feature" for column in columns)
    yield (
        f"{inspection['source']}: {people} and {counted(len(columns), 'column')}; "
        f"{counted(features, 'feature')}, encoded as {inspection['encoded_columns']}; data_id {inspection['data_id']}"
    )
    rows = [[c["name"], c["kind"], c["role"], c["missing"], c["reason"] or ""] for c in columns]
    yield from ["", *aligned([["column", "kind", "role", "missing"], *rows]), ""]
    for name, sizes in inspection["groups"].items():
        yield f"Groups of {name}: {listed([f'{label} {size:,}' for label, size in sizes.items()], most=40)}"
    yield from preparation_lines([Choice(**choice) for choice in inspection["preparation"]])
    yield from (f"- {note}" for note in inspection["notes"])
    yield from (f"! {finding['message']}" for finding in inspection["findings"])


def prediction_lines(run: Run, model: "Model", summary: "PredictionSummary", output: Path) -> Iterator[str]:
    noise = f" + {summary.noise_rows} noise" if summary.noise_rows else ""
    yield f"Wrote {counted(summary.rows, 'row')} to {output}, placed by {run.name} ({model.algorithm})."
    yield f"Cluster sizes: {' '.join(map(str, summary.cluster_sizes))}{noise}"
    how = "is learned from the labels; on held-out rows it" if model.learned else "is the algorithm's own; it"
    yield f"The model's rule {how} agrees with the fit at ARI {model.agreement:.2f}."
    for what, counts in (("Missing values filled in", summary.missing), ("Unseen categories", summary.unseen)):
        if counts:
            yield f"{what}: {listed([f'{column} {count:,}' for column, count in counts.items()])}"
    if summary.balance:
        yield f"Balance: {', '.join(f'{name} {value:.2f}' for name, value in summary.balance.items())}"
    yield from summary.notes
    yield from (f"! {finding.message}" for finding in summary.findings)


def _metric_rows(evaluation: Evaluation, setup: Setup) -> list[list[str]]:
    rows = [["metric", "score", "value"]]
    for name, found in evaluation.scores.items():
        columns = evaluation.by_column.get(name, {})
        parts = [f"{column} {figure_text(name, part.score)}" for column, part in columns.items()]
        each = ", ".join(parts) if len(parts) > 1 else ""
        weighted = "" if name in setup.scoring["metrics"] else "unweighted"
        rows.append([name, f"{found:.3f}", f"{evaluation.values[name]:.4g}", weighted, each])
    return rows
