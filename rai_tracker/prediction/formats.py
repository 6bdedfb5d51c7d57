"""The files of a stored model. Those of earlier releases become today's here, as they are read."""

import io
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from rai_tracker.errors import RunError

FORMAT = 3
"""2 added transforms, names and kinds of rule. 3 gives each feature its kind, and adds further kinds of rule."""
DESCRIPTION, ARRAYS = FILE_NAMES = ("model.json", "arrays.npz")
LOCAL_SCORING = "whole_ruler.json"
"""Not among `FILE_NAMES`, which are all that is published. It keeps the name that stores already hold it under."""

Description = dict[str, Any]
Arrays = dict[str, np.ndarray]


def packed(description: Description, arrays: Arrays, local_scoring: Description | None) -> dict[str, bytes]:
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, **arrays)
    text = json.dumps({"format": FORMAT, **description}, allow_nan=False)
    files = {DESCRIPTION: text.encode(), ARRAYS: archive.getvalue()}
    return files | ({LOCAL_SCORING: json.dumps(local_scoring).encode()} if local_scoring else {})


def unpacked(files: Mapping[str, bytes]) -> tuple[Description, Arrays, Description | None]:
    """What `packed` takes, whichever release wrote the files."""
    description = json.loads(files[DESCRIPTION])
    if (stored := description["format"]) > FORMAT:
        raise RunError(
            f"This model has format {stored}, but this version reads formats up to {FORMAT}. Upgrade rai-tracker."
        )
    with np.load(io.BytesIO(files[ARRAYS]), allow_pickle=False) as archive:
        arrays = dict(archive)
    local_scoring = json.loads(files[LOCAL_SCORING]) if LOCAL_SCORING in files else None
    if stored < 2:
        for baseline in description["baselines"].values():
            baseline |= _usual_sizes(baseline.get("edges", []), baseline["counts"][:-2])
    if stored < 3:
        _to_format_3(description, arrays, local_scoring)
    return description, arrays, local_scoring


def _usual_sizes(edges: list[float], counts: list[int]) -> dict[str, list[float]]:
    """Format 1 has only a number's deciles, which serve where they are outer ones."""
    if len(edges) < 5 or edges[0] <= 0:
        return {}
    lowest, highest = (count <= 0.15 * sum(counts) for count in (counts[0], counts[-1]))
    return {"sizes": [float(f"{edges[0] / 3 * lowest:.1g}"), float(f"{edges[-1] * 3:.1g}") if highest else 1e150]}


def _to_format_3(description: Description, arrays: Arrays, local_scoring: Description | None) -> None:
    description.setdefault("names", {})
    description.setdefault("screened", False)
    description["is_coarse"] = False
    description["scoring_encoder"] = description.pop("ruler", None)
    description["learned"] = description["rules"]["rule"] == "network"
    for encoder in filter(None, (description["encoder"], description["scoring_encoder"], local_scoring)):
        for feature in encoder["encodings"]:
            reading = encoder["readings"][feature["column"]]
            feature |= {"kind": "scale" if reading.get("order") else reading["kind"], "words": reading.get("order")}
    width = sum(len(feature["axes"]) for feature in description["encoder"]["encodings"])
    for name, kind in description["rules"].items():
        if kind == "centres":
            arrays[f"{name}.offsets"] = arrays[f"{name}.offsets"].T
        elif kind == "network":
            weights = np.vsplit(arrays[f"{name}.hidden_weights"], [width])
            arrays[f"{name}.hidden_weights"], arrays[f"{name}.group_weights"] = weights
