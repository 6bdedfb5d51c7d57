"""What the commands that work on a table print: the choices made, the answer, then the warnings."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rai_tracker.errors import counted
from rai_tracker.evaluation.description import cluster_title
from rai_tracker.evaluation.findings.wording import listed
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.reporting import verdict
from rai_tracker.reporting.figures import score
from rai_tracker.reporting.standings import objective_label, objective_values
from rai_tracker.reporting.terminal.table import ASPECT_HEADINGS, aligned, aspect_cells, sizes_cell
from rai_tracker.store.runs import Outcome, Run, Setup

if TYPE_CHECKING:
    from rai_tracker.prediction.assign import PredictionSummary
    from rai_tracker.prediction.model import Model

_MOST_RULES = 8
_MOST_FRONT = 10


def sweep_lines(sweep: Run) -> Iterator[str]:
    outcome = sweep.outcome
    assert outcome is not None and sweep.setup is not None
    yield _table_sentence(sweep.setup)
    yield verdict.trials_sentence(outcome)
    if outcome.best is not None:
        yield from ["", *aligned(_standings(outcome, outcome.best)), ""]
        values = objective_values(outcome)
        by_count = (f"k={k} {score(values.get(best.number))}" for k, best in outcome.best_by_clusters.items())
        yield f"Best by cluster count: {', '.join(by_count)}"
        opening = "Best so far" if outcome.stopped == "interrupted" else "Winner"
        yield f"{opening}: {outcome.best.title} ({_params(outcome.best)})."
        yield from _cautions(sweep, outcome.best)
    yield from (f"! {finding.message}" for finding in outcome.findings)
    alternatives = verdict.fair_alternative_sentence(outcome), verdict.blind_alternative_sentence(outcome)
    yield from (f"  {sentence}" for sentence in alternatives if sentence)
    yield from _rules(sweep)


def evaluation_lines(run: Run) -> Iterator[str]:
    evaluation = run.evaluation
    assert evaluation is not None and run.setup is not None
    yield _table_sentence(run.setup)
    rows = [["model", "RAI", *ASPECT_HEADINGS, "sizes"]]
    rows += [[evaluation.title, score(evaluation.rai), *aspect_cells(evaluation), sizes_cell(evaluation)]]
    yield from ["", *aligned(rows), "", *aligned(_metric_rows(evaluation, run.setup)), ""]
    for reason in dict.fromkeys(evaluation.not_applicable.values()):
        names = [name for name, why in evaluation.not_applicable.items() if why == reason]
        yield f"Not applicable ({reason}): {', '.join(names)}"
    if evaluation.violations:
        yield f"Rejected: {'; '.join(violation.message for violation in evaluation.violations)}."
    yield from _cautions(run, evaluation)
    if drift := evaluation.drift:
        steady = " No drift." * all(finding.code != "drift" for finding in evaluation.findings)
        yield f"Since the fit, cluster shares have shifted by {drift['cluster_shift']:.1%}.{steady}"
        if evaluation.origin and evaluation.origin.rai is not None:
            yield f"On the same metrics, its RAI score at the fit was {score(evaluation.origin.rai)}."
    yield from (f"! {finding.message}" for finding in evaluation.findings)
    yield from _rules(run)
    if run.run_id:
        yield f"Logged as run {run.run_id[:8]} in the experiment {run.experiment}."


def inspection_lines(inspection: dict[str, Any]) -> Iterator[str]:
    columns = inspection["columns"]
    features = sum(column["role"] == "feature" for column in columns)
    yield (
        f"{inspection['source']}: {inspection['rows']:,} rows and {counted(len(columns), 'column')}; "
        f"{counted(features, 'feature')}, encoded as {inspection['encoded_columns']}; data_id {inspection['data_id']}"
    )
    rows = [[c["name"], c["kind"], c["role"], c["missing"], c["reason"] or ""] for c in columns]
    yield from ["", *aligned([["column", "kind", "role", "missing"], *rows]), ""]
    for name, sizes in inspection["groups"].items():
        yield f"Groups of {name}: {listed([f'{label} {size:,}' for label, size in sizes.items()], most=40)}"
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


def _table_sentence(setup: Setup) -> str:
    features = [column.name for column in setup.columns if column.role == "feature"]
    audits = f"auditing {', '.join(setup.sensitive)}" if setup.sensitive else "auditing no column"
    return f"{setup.source}: {setup.rows:,} rows; clustering on {listed(features, most=6)}; {audits}"


def _standings(outcome: Outcome, best: Evaluation) -> list[list[str]]:
    """The finalists, then the rest of a Pareto front, then the fair alternative."""
    leaders = outcome.finalists or [best]
    marked = [("=" if place and t.tied_with_best else str(place + 1), t) for place, t in enumerate(leaders)]
    front = [t for t in outcome.trials if t.number in set(outcome.pareto_front) - {t.number for t in leaders}]
    marked += [("front", t) for t in sorted(front, key=lambda t: -(t.rai or 0))[:_MOST_FRONT]]
    marked += [("fair", outcome.fair_alternative)] if outcome.fair_alternative else []
    by_rai, values = outcome.objective in ("rai", "pareto"), objective_values(outcome)
    # The trial's own figure is the one that MLflow and the sentences give; the second measuring decides the order.
    totals = {"RAI" if by_rai else objective_label(outcome): [score(values.get(t.number), 3) for _, t in marked]}
    if outcome.finalists:
        totals["remeasured"] = [_interval_cell(trial) for _, trial in marked]
    if not by_rai:
        totals["RAI"] = [score(trial.rai) for _, trial in marked]
    rows = [
        [mark, str(trial.number), trial.title, *figures, *aspect_cells(trial), sizes_cell(trial)]
        for (mark, trial), *figures in zip(marked, *totals.values(), strict=True)
    ]
    return [["", "trial", "model", *totals, *ASPECT_HEADINGS, "sizes"], *rows]


def _interval_cell(trial: Evaluation) -> str:
    again = trial.confirmed
    return f"{again.mean:.3f} ±{again.high - again.mean:.3f}" if again else ""


def _metric_rows(evaluation: Evaluation, setup: Setup) -> list[list[str]]:
    rows = [["metric", "score", "value"]]
    for name, found in evaluation.scores.items():
        columns = evaluation.by_column.get(name, {})
        each = ", ".join(f"{column} {part.score:.2f}" for column, part in columns.items()) if len(columns) > 1 else ""
        weighted = "" if name in setup.scoring["metrics"] else "unweighted"
        rows.append([name, f"{found:.3f}", f"{evaluation.values[name]:.4g}", weighted, each])
    return rows


def _params(evaluation: Evaluation) -> str:
    params = (f"{name}={value}" for name, value in evaluation.params.items())
    return ", ".join([f"trial {evaluation.number}", *params])


def _cautions(run: Run, evaluation: Evaluation) -> Iterator[str]:
    if aspects := verdict.aspects_sentence(evaluation):
        yield f"{aspects} ({verdict.PRIVACY_CAVEAT})"
    if unproven := verdict.unproven_disparity_sentence(run):
        yield unproven
    if use := verdict.sensitive_use_sentence(evaluation):
        yield use
    if evaluation.agreement is not None and evaluation.agreement < 1:
        yield f"The stored model, which places new rows, agrees with these labels at ARI {evaluation.agreement:.2f}."


def _rules(run: Run) -> Iterator[str]:
    rules = list(verdict.main_rules(run).items())
    if rules and run.description is not None and (accuracy := run.description.tree_accuracy) is not None:
        yield f"Each cluster's main rule (the whole tree is right for {accuracy:.0%} of held-out rows):"
        yield from (f"  {cluster_title(cluster)}: {text}" for cluster, text in rules[:_MOST_RULES])
        if len(rules) > _MOST_RULES:
            yield "  The run's rules.txt has the rest."
