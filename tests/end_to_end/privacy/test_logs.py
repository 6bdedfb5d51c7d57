"""A log of 1 to 50 rows a person, clustered by person and by row: nobody's id, name or own value is published."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.end_to_end.privacy.markers import held_by_mlflow
from tests.logs import orders
from tests.running import rai


@pytest.mark.slow
@pytest.mark.parametrize("per", ["person", "row"])
def test_no_id_or_name_is_in_mlflow_the_report_or_the_sql(project, per):
    log = orders(100, rows_each=1 + np.arange(100) % 50)[0]
    busiest = log["customer_id"].isin(log["customer_id"].value_counts().index[:2])
    log["first_name"] = "Xan" + log["customer_id"].str[4:]
    log["club"] = np.where(busiest, "Illuminati", log["channel"])
    log["bonus"] = np.where(log["customer_id"] == log["customer_id"][busiest].iloc[0], 87_654.32, 0)
    log.to_csv("log.csv", index=False)
    flags = [
        "--per",
        per,
        "--trials",
        8,
        "--finalists",
        0,
        "--workers",
        1,
        "--name",
        "s",
        "--save-labels",
        "labels.csv",
    ]
    sweep = rai("sweep", "log.csv", *flags, "--json").json
    assert (sweep["people"], sum(sweep["best"]["cluster_sizes"])) == (100, 100 if per == "person" else len(log))

    rai("report", "s", "--output", "report.html")
    rai("export", "s", "--output", "query.sql")
    published = held_by_mlflow() | {name: Path(name).read_bytes() for name in ("report.html", "query.sql")}
    for marker in (b"kund7", b"kund8", b"zaphod", b"xan7", b"xan8", b"illuminati", b"87654", b"87,654"):
        assert [name for name, content in published.items() if marker in content.lower()] == [], marker

    rai("predict", "s", "log.csv", "--output", "placed.csv")
    saved = pd.read_csv("labels.csv")
    assert saved["customer_id"].tolist() == log["customer_id"].tolist()
    assert saved["cluster"].tolist() == pd.read_csv("placed.csv")["cluster"].tolist()
    assert rai("evaluate", "log.csv", "--model", "s", "--json").json["cluster_sizes"] == sweep["best"]["cluster_sizes"]
