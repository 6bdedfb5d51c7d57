"""Clustering algorithms: their search spaces, their fits, and the estimators that scikit-learn lacks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rai_tracker.algorithms.classes.estimator import LatentClasses as LatentClasses
    from rai_tracker.algorithms.estimators.grid import GridClustering as GridClustering
    from rai_tracker.algorithms.estimators.kmedoids import KMedoids as KMedoids
    from rai_tracker.algorithms.fair.ccbounds import CCBounds as CCBounds
    from rai_tracker.algorithms.fair.fair_centres import FairCentres as FairCentres
    from rai_tracker.algorithms.fair.fair_kmeans import FairKMeans as FairKMeans
    from rai_tracker.algorithms.fair.fair_rules import FairRules as FairRules
    from rai_tracker.algorithms.fair.fairlets import Fairlets as Fairlets
    from rai_tracker.algorithms.fair.hst_fairlets import HSTFairlets as HSTFairlets
    from rai_tracker.algorithms.fair.signed import Signed as Signed
    from rai_tracker.algorithms.trees.rules import Rules as Rules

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
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
