"""How a table is read, with nothing clustered and nothing logged."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from rai_tracker.api.request import Request
from rai_tracker.api.table import open_table
from rai_tracker.errors import DataError
from rai_tracker.evaluation.checks.contract import Stage, TableCase, run_checks


def run_inspection(request: Request) -> dict[str, Any]:
    """The `findings` are sought only as they are read, so the rest can be shown while the test for proxies runs."""
    if request.settings.data.file is None:
        raise DataError("inspect needs a file, as in: rai-tracker inspect people.csv")
    table = open_table(request)
    dataset = table.prepared.dataset
    groups = {
        grouping.name: dict(
            zip(grouping.labels, np.bincount(grouping.codes, minlength=len(grouping.labels)).tolist(), strict=True)
        )
        for grouping in dataset.by_person.groupings
    }
    return {
        "source": table.name,
        "rows": len(dataset),
        "people": len(dataset.by_person),
        "unanswered_rows": table.prepared.unanswered_rows,
        "preparation": [asdict(choice) for choice in table.prepared.preparation],
        "data_id": dataset.data_id,
        "columns": [asdict(column) for column in table.prepared.columns],
        "encoded_columns": len(dataset.axes),
        "groups": groups,
        "findings": _findings(table.case(request.settings, dataset)),
        "notes": list(table.prepared.notes),
    }


def _findings(case: TableCase) -> Iterator[dict[str, Any]]:
    for finding in run_checks(case, Stage.TABLE, Stage.SLOW_TABLE, Stage.INSPECT).findings:
        yield finding.model_dump(mode="json")
