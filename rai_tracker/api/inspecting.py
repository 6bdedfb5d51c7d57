"""How a table is read, with nothing clustered and nothing logged."""

from dataclasses import asdict
from typing import Any

import numpy as np

from rai_tracker.api.request import Request
from rai_tracker.api.table import open_table
from rai_tracker.errors import DataError
from rai_tracker.evaluation.findings.blemishes import shaping_findings
from rai_tracker.evaluation.findings.proxy import proxy_findings
from rai_tracker.evaluation.findings.table import table_findings


def run_inspection(request: Request) -> dict[str, Any]:
    settings = request.settings
    if settings.data.file is None:
        raise DataError("inspect needs a file, as in: rai-tracker inspect people.csv")
    table = open_table(request)
    dataset = table.prepared.dataset
    findings = table_findings(dataset, table.prepared.looks_sensitive, settings.findings)
    findings += shaping_findings(dataset)
    findings += proxy_findings(dataset, settings.seed, settings.findings)
    groups = {
        grouping.name: dict(
            zip(grouping.labels, np.bincount(grouping.codes, minlength=len(grouping.labels)).tolist(), strict=True)
        )
        for grouping in dataset.groupings
    }
    return {
        "source": table.name,
        "rows": len(dataset),
        "data_id": dataset.data_id,
        "columns": [asdict(column) for column in table.prepared.columns],
        "encoded_columns": len(dataset.axes),
        "groups": groups,
        "findings": [finding.model_dump(mode="json") for finding in findings],
        "notes": list(table.prepared.notes),
    }
