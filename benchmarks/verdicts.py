"""Whether the verdicts hold, on made-up populations from which new rows can be drawn. An argument moves the seeds."""

import sys
from collections import Counter
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

import rai_tracker
from benchmarks.measuring import bank_churners, scratch, seconds
from rai_tracker.api import against
from rai_tracker.api.job import make_job
from rai_tracker.api.request import Request
from rai_tracker.api.table import open_table
from rai_tracker.config.build import build_algorithm
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.evaluation.verdict import FOUR_FIFTHS
from rai_tracker.pipeline.trial import run_trial
from rai_tracker.prediction.model import Model

ALGORITHMS = ("kmeans", "fair_centres", "fair_rules", "fair_kmeans")
QUICK = ["scoring.sample_rows=200", "metric.sensitivity_analysis.refits=1"]
"""No verdict on fairness reads the metrics that these cut short."""


class Population:
    """Overlapping segments in five columns, and 2 to 5 groups whose means differ a little, or by `pull`."""

    def __init__(self, seed: int, pull: float | None = None) -> None:
        self.generator = generator = np.random.default_rng(seed)
        self.rows = int(np.exp(generator.uniform(np.log(300), np.log(10_000))))
        self.groups, self.clusters = (int(count) for count in generator.integers(2, 6, size=2))
        self.shares = generator.dirichlet(np.full(self.groups, 30))
        self.centres = generator.normal(0, generator.uniform(0.5, 2), (self.clusters, 5))
        self.pulls = generator.normal(0, generator.uniform(0, 0.8) if pull is None else pull, (self.groups, 5))

    def draw(self, rows: int | None = None) -> pd.DataFrame:
        generator, rows = self.generator, rows or self.rows
        groups = generator.choice(self.groups, rows, p=self.shares)
        points = self.centres[generator.integers(self.clusters, size=rows)] + self.pulls[groups]
        frame = pd.DataFrame(points + generator.normal(size=(rows, 5))).add_prefix("x")
        return frame.assign(group=pd.Categorical.from_codes(groups, list("abcde")))


def trial(population: Population, algorithm: str, request: Request) -> tuple[Evaluation, Model | None]:
    """As `sweep` and `evaluate` make one."""
    table, settings = open_table(request), request.settings
    job = make_job(settings, table, [build_algorithm(algorithm, settings.algorithm[algorithm])], {})
    result = run_trial(job, algorithm, {"n_clusters": population.clusters})
    return result.evaluation, Model.from_files(result.model) if result.model else None


def new_people(seeds: range) -> None:
    lines = []
    for population in map(Population, seeds):
        request, new = Request.of({"sensitive": "group"}, QUICK, population.draw()), population.draw(100_000)
        for algorithm in ALGORITHMS:
            evaluation, model = trial(population, algorithm, request)
            if model is None or (expected := evaluation.new_people) is None:
                continue
            rates = pd.crosstab(model.predict(new), new["group"], normalize="columns")
            truth, is_fair = (rates.min(axis=1) / rates.max(axis=1)).min(), evaluation.verdict.is_fair
            lines.append(
                {
                    "algorithm": algorithm,
                    "as fitted, over": evaluation.scores["disparate_impact"] - truth,
                    "new_people, over": expected.disparate_impact - truth,
                    "in the interval": expected.low <= truth <= expected.high,
                    "called fair": is_fair,
                    "of those, unfair": float(truth < FOUR_FIFTHS) if is_fair else np.nan,
                }
            )
    frame = pd.DataFrame(lines)
    print(f"{len(frame)} models of {len(seeds)} tables, against their impact on 100,000 new rows:")
    print(pd.concat([frame, frame.assign(algorithm="all")]).groupby("algorithm").mean().round(3).to_string())


def chance(seeds: range) -> None:
    answers = Counter[str]()
    for seed in seeds:
        population = Population(seed, pull=0)
        request = Request.of({"sensitive": "group"}, QUICK, population.draw())
        answers.update(trial(population, algorithm, request)[0].verdict.answer for algorithm in ALGORITHMS)
    print(f"{answers.total()} evaluations with groups drawn at random: {dict(answers)}")


def frozen(seeds: range) -> None:
    """How far new rows of the same population move a frozen model's score, as a part of what is put down to chance."""
    parts, alarms = [], 0
    for population in map(Population, seeds):
        with scratch():
            options = {"sensitive": "group", "outcome": "y", "overrides": ["evaluate.repeats=0"]}
            first, second = (population.draw(min(population.rows, 3000)) for _ in range(2))
            for frame in (first, second):
                frame["y"] = frame["x0"] + population.generator.normal(0, 2, len(frame)) > 1
            rai_tracker.evaluate(first, KMeans(population.clusters), name="fit", track=True, **options)
            result = rai_tracker.evaluate(second, run="fit", **options).against
        parts.append(-result.change / result.noise)
        alarms += bool(result.falls)
    print(f"Frozen on unchanged rows: {alarms} of {len(seeds)} are told to refit", end="; ")
    print(f"the fall in score is {np.mean(parts):.2f} of the noise, at most {max(parts):.2f}")


def cost() -> None:
    with scratch():
        frame, options = bank_churners(), {"sensitive": "Gender", "outcome": "Attrition_Flag", "workers": 1}
        rai_tracker.sweep(frame, trials=12, finalists=0, **options)
        spent, alike = [], against.measured_alike

        def timed(*arguments: object) -> object:
            for _ in range(3):  # A trial's time leaves out loading the kernels, and so does the best of these.
                spent.append(seconds(lambda: alike(*arguments))[1])
            return alike(*arguments)

        with patch.object(against, "measured_alike", timed):
            rai_tracker.sweep(frame, trials=12, finalists=0, drop="Credit_Limit", name="narrower", **options)
        store = Request().store
        trials = [sum(run.seconds.values()) for run in store.trials(store.sweep_named("narrower").key)]
    print(f"BankChurners, in CPU seconds: against {min(spent):.2f} (at first {spent[0]:.2f})", end="; ")
    print(f"the mean trial {np.mean(trials):.2f}")


def main(first: int = 0) -> None:
    new_people(range(first, first + 40))
    chance(range(first + 100, first + 150))
    frozen(range(first + 200, first + 240))
    cost()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
