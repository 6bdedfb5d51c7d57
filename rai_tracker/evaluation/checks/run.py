"""The checks of how a run went, and the findings that other commands raise."""

from collections.abc import Iterable, Iterator

from rai_tracker.evaluation.checks.contract import Found, ModelCase, NotApplicable, NotTested, Stage, TableCase, check


@check("Some scores come from a sample", Stage.TABLE, Stage.TRIAL)
def sampled(case: TableCase) -> Iterator[Found]:
    """The fit, or some metrics, used a sample of the rows.

    To use all rows, set `scoring.sample_rows` or the algorithm's `max_rows` to null.
    """
    rows = len(case.dataset)
    if isinstance(case, ModelCase):
        name, fitted = case.evaluation.algorithm, case.evaluation.fitted_rows
        if fitted is not None and fitted < rows:
            yield Found(
                f"{name} was fitted on a sample of {fitted:,} of the {rows:,} rows, and the others were assigned "
                f"afterwards (algorithm.{name}.max_rows).",
                {"fitted_rows": fitted},
            )
    elif (sample := case.dataset.sample_rows) is not None:
        yield Found(
            f"Metrics over pairs, the tree and the refits use one fixed sample of {len(sample):,} of the {rows:,} "
            "rows; sizes, limits and the other metrics use them all. scoring.sample_rows=null turns sampling off.",
            {"rows": len(sample), "of": rows},
        )


@check("A test could not be made", Stage.TABLE)
def not_tested(_: TableCase) -> Iterable[Found]:
    """The test for another finding crashed, or ran out of time.

    Read the warning, and run the command again.
    """
    return ()  # Absent until `contract.failed` raises it.


@check("No model met the limits", Stage.TRIAL)
def no_winner(_: ModelCase) -> Iterable[Found]:
    """No trial of a sweep met the limits.

    Relax the limit that the message names.
    """
    raise NotApplicable("it is a finding of a sweep, not of a model")


@check("Numbers are far from those of the fit", Stage.TRIAL)
def out_of_range(_: ModelCase) -> Iterable[Found]:
    """In `predict`, half of a column's values are far outside the range of the training table.

    Check the units.
    """
    raise NotTested("only `predict` looks for it")
