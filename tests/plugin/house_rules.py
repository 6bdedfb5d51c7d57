"""What a user might keep in a config folder: estimators and a metric of their own."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator

from rai_tracker import Measurement, Metric

_FITS = []


class Slices(BaseEstimator):
    """Cuts one axis into equal parts, unless its mood is otherwise."""

    def __init__(self, n_clusters=2, axis=0, mood="calm", pause=0.0, diary=None, gate=None, api_token=None):
        self.n_clusters = n_clusters
        self.axis = axis
        self.mood = mood
        self.pause = pause
        self.diary = diary
        self.gate = gate
        self.api_token = api_token

    def fit(self, X):
        if self.diary:
            Path(self.diary, str(os.getpid())).write_text(os.environ.get("OMP_NUM_THREADS", ""))
        while self.gate and len(_FITS) >= 13 and not Path(self.gate).exists():  # One trial, then wait.
            time.sleep(0.05)
        _FITS.append(self.mood)
        time.sleep(self.pause)
        if self.mood == "raises":
            raise RuntimeError("not today")
        if self.mood == "hangs":
            time.sleep(600)
        if self.mood == "crashes":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.mood == "hoards":
            self.hoard_ = np.ones(200_000_000)
            time.sleep(600)
        if self.mood == "chatty":
            print("chatter on stdout")
        self.labels_ = np.argsort(np.argsort(X[:, self.axis], kind="stable")) * self.n_clusters // len(X)
        return self


@dataclass(frozen=True, kw_only=True)
class Evenness(Metric):
    """The smallest cluster over the largest."""

    power: float = 1.0

    def measure(self, clustering):
        ratio = clustering.sizes.min() / clustering.sizes.max()
        return Measurement(value=ratio, score=ratio**self.power)
