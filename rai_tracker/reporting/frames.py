"""Results as DataFrames."""

from collections.abc import Sequence

import pandas as pd

from rai_tracker.evaluation.record import Evaluation
from rai_tracker.reporting.trial_rows import column_order, trial_row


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
