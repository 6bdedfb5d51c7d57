"""A search for findings that failed. Its silence must not read as their absence."""

from rai_tracker.evaluation.record import Evaluation, Finding

NOT_TESTED = "not_tested"


def failed_search(what: str, *codes: str) -> Finding:
    return Finding(
        code=NOT_TESTED,
        message=f"{what} failed, so {' and '.join(codes)} cannot be ruled out.",
        details={"codes": [*codes]},
    )


def search_failed(evaluation: Evaluation, code: str) -> bool:
    return any(code in finding.details["codes"] for finding in evaluation.findings if finding.code == NOT_TESTED)
