"""Finds the features that give a sensitive column away, since leaving that column out then protects nobody."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.stats import norm, rankdata
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold

from rai_tracker.data.dataset import Grouping
from rai_tracker.evaluation.checks.contract import Found, TableCase
from rai_tracker.evaluation.checks.settings import FindingSettings
from rai_tracker.wording import listed, rounded_down

MOST_GROUPS = 8
MOST_AXES = 100
MOST_ROUNDS = 4
CLEAR_MARGIN = 0.05
"""An AUC just under the threshold may be so by chance, and the columns behind it are still worth naming."""
FEWEST_GROUP_ROWS = 10
FOLDS = 3
HOPELESS = 3
"""Standard errors under the threshold, from which the other folds cannot make up for the first."""
ROWS_FOR_ONE_FOLD = 3000


@dataclass(frozen=True, kw_only=True, eq=False)
class Task:
    """Telling one group's rows from the others."""

    group: str
    ranks: np.ndarray
    columns: np.ndarray
    """The source column of each axis."""
    is_member: np.ndarray
    seed: int


class Fold(NamedTuple):
    model: HistGradientBoostingClassifier
    axes: np.ndarray
    held_out: np.ndarray


def find_proxy(case: TableCase, grouping: Grouping) -> Found | None:
    """For the group that the features predict best."""
    settings, groups, found = case.settings, _tested_groups(grouping), []
    margin = norm.isf(settings.false_alarm_rate / (len(case.dataset.audited) * len(groups)))
    for task in filter(None, (_task(case, grouping, group) for group in groups)):
        folds = [next(fitting := _fitted(task))]
        if _auc(task, folds) + HOPELESS * _error(task, folds) >= settings.proxy_auc:
            folds += fitting
            if (auc := _auc(task, folds)) >= max(settings.proxy_auc, 0.5 + margin * _error(task, folds)):
                found.append((auc, task, folds))
    return _finding(grouping, *max(found, key=lambda one: one[0]), settings) if found else None


def _tested_groups(grouping: Grouping) -> np.ndarray:
    """The largest groups; of two, the smaller one alone, as both pose the same task."""
    sizes = np.bincount(grouping.codes, minlength=len(grouping.labels)) * grouping.counted
    largest = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    return largest[1:] if len(largest) == 2 else largest[:MOST_GROUPS]


