"""Clusters that do not come back in resampled rows."""

from collections.abc import Mapping

from rai_tracker.evaluation.findings.settings import DEFAULTS, FindingSettings
from rai_tracker.evaluation.record import Finding
from rai_tracker.wording import listed, rounded_down


def stability_findings(overlaps: Mapping[int, float], settings: FindingSettings = DEFAULTS) -> list[Finding]:
    if not (unstable := [cluster for cluster, overlap in overlaps.items() if overlap < settings.min_stability]):
        return []
    named = listed([f"{cluster} ({rounded_down(overlaps[cluster])})" for cluster in unstable])
    subject = f"Cluster {named} does" if len(unstable) == 1 else f"Clusters {named} do"
    message = f"{subject} not come back in resampled rows (stability under {settings.min_stability:g})."
    return [Finding(code="unstable_cluster", message=message, details={"clusters": unstable})]
