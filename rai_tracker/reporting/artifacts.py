"""The files that are logged with a run."""

from collections.abc import Mapping

from rai_tracker.description.records import Description, cluster_title
from rai_tracker.reporting import sheets
from rai_tracker.reporting.charts.clusters import accuracy_sentence, sizes_svg, tree_svg
from rai_tracker.reporting.charts.sweep import sweep_charts
from rai_tracker.reporting.html.report import report_html
from rai_tracker.reporting.markup import one_line
from rai_tracker.store.runs import Run, Sweep


def run_artifacts(run: Run) -> dict[str, str]:
    """Text by file name. A file with nothing to show is left out, so a failed trial has only its error."""
    files: dict[str, str] = {}
    if run.evaluation and run.evaluation.status == "failed":
        files["error.txt"] = f"{one_line(run.evaluation.error or 'Unknown error')}\n"
    elif run.evaluation:
        files["cluster_sizes.csv"] = sheets.sizes_csv(run.evaluation)
    if run.evaluation and run.evaluation.segments:
        files["segments.csv"] = sheets.segments_csv(run.evaluation)
    if run.description and run.description.clusters:
        files |= _described(run.description, run.evaluation.segment_names if run.evaluation else {})
    if isinstance(run, Sweep) and run.outcome.trials:
        files["leaderboard.csv"] = sheets.leaderboard_csv(run.outcome)
        files |= {f"{name}.svg": svg for name, svg in sweep_charts(run.outcome).items()}
        files["report.html"] = report_html(run)
    # Markup would escape whatever a caller adds to it.
    return {name: str(text) for name, text in files.items()}


def _described(description: Description, names: Mapping[int, str]) -> dict[str, str]:
    files = {
        "cluster_sizes.svg": sizes_svg(description, names),
        "groups.csv": sheets.counts_csv(description, description.groups, "group"),
        "profiles.csv": sheets.profiles_csv(description, description.profiles + description.outcome_means),
    }
    if description.outcome_counts:
        files["outcomes.csv"] = sheets.counts_csv(description, description.outcome_counts, "value")
    if description.tree:
        rules = [f"{cluster_title(rule.cluster, names)}: {one_line(rule.text)}" for rule in description.rules]
        files["tree.svg"] = tree_svg(description, names)
        files["tree.json"] = description.model_dump_json(
            include={"tree", "tree_accuracy", "rules"}, exclude_none=True, indent=1
        )
        files["rules.txt"] = "\n".join([*rules, "", accuracy_sentence(description), ""])
    return files
