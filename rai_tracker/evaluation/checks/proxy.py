"""Finds the features that give a sensitive column away, since leaving that column out then protects nobody."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np
import scipy  # Its parts load on first use. Every command that names a check imports this module.
from threadpoolctl import threadpool_limits

from rai_tracker.data.dataset import Dataset, Grouping
from rai_tracker.evaluation.checks.contract import Found, NotTested, Stage, TableCase, check
from rai_tracker.evaluation.checks.groups import NO_GROUPS
from rai_tracker.evaluation.checks.settings import FindingSettings
from rai_tracker.wording import listed, rounded_down

MOST_GROUPS = 8
MOST_AXES = 100
MOST_ROUNDS = 4
CLEAR_MARGIN = 0.05
"""An AUC just under the threshold may be so by chance, and the columns behind it are still worth naming."""
HOPELESS = 3
"""Standard errors under the threshold, from which the other folds cannot make up for the first."""
FEWEST_GROUP_ROWS = 10
FOLDS = 3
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

    def without(self, columns: list[str]) -> "Task":
        kept = ~np.isin(self.columns, columns)
        return replace(self, ranks=self.ranks[:, kept], columns=self.columns[kept])


@dataclass(frozen=True, eq=False)
class Fold:
    model: Any
    axes: np.ndarray
    held_out: np.ndarray


@check("Other columns reveal a sensitive one", Stage.SLOW_TABLE)
def proxy(case: TableCase) -> Iterator[Found]:
    """The features predict a sensitive column, with an AUC of 0.75 or more on held-out rows.

    `--drop` all the features that the message names, or use a fair model.
    """
    if not case.dataset.audited:
        raise NotTested(NO_GROUPS)
    import_module("sklearn")  # Only a library that is loaded can be limited.
    with threadpool_limits(1, "openmp"):  # On a busy machine, the booster's threads would mostly wait for each other.
        for grouping in case.dataset.audited:
            if best := max(_revealed(case, grouping), key=lambda revealed: revealed[0], default=None):
                yield _finding(grouping, *best, case.settings)


def _revealed(case: TableCase, grouping: Grouping) -> Iterator[tuple[float, Task, list[Fold]]]:
    """The groups that the features predict, each with its AUC."""
    groups, settings = _tested_groups(grouping), case.settings
    for task in filter(None, (_task(case.dataset, grouping, g, case.seed, settings.proxy_rows) for g in groups)):
        fits = _fitted(task)
        folds = [next(fits)]
        if _auc(task, folds) + HOPELESS * _error(task, folds) < settings.proxy_auc:
            continue
        folds += fits
        level = settings.false_alarm_rate / (len(case.dataset.audited) * len(groups))
        if (auc := _auc(task, folds)) >= max(
            settings.proxy_auc, 0.5 + scipy.stats.norm.isf(level) * _error(task, folds)
        ):
            yield auc, task, folds


def _tested_groups(grouping: Grouping) -> np.ndarray:
    """The largest groups; of two, the smaller one alone, as both pose the same task."""
    sizes = np.bincount(grouping.codes, minlength=len(grouping.labels)) * grouping.counted
    largest = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    return largest[1:] if len(largest) == 2 else largest[:MOST_GROUPS]


def _task(dataset: Dataset, grouping: Grouping, group: int, seed: int, most_rows: int) -> Task | None:
    """Members and others are drawn apart, which leaves the AUC as it is and keeps a rare group in sight."""
    codes = grouping.counted_codes
    sides = [np.flatnonzero(side) for side in (codes == group, (codes != group) & (codes >= 0))]
    axes = [at for at, axis in enumerate(dataset.axes) if axis.column not in grouping.columns]
    if not axes or min(map(len, sides)) < FEWEST_GROUP_ROWS:
        return None
    most = min(most_rows // 2, max(1000, 4 * min(map(len, sides))))
    rows = np.concatenate([side[np.argsort(dataset.draw_order[side])[:most]] for side in sides])
    return Task(
        group=grouping.labels[group],
        ranks=scipy.stats.rankdata(dataset.points[np.ix_(rows, np.array(axes))], axis=0),
        columns=np.array([dataset.axes[at].column for at in axes], dtype=object),
        is_member=codes[rows] == group,
        seed=seed % 2**32,
    )


def _fitted(task: Task) -> Iterator[Fold]:
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.model_selection import StratifiedKFold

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
        places = scipy.stats.rankdata(fold.model.decision_function(ranks))
        aucs.append((places[is_member].mean() - (is_member.sum() + 1) / 2) / (~is_member).sum())
    return float(np.mean(aucs))


def _error(task: Task, folds: list[Fold]) -> float:
    """The standard error of an AUC by chance: Mann and Whitney's variance, doubled where folds share rows."""
    is_member = task.is_member[np.concatenate([fold.held_out for fold in folds])]
    return float(np.sqrt((len(is_member) + 1) / (12 * is_member.sum() * (~is_member).sum()) * min(len(folds), 2)))


def _correlated_sets(task: Task, folds: list[Fold], least: float) -> list[list[str]]:
    axes = np.unique(np.concatenate([fold.axes for fold in folds]))
    columns, centred = task.columns[axes], task.ranks[:, axes] - task.ranks[:, axes].mean(axis=0)
    centred /= np.linalg.norm(centred, axis=0) + 1e-9
    linked = (np.abs(centred.T @ centred) >= least) | (columns[:, None] == columns)
    count, sets = scipy.sparse.csgraph.connected_components(linked, directed=False)
    return [list(dict.fromkeys(columns[sets == at])) for at in range(count)]


def _carriers(task: Task, folds: list[Fold], settings: FindingSettings) -> tuple[list[list[str]], float]:
    """Drops the set that matters most and fits again, since others may stand in for it. Gives the AUC that is left."""
    carriers: list[list[str]] = []
    while True:
        sets = _correlated_sets(task, folds, settings.proxy_correlation)
        carriers.append(sets[int(np.argmin([_auc(task, folds, columns) for columns in sets]))])
        task = task.without(carriers[-1])
        if not len(task.columns):
            return carriers, 0.5
        folds = list(_fitted(task))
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
