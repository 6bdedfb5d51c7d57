"""Whether a frozen model's new rows have moved by enough to matter, and by more than chance gives."""

from collections.abc import Iterator

from rai_tracker.description.records import cluster_phrase
from rai_tracker.evaluation.checks.contract import Found, ModelCase, NotTested, Stage, check
from rai_tracker.wording import listed, percent

NOTABLE_SHIFT = 0.05
NOTABLE_PSI = 0.1
NAMED_FEATURES = 5


@check("The data has changed since the fit", Stage.CHOSEN)
def drift(case: ModelCase) -> Iterator[Found]:
    """`evaluate --model` finds that the clusters' shares, or the features, have changed since the fit.

    Sweep the new table.
    """
    if (measured := case.evaluation.drift) is None:
        raise NotTested("only `evaluate --model` looks for it")
    level = case.settings.false_alarm_rate / (len(measured["features"]) + 1)
    moved = [f["column"] for f in measured["features"] if f["psi"] >= NOTABLE_PSI and f["p_value"] < level]
    unseen = measured["unseen"]
    sentences = [
        f"In {column}, {percent(unseen[column])} of the rows have a category that the model has not seen."
        for column in [column for column in moved if column in unseen][:NAMED_FEATURES]
    ]
    if measured["cluster_shift"] >= NOTABLE_SHIFT and measured["cluster_p_value"] < level:
        most = max(measured["clusters"], key=lambda cluster: abs(cluster["share_now"] - cluster["share_at_fit"]))
        sentences.append(
            f"Cluster shares have moved by {100 * measured['cluster_shift']:.0f} points since the fit: "
            f"{cluster_phrase(most['cluster'], case.evaluation.segment_names)} went from {most['share_at_fit']:.0%} "
            f"to {most['share_now']:.0%} of the rows."
        )
    if moved:
        sentences.append(f"The values of these columns have shifted: {listed(moved)}.")
    if sentences:
        yield Found(" ".join(sentences), {"cluster_shift": measured["cluster_shift"], "columns": moved})
