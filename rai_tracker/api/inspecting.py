"""How a table is read, with nothing clustered and nothing logged."""

from dataclasses import asdict
from typing import Any

import numpy as np

from rai_tracker.api.request import Request
from rai_tracker.api.table import open_table
from rai_tracker.errors import DataError
from rai_tracker.evaluation.checks.contract import Stage, run_checks


def run_inspection(request: Request) -> dict[str, Any]:
    settings = request.settings
    if settings.data.file is None:
        raise DataError("inspect needs a file, as in: rai-tracker inspect people.csv")
    table = open_table(request)
    dataset = table.prepared.dataset
    findings = run_checks(table.case(settings, dataset), Stage.TABLE, Stage.SLOW_TABLE, Stage.INSPECT).findings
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
        "findings": [finding.model_dump(mode="json") for finding in findings],
        "notes": list(table.prepared.notes),
    }
