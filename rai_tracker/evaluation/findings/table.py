"""Findings about the table, which hold whatever the model."""

from collections.abc import Sequence

import numpy as np

from rai_tracker.data.dataset import Dataset
from rai_tracker.data.own_columns import measured_columns
from rai_tracker.description.small_cells import is_small
from rai_tracker.description.tallies import all_groups
from rai_tracker.errors import counted
from rai_tracker.evaluation.findings.blemishes import extreme_findings
from rai_tracker.evaluation.findings.codes import coded_missing
from rai_tracker.evaluation.findings.leaks import leak_findings
from rai_tracker.evaluation.findings.settings import DEFAULTS, FindingSettings
from rai_tracker.evaluation.record import Finding
from rai_tracker.wording import listed


def table_findings(
    dataset: Dataset, looks_sensitive: Sequence[str], settings: FindingSettings = DEFAULTS
) -> list[Finding]:
    findings = [finding for place in range(len(dataset.groupings)) if (finding := _small_groups(dataset, place))]
    findings += coded_missing(dataset)
    if not dataset.groupings:
        message = "No column is marked as sensitive, so nothing here says whether groups are treated alike. "
        if looks_sensitive:
            message += f"{listed(looks_sensitive)} look{'s' * (len(looks_sensitive) == 1)} sensitive: "
        message += "audit a column with --sensitive." if looks_sensitive else "Audit a column with --sensitive."
        findings.append(Finding(code="no_sensitive_column", message=message, details={"columns": [*looks_sensitive]}))
    if dataset.sample_rows is not None:
        rows = len(dataset.sample_rows)
        message = (
            f"Metrics over pairs, the tree and the refits use one fixed sample of {rows:,} of the {len(dataset):,} "
            "rows; sizes, limits and the other metrics use them all. scoring.sample_rows=null turns sampling off."
        )
        findings.append(Finding(code="sampled", message=message, details={"rows": rows, "of": len(dataset)}))
    return [*findings, *leak_findings(dataset, settings), *extreme_findings(dataset), *_no_gaps(dataset)]


def _no_gaps(dataset: Dataset) -> list[Finding]:
    if dataset.natural is None or dataset.natural.any():
        return []
    message = (
        "No gap found in the number columns, so these segments are cuts through one population. "
        "That is usual and can be useful; their count is your choice."
    )
    return [Finding(code="no_gaps", message=message, details={"columns": dataset.derive(measured_columns)})]


def _small_groups(dataset: Dataset, place: int) -> Finding | None:
    """Names the groups without their sizes, from which a hidden one could be worked out. `inspect` lists them."""
    grouping, sizes = dataset.groupings[place], dataset.derive(all_groups, place).sizes
    small = np.flatnonzero(~grouping.counted & (sizes > 0))
    if grouping.applies and not len(small):
        return None
    names = [grouping.labels[at] for at in small if not is_small(sizes[at])]
    if unnamed := len(small) - len(names):
        names.append(f"{counted(unnamed, 'unnamed group')} (<5 rows)")
    sentences = []
    if names:
        sentences.append(
            f"In {grouping.name}, {listed(names)} {'has' if len(small) == 1 else 'have'} under "
            f"{dataset.space.min_group_rows} rows and so {'is' if len(small) == 1 else 'are'} left out of the group "
            "metrics (scoring.min_group_rows)."
        )
    if not grouping.applies:
        sentences.append(f"{grouping.name} has no two groups to compare, so it is not audited.")
    details = {"column": grouping.name, "groups": len(small), "audited": grouping.applies}
    return Finding(code="small_groups", message=" ".join(sentences), details=details)
