"""Clustering algorithms: their search spaces, their fits, and the estimators that scikit-learn lacks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rai_tracker.algorithms.classes.estimator import LatentClasses
    from rai_tracker.algorithms.estimators.grid import GridClustering
    from rai_tracker.algorithms.estimators.kmedoids import KMedoids
    from rai_tracker.algorithms.fair.ccbounds import CCBounds
    from rai_tracker.algorithms.fair.fair_centres import FairCentres
    from rai_tracker.algorithms.fair.fair_kmeans import FairKMeans
    from rai_tracker.algorithms.fair.fair_rules import FairRules
    from rai_tracker.algorithms.fair.fairlets import Fairlets
    from rai_tracker.algorithms.fair.hst_fairlets import HSTFairlets
    from rai_tracker.algorithms.fair.signed import Signed
    from rai_tracker.algorithms.trees.rules import Rules

__all__ = [
    "CCBounds",
    "FairCentres",
    "FairKMeans",
    "FairRules",
    "Fairlets",
    "GridClustering",
    "HSTFairlets",
    "KMedoids",
    "LatentClasses",
    "Rules",
    "Signed",
]

# Imported on first use, so that commands which only read records never load scikit-learn.
_MODULES = {
    "CCBounds": "fair.ccbounds",
    "FairCentres": "fair.fair_centres",
    "FairKMeans": "fair.fair_kmeans",
    "FairRules": "fair.fair_rules",
    "Fairlets": "fair.fairlets",
    "GridClustering": "estimators.grid",
    "HSTFairlets": "fair.hst_fairlets",
    "KMedoids": "estimators.kmedoids",
    "LatentClasses": "classes.estimator",
    "Rules": "trees.rules",
    "Signed": "fair.signed",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
