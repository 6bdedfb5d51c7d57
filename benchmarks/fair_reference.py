"""Plain, slow definitions that the fair estimators are measured and tested against."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import linprog

from benchmarks.measuring import DATA

ADULT_FEATURES = ["age", "fnlwgt", "education_num", "capital_gain", "hours_per_week"]


def diabetes() -> tuple[pd.DataFrame, pd.Series]:
    """The paper's columns of the diabetes table: each age band's midpoint and the stay, then gender."""
    table = pd.read_csv(DATA / "diabetic_data.csv.gz", usecols=["age", "time_in_hospital", "gender"])
    table = table[table["gender"].isin(["Female", "Male"])]
    midpoints = table["age"].str.extract(r"(\d+)", expand=False).astype(float) + 5
    return table[["time_in_hospital"]].assign(age=midpoints), table["gender"]


def standardised(frame: pd.DataFrame) -> np.ndarray:
    return ((frame - frame.mean()) / frame.std(ddof=0)).to_numpy()


def group_tables(labels: np.ndarray, groups: Any) -> list[np.ndarray]:
    """Per sensitive column, the rows of each cluster and group. Rows in no group are left out."""
    return [pd.crosstab(labels, column.to_numpy()).to_numpy() for _, column in pd.DataFrame(groups).items()]


def balance(labels: np.ndarray, groups: Any, *, skip_absent: bool = False) -> float:
    ratios = np.concatenate(
        [(t / t.sum(axis=1, keepdims=True) / (t.sum(axis=0) / t.sum())).ravel() for t in group_tables(labels, groups)]
    )
    return float(min(ratios[ratios > 0].min() if skip_absent else ratios.min(), 1 / ratios.max()))


def excess_rows(labels: np.ndarray, groups: Any, bound: float) -> float:
    """The most rows by which a group lies outside the bound in any cluster."""
    excess = 0.0
    for table in group_tables(labels, groups):
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        excess = max(excess, (expected * bound - table).max(), (table - expected / bound).max())
    return excess


def exact_assignment_cost(costs: np.ndarray, groups: Any, bound: float) -> float:
    """The linear program with one variable per row and cluster, for groups without gaps."""
    n, k = costs.shape
    member = pd.get_dummies(pd.DataFrame(groups).astype(str)).to_numpy(float).T
    share = member.mean(axis=1, keepdims=True)
    limits = sparse.kron(np.vstack([bound * share - member, member - share / bound]), sparse.eye(k))
    once = sparse.kron(sparse.eye(n), np.ones((1, k)))
    return linprog(costs.ravel(), A_ub=limits, b_ub=np.zeros(limits.shape[0]), A_eq=once, b_eq=np.ones(n)).fun
