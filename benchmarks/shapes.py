"""The winner against published labels, on sets that the test for gaps was not made for, now and before."""

import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks.measuring import DATA, real_table, scratch
from benchmarks.release import ROOT, command_of, unpacked_release


def main() -> None:
    real_table("shapes/iris.csv.gz")
    scores: dict[str, dict[str, float]] = {}
    with scratch():
        trees = {"release": unpacked_release(), "now": ROOT}
        for file in sorted(DATA.glob("shapes/*.csv.gz")):
            name, truth = file.name.partition(".")[0], pd.read_csv(file)["truth"]
            for version, tree in trees.items():
                flags = ["--drop", "truth", "--seed", 101, "--save-labels", "labels.csv"]
                best = command_of(tree, "sweep", file, *flags, "--store", version).json["best"]
                score = adjusted_rand_score(truth, pd.read_csv("labels.csv")["cluster"])
                scores.setdefault(version, {})[name] = score
                print(f"{name}, {version}: {best['algorithm']} {best['cluster_sizes']}, ARI {score:.2f}", flush=True)
    table = pd.DataFrame(scores)
    print(table.round(2).to_string(), table.mean().round(2).to_string(), sep="\n")