def _task(case: TableCase, grouping: Grouping, group: int) -> Task | None:
    """Members and others are drawn apart, which leaves the AUC as it is and keeps a rare group in sight."""
    dataset, codes = case.dataset, grouping.counted_codes
    sides = [np.flatnonzero(side) for side in (codes == group, (codes != group) & (codes >= 0))]
    axes = [at for at, axis in enumerate(dataset.axes) if axis.column not in grouping.columns]
    if not axes or min(map(len, sides)) < FEWEST_GROUP_ROWS:
        return None
    most = min(case.settings.proxy_rows // 2, max(1000, 4 * min(map(len, sides))))
    rows = np.concatenate([side[np.argsort(dataset.draw_order[side])[:most]] for side in sides])
    return Task(
        group=grouping.labels[group],
        ranks=rankdata(dataset.points[np.ix_(rows, np.array(axes))], axis=0),
        columns=np.array([dataset.axes[at].column for at in axes], dtype=object),
        is_member=codes[rows] == group,
        seed=case.seed % 2**32,
    )


def _fitted(task: Task) -> Iterator[Fold]:
    splits = list(StratifiedKFold(FOLDS, shuffle=True, random_state=task.seed).split(task.ranks, task.is_member))
    for train, held_out in splits[: 1 if len(task.ranks) > ROWS_FOR_ONE_FOLD else FOLDS]:
        ranks, is_member = task.ranks[train], task.is_member[train]
        # A wide table is narrowed on the training rows alone, or noise would look predictive.
        gaps = np.abs(ranks[is_member].mean(axis=0) - ranks[~is_member].mean(axis=0)) / (ranks.std(axis=0) + 1e-9)
        axes = np.sort(np.argsort(-gaps)[:MOST_AXES])
        model = HistGradientBoostingClassifier(
            max_iter=30,
            learning_rate=0.2,
            max_leaf_nodes=12,
            max_bins=63,
            min_samples_leaf=int(np.clip(len(train) // 20, 3, 20)),
            early_stopping=False,
            random_state=task.seed,
        )
        yield Fold(model.fit(ranks[:, axes], is_member), axes, held_out)


def _auc(task: Task, folds: list[Fold], scrambled: list[str] | None = None) -> float:
    """On held-out rows, optionally with some columns scrambled to see how much the model leans on them."""
    aucs = []
    for fold in folds:
        ranks, is_member = task.ranks[np.ix_(fold.held_out, fold.axes)], task.is_member[fold.held_out]
        moved = np.isin(task.columns[fold.axes], scrambled or [])
        ranks[:, moved] = np.random.default_rng(task.seed).permutation(ranks[:, moved])
        places = rankdata(fold.model.decision_function(ranks))
        aucs.append((places[is_member].mean() - (is_member.sum() + 1) / 2) / (~is_member).sum())
    return float(np.mean(aucs))


def _error(task: Task, folds: list[Fold]) -> float:
    """Of the AUC of unrelated features: from Mann and Whitney's variance, doubled where folds share rows."""
    is_member = task.is_member[np.concatenate([fold.held_out for fold in folds])]
    return float(np.sqrt((len(is_member) + 1) / (12 * is_member.sum() * (~is_member).sum()) * min(len(folds), 2)))


def _correlated_sets(task: Task, folds: list[Fold], least: float) -> list[list[str]]:
    axes = np.unique(np.concatenate([fold.axes for fold in folds]))
    columns, centred = task.columns[axes], task.ranks[:, axes] - task.ranks[:, axes].mean(axis=0)
    centred /= np.linalg.norm(centred, axis=0) + 1e-9
    linked = (np.abs(centred.T @ centred) >= least) | (columns[:, None] == columns)
    count, sets = connected_components(linked, directed=False)
    return [list(dict.fromkeys(columns[sets == at])) for at in range(count)]


def _carriers(task: Task, folds: list[Fold], settings: FindingSettings) -> tuple[list[list[str]], float]:
    """Drops the set that matters most and fits again, since others may stand in for it. Gives the AUC that is left."""
    carriers: list[list[str]] = []
    while True:
        sets = _correlated_sets(task, folds, settings.proxy_correlation)
        carriers.append(min(sets, key=partial(_auc, task, folds)))
        if not (kept := ~np.isin(task.columns, carriers[-1])).any():
            return carriers, 0.5
        folds = list(_fitted(task := replace(task, ranks=task.ranks[:, kept], columns=task.columns[kept])))
        if (auc := _auc(task, folds)) < settings.proxy_auc - CLEAR_MARGIN or len(carriers) == MOST_ROUNDS:
            return carriers, auc


def _finding(grouping: Grouping, auc: float, task: Task, folds: list[Fold], settings: FindingSettings) -> Found:
    carriers, left = _carriers(task, folds, settings)
    names = "; ".join(listed(columns) + " (correlated)" * (len(columns) > 1) for columns in carriers)
    target = grouping.name if grouping.counted.sum() == 2 else f"whether {grouping.name} is {task.group}"
    them = "it" if sum(map(len, carriers)) == 1 else "them"
    rest = "falls to" if left < settings.proxy_auc else "is still"
    message = (
        f"The features predict {target} (AUC {auc:.2f} on held-out rows), so clusters can follow it without using it. "
        f"Carried by: {names}. Without {them} the AUC {rest} {rounded_down(left)}."
    )
    details = {"column": grouping.name, "group": task.group, "auc": auc, "carriers": carriers, "auc_without": left}
    return Found(message, details)
