"""Reading records. Those of earlier releases become today's here, and nowhere else."""

import re
from collections.abc import Iterator
from typing import Any, TypeVar, cast

import numpy as np
from pydantic_core import to_json

from rai_tracker import stored_config
from rai_tracker.data.disclosure import rare_group
from rai_tracker.description.rarity import RAISED
from rai_tracker.description.records import Description
from rai_tracker.evaluation.importances import importances
from rai_tracker.evaluation.ranking import KEPT, LEAST_KEPT
from rai_tracker.evaluation.record import UNDEFINED, CheckResult, Evaluation, Finding, Scores
from rai_tracker.evaluation.verdict import FOUR_FIFTHS, Answer, ColumnVerdict, NewPeople, Verdict
from rai_tracker.store.runs import RELEASE, EvaluationRun, Head, Outcome, Run, Setup, Sweep, Trial

AnyRun = TypeVar("AnyRun", bound=Run)
Fields = dict[str, Any]
"""A record, or a part of one, as its JSON has it."""

_TYPES: dict[str, type[Run]] = {"sweep": Sweep, "trial": Trial, "evaluation": EvaluationRun}
_WITHHELD = "(kept in the local store, as it may quote a row)"
_NAMED_SMALL_GROUPS = re.compile(r".*\(<5 rows\).* under (\d+) rows and so (?:is|are)", re.DOTALL)


def read_head(fields: Fields) -> Head:
    head = Head.model_validate(fields | {"release": RELEASE})
    if is_old(fields):
        _upgrade_evaluations(head)
    return head


def read_setup(fields: Fields) -> Setup:
    """Also of today's records, so each step must leave what is already there."""
    config = stored_config.upgraded(fields["config"])
    return Setup.model_validate(fields | {"config": config})


def read_run(fields: Fields, sweeps_setup: Setup | None = None) -> Run:
    """A trial in the store lacks its setup, which is then made from `sweeps_setup`."""
    if sweeps_setup is None:
        setup = read_setup(fields["setup"])
    else:
        setup = sweeps_setup.of_trial(fields["evaluation"]["algorithm"], fields["evaluation"]["params"])
    outcome = fields.get("outcome") or {"objective": setup.config["objective"]["name"]}
    run = _TYPES[fields["kind"]].model_validate(fields | {"release": RELEASE, "setup": setup, "outcome": outcome})
    if is_old(fields):
        _upgrade_run(run)
    return run


def is_old(fields: Fields) -> bool:
    return bool(fields.get("release", 0) < RELEASE)


def _upgrade_evaluations(head: Head, bar: float = FOUR_FIFTHS) -> None:
    """What can be filled in without the setup."""
    for evaluation in head.evaluations():
        evaluation.fitted_with_sensitive |= evaluation.uses_sensitive
        impacts = {name: result.score for name, result in evaluation.by_column.get("disparate_impact", {}).items()}
        skewed = {finding.details["column"] for finding in evaluation.findings if finding.code == "group_disparity"}
        evaluation.verdict = Verdict(bar=bar)
        for name, impact in impacts.items():
            is_fair = impact >= bar and not evaluation.saw_these_groups
            answer: Answer = "no" if name in skewed else "yes" if is_fair else "not_tested"
            evaluation.verdict.columns[name] = ColumnVerdict(answer=answer, impact=impact)
        if (origin := evaluation.origin) is not None:
            origin.fit = Scores(rai=origin.rai)
            if origin.disparate_impact is not None and len(impacts) == 1:
                then = NewPeople(disparate_impact=origin.disparate_impact, low=0, high=1)
                origin.fit.fairness.columns[next(iter(impacts))] = ColumnVerdict(answer="not_tested", new_people=then)
    if head.progress is not None and (against := head.progress.against) is not None:
        against.own, against.is_outdated = Scores(rai=(against.rai or 0) + against.change), True
        if against.basis != "record" and against.verdict in ("better", "same"):
            against.verdict, against.doubt = "unsure", "both were scored on the newer run's terms, which favours it"


def _upgrade_run(run: Run) -> None:
    _upgrade_evaluations(run, run.setup.config["findings"]["rate_ratio"])
    for evaluation in run.evaluations():
        if evaluation.status != "failed":
            evaluation.checks = _checks_of(evaluation, run.setup)
            evaluation.verdict.columns |= dict(_column_verdicts(evaluation, run))
    if isinstance(run, Sweep):
        _upgrade_outcome(run.outcome)


def _checks_of(evaluation: Evaluation, setup: Setup) -> dict[str, CheckResult]:
    """Both releases kept only what they found. What they looked for follows from what else the record has."""
    is_audited = "disparate_impact" in evaluation.scores
    is_standard = setup.scoring["space"]["encoding"] in ("standard", "robust")
    is_examined = bool(evaluation.segments) and evaluation.drift is None and not evaluation.is_bare_labels
    looked_for = {
        "group_disparity": is_audited and set(setup.sensitive) <= set(evaluation.verdict.columns),
        "proxy": is_audited,
        "no_structure": evaluation.structure is not None,
        "restates_column": True,
        "small_groups": bool(setup.sensitive),
        "no_sensitive_column": True,
        "sampled": True,
        "drift": evaluation.drift is not None,
        "no_winner": True,
        "out_of_range": False,
    }
    since_release_2 = {
        "outcome_leak": any(column.role == "outcome" for column in setup.columns),
        "unstable_cluster": any(segment.stability is not None for segment in evaluation.segments),
        "skewed_column": is_examined and is_standard,
        "redundant_columns": is_examined and is_standard,
        "extreme_values": is_standard,
        "coded_missing": True,
        "no_gaps": "segments_kept" in evaluation.scores,
        "segments_changed": evaluation.like is not None,
        "not_tested": True,
    }
    is_release_2 = "segments_kept" in setup.config["metric"]
    looked_for |= {code: is_release_2 and was for code, was in since_release_2.items()}
    failures = [finding for finding in evaluation.findings if finding.code == "not_tested"]
    looked_for |= {code: False for failure in failures for code in failure.details["codes"]}
    untested = CheckResult(status="not_tested", reason="the release that made this run did not test this model for it")
    checks = {code: CheckResult(status="absent") if was else untested for code, was in sorted(looked_for.items())}
    return checks | {finding.code: CheckResult(status="found") for finding in evaluation.findings}


