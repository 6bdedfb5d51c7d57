"""Results as DataFrames, and as the flat rows that spreadsheets get too."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from rai_tracker.comparison.history import Step
from rai_tracker.comparison.references import scored
from rai_tracker.evaluation.record import Evaluation, Segment
from rai_tracker.reporting.progress import changes_text
from rai_tracker.store.progress import Progress


def evaluation_frame(evaluation: Evaluation) -> pd.DataFrame:
    """One row per metric: its raw `value`, its `score`, or why it is `not_applicable`."""
    metrics = pd.Index(list(evaluation.scores | evaluation.values | evaluation.not_applicable), name="metric")
    return pd.DataFrame(
        {
            "value": pd.Series(evaluation.values, index=metrics, dtype=float),
            "score": pd.Series(evaluation.scores, index=metrics, dtype=float),
            "not_applicable": pd.Series(evaluation.not_applicable, index=metrics, dtype="str"),
        }
    )


def trials_frame(evaluations: Sequence[Evaluation]) -> pd.DataFrame:
    """One row per trial, in the order given. A rejected trial keeps its `rai`, so filter on `status` to rank."""
    rows = [trial_row(evaluation) for evaluation in evaluations]
    blank = trial_row(Evaluation(algorithm="", status="ok", data_id="", scoring_id=""))
    frame = pd.DataFrame(rows, columns=column_order([*rows, blank]))
    return frame.astype({"number": "Int64", "clusters": "Int64", "rai": float, "min_aspect": float})


def history_frame(steps: Sequence[Step]) -> pd.DataFrame:
    """One row per sweep or evaluation, by name."""
    about = [
        {"time": step.run.time, "git_commit": step.run.git_commit, "change": step.change}
        | progress_row(step.run.progress)
        for step in steps
    ]
    frame = pd.concat([pd.DataFrame(about), trials_frame([scored(step.run) for step in steps])], axis=1)
    return frame.set_axis(pd.Index([step.run.name for step in steps], name="name"))


def progress_row(progress: Progress | None) -> dict[str, Any]:
    against = progress and progress.against
    return {
        "changes": changes_text(progress) if progress and progress.since else None,
        "against": progress and progress.since,
        **{f"against/{part}": getattr(against, part, None) for part in ("change", "verdict", "kept_share")},
    }


def trial_row(evaluation: Evaluation) -> dict[str, Any]:
    """Names follow MLflow's, except that an aspect needs no prefix."""
    again = evaluation.confirmed
    return {
        "number": evaluation.number,
        "algorithm": evaluation.algorithm,
        "clusters": None if evaluation.status == "failed" else len(evaluation.sizes),
        "status": evaluation.status,
        "rai": evaluation.rai,
        "min_aspect": evaluation.min_aspect,
        **evaluation.aspects,
        **{f"confirmed/{part}": getattr(again, part, None) for part in ("mean", "low", "high")},
        "tied_with_best": evaluation.tied_with_best,
        "cluster_sizes": evaluation.cluster_sizes,
        "noise_rows": evaluation.noise_rows,
        "uses_sensitive": evaluation.uses_sensitive,
        "passed_over": evaluation.passed_over,
        "findings": ", ".join(dict.fromkeys(finding.code for finding in evaluation.findings)),
        "problem": evaluation.error or ", ".join(violation.reason for violation in evaluation.violations),
        "run_id": evaluation.run_id,
        **{f"param/{name}": value for name, value in evaluation.params.items()},
        **{f"score/{name}": value for name, value in evaluation.scores.items()},
    }


def column_order(rows: list[dict[str, Any]]) -> list[str]:
    """Every row's keys: those of the fullest row in its order, with parameters and then scores at the end."""
    names = dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row)
    return sorted(names, key=lambda name: (name.startswith("score/"), name.startswith("param/")))


def segments_frame(evaluation: Evaluation) -> pd.DataFrame:
    """One row per cluster. A trial that was never examined has only the names and sizes."""
    described = {segment.cluster: segment.model_dump() for segment in evaluation.segments}
    rows = [
        {"cluster": number, "name": evaluation.segment_names.get(number), "rows": size} | described.get(number, {})
        for number, size in evaluation.sizes.items()
    ]
    return pd.DataFrame(rows, columns=list(Segment.model_fields))
