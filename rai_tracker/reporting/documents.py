"""Runs as the JSON and YAML documents that users' scripts read."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import yaml
from pydantic_core import to_json

from rai_tracker.comparison.gate import GateResult
from rai_tracker.comparison.history import Step
from rai_tracker.comparison.leaderboard import Leaderboard
from rai_tracker.comparison.policy_checks import own_verdict
from rai_tracker.comparison.references import scored
from rai_tracker.comparison.side_by_side import SideBySide
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.store.progress import Progress
from rai_tracker.store.runs import Head, Setup, Sweep

_Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def evaluation_document(evaluation: Evaluation) -> dict[str, Any]:
    return evaluation.model_dump(mode="json")


def policy_field(verdict: GateResult | None) -> dict[str, Any]:
    return {"policy": None if verdict is None else verdict.model_dump(mode="json", include={"passed", "checks"})}


def preparation_fields(setup: Setup) -> dict[str, Any]:
    return setup.model_dump(mode="json", include={"preparation", "people", "unanswered_rows"})


def progress_document(progress: Progress | None) -> dict[str, Any]:
    against = progress and progress.against
    return {
        "against": against and against.model_dump(mode="json"),
        "against_reason": progress and progress.reason,
        "changes": progress.changes if progress and progress.since else None,
    }


def evaluated_document(run: Head) -> dict[str, Any]:
    """What `evaluate` prints."""
    return evaluation_document(scored(run)) | progress_document(run.progress)


def run_document(run: Head) -> dict[str, Any]:
    """An entry of `history` or `compare`."""
    return evaluated_document(run) | run.model_dump(
        mode="json", include={"run_id", "name", "kind", "experiment", "time", "git_commit", "git_dirty"}
    )


def sweep_document(sweep: Sweep, tracking_uri: str) -> dict[str, Any]:
    return {
        **sweep.model_dump(mode="json", include={"run_id", "name", "experiment", "natural"}),
        "reference": sweep.reference and sweep.reference.model_dump(include={"kind", "clusters", "sizes"}),
        "tracking_uri": tracking_uri,
        **sweep.outcome.model_dump(mode="json"),
        **sweep.setup.model_dump(mode="json", include={"data_id", "scoring_id", "notes"}),
        **preparation_fields(sweep.setup),
        **policy_field(own_verdict(sweep)),
        **progress_document(sweep.progress),
    }


def history_document(steps: Sequence[Step]) -> dict[str, Any]:
    runs = [run_document(step.run) | {"change": step.change, "break_reason": step.break_reason} for step in steps]
    return {"experiment": steps[0].run.experiment, "runs": runs}


def side_by_side_document(comparison: SideBySide) -> dict[str, Any]:
    first, *others = map(run_document, comparison.runs)
    paired = [
        run | pairing.model_dump(mode="json", exclude={"progress"}) | progress_document(pairing.progress)
        for run, pairing in zip(others, comparison.pairings, strict=True)
    ]
    return {
        "runs": [first, *paired],
        "comparable": all(pairing.comparable for pairing in comparison.pairings),
        "config_differences": comparison.config_differences,
    }


def leaderboard_document(board: Leaderboard) -> dict[str, Any]:
    runs = [run_document(run) | {"objective_value": value} for run, value in zip(board.runs, board.values, strict=True)]
    return {"sweep": board.sweep, "objective": board.objective, "runs": runs, "left_out": board.left_out}


def json_text(document: Any) -> str:
    return to_json(document, indent=2, ensure_ascii=True, inf_nan_mode="null").decode()


def yaml_text(document: dict[str, Any]) -> str:
    return "".join(_yaml_section(key, json.dumps(section)) for key, section in document.items())


@lru_cache(maxsize=64)
def _yaml_section(key: str, section: str) -> str:
    """Remembered, as a sweep's trials share nearly all of their config."""
    value = json.loads(section)
    # None writes the innermost mappings on one line, which a lone `key: value` must not be.
    style = None if isinstance(value, dict | list) else False
    return str(yaml.dump({key: value}, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=style))