def _column_verdicts(evaluation: Evaluation, run: Run) -> Iterator[tuple[str, ColumnVerdict]]:
    """Decided anew from the run's table of groups. Where that is another trial's, or has hidden cells, an even table
    of the same margins tells how far chance moves the impact."""
    from rai_tracker.evaluation.fairness import GroupCounts, column_verdict  # Slow to import, and seldom needed.

    config, verdict = run.setup.config, evaluation.verdict
    is_described = run.evaluation is not None and run.evaluation.number == evaluation.number
    for table in run.description.groups if run.description else ():
        named = [at for at, total in enumerate(table.totals) if isinstance(total, int)]
        totals, cells = (
            np.array([table.totals[at] for at in named]),
            [[row[at] for at in named] for row in table.counts],
        )
        if is_described and all(isinstance(cell, int) for row in cells for cell in row):
            counts = np.array(cells)
        else:
            sizes = np.array([*evaluation.cluster_sizes, evaluation.noise_rows])
            counts = np.outer(sizes / sizes.sum(), totals)
        known = verdict.columns.get(table.column, ColumnVerdict(answer="not_tested"))
        groups = GroupCounts(
            column=table.column,
            clusters=[],
            groups=[table.labels[at] for at in named],
            counts=counts,
            is_large=totals >= config["scoring"]["min_group_rows"],
            false_alarm_rate=config["findings"]["false_alarm_rate"],
        )
        if groups.is_large.sum() >= 2 or known.impact is None:
            decided = column_verdict(groups, known.impact, verdict.bar, saw_groups=evaluation.saw_these_groups)
            known = decided.model_copy(update={"answer": "no"} if known.answer == "no" else {})
        yield table.column, known


def _upgrade_outcome(outcome: Outcome) -> None:
    if outcome.highest_score is None:
        within = [pair for pair in zip(outcome.objective_values, outcome.trials, strict=True) if pair[1].status == "ok"]
        outcome.highest_score = max(within, key=lambda pair: pair[0] or 0)[1] if within else None
    if outcome.best is not None and outcome.best.scores.get(KEPT, 1) < LEAST_KEPT:
        outcome.lifted = ["merges_segments"]
    # Release 1 took chance for an effect, and release 2 overlooked the number of clusters.
    outcome.importances = importances(outcome.trials, outcome.objective_values)


def screened(run: AnyRun) -> AnyRun:
    """The run as it may be published. Release 1 recorded some values that few rows hold, which stay in its store.

    Without the table, a text that cannot be checked is withheld.
    """
    if run.screened:
        return run
    metrics = run.setup.config["metric"]
    users_own = {name for name, spec in metrics.items() if not spec["_target_"].startswith("rai_tracker.")}
    rewordings = {pair for evaluation in run.evaluations() for pair in _rewordings(evaluation, users_own)}
    if isinstance(run, Sweep):
        rewordings |= {pair for finding in run.outcome.findings for pair in _unnamed(finding)}
    # On the whole record, as violations and findings repeat these texts.
    record = run.model_dump_json().encode()
    for telling, safe in sorted(rewordings, key=lambda pair: -len(pair[0])):
        record = record.replace(to_json(telling)[1:-1], to_json(safe)[1:-1])
    copy: Any = run.model_validate_json(record)
    copy.screened = True
    if copy.description is not None:
        _screen_description(copy.description)
    return cast(AnyRun, copy)


def _rewordings(evaluation: Evaluation, users_metrics: set[str]) -> Iterator[tuple[str, str]]:
    if raised := RAISED.search(evaluation.error or ""):
        yield raised[0], f"{raised[1]} {_WITHHELD}"
    for name, reason in evaluation.not_applicable.items():
        if name in users_metrics and reason.startswith(UNDEFINED):
            yield reason, f"{UNDEFINED} {_WITHHELD}"
    for finding in evaluation.findings:
        yield from _unnamed(finding)


def _unnamed(finding: Finding) -> Iterator[tuple[str, str]]:
    if finding.code == "small_groups" and (named := _NAMED_SMALL_GROUPS.match(finding.message)):
        yield named[0], f"In {finding.details['column']}, some groups have under {named[1]} rows and so are"


def _screen_description(description: Description) -> None:
    for table in description.groups:
        pairs = enumerate(zip(table.labels, table.totals, strict=True))
        table.labels = [rare_group(code) if total == "<5" else label for code, (label, total) in pairs]
    for profile in (*description.profiles, *description.outcome_means):
        sizes = [abs(mean) for mean in profile.values if isinstance(mean, float)]
        # Means this far apart may each be one person's amount over the cluster's size.
        if sizes and max(sizes) > 10 * min(sizes):
            profile.values = list(map(_rough, profile.values))


def _rough(mean: Any) -> Any:
    return float(f"{mean:.2g}") if isinstance(mean, float) else mean
