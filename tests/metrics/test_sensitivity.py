from dataclasses import replace

import numpy as np
import pytest

from rai_tracker.algorithms.clustering import scored_codes
from rai_tracker.data.settings import Space
from rai_tracker.metrics.contract import Undefined
from tests.metrics import plain
from tests.metrics.configured import clustering_of, metric, people, thirds


@pytest.mark.parametrize("noise", ["cluster", "singletons"])
@pytest.mark.parametrize("sample_rows", [None, 90])
def test_it_matches_each_rows_jaccard_overlap(noise, sample_rows):
    frame, labels = people()
    labels[:4], labels[4] = -1, 3
    clustering = clustering_of(frame, labels, Space(noise=noise, sample_rows=sample_rows))
    overlaps, sample = [], clustering.sample

    def refit(dataset, kept, start):
        assert len(sample.codes) == len(dataset) > len(kept) == len(set(kept))
        new = np.where(dataset.points[kept, 1] > 1.8, -1, thirds(dataset, kept))
        overlaps.append(plain.jaccard_overlap(sample.codes[kept], scored_codes(new, noise)))
        return new

    measured = metric("sensitivity_analysis").measure(replace(clustering, refit=refit, cache=type(sample.cache)()))
    assert len(overlaps) == 12
    assert measured.value == pytest.approx(np.mean(overlaps))


@pytest.mark.parametrize(
    ("sizes", "refits", "picks", "omitted", "sets"),
    [
        ([600, 398, 2], 12, [5, 5, 2], 36, 12),
        ([600, 398, 2], None, [5, 5, 2], 36, 36),
        ([50, 50], 12, [2, 2], 12, 12),
        ([50, 50], None, [1, 1], 6, 6),
        ([99, 1], 12, [3, 1], 12, 12),
        ([5, 5], 12, [2, 2], 10, 10),
        ([2, 2, 2], 12, [2, 2, 2], 6, 6),
        ([150_000, 150_000], 12, [1666, 1666], 9996, 12),
    ],
)
def test_the_omitted_rows(sizes, refits, picks, omitted, sets):
    codes = np.repeat(np.arange(len(sizes)), sizes)
    found = metric("sensitivity_analysis", refits=refits).omitted_sets(codes, np.random.default_rng(0))
    rows = np.concatenate(found)
    assert (len(rows), len(set(rows)), len(found)) == (omitted, omitted, sets)
    assert np.all(np.bincount(codes[rows]) >= picks)
    assert np.ptp([len(part) for part in found]) <= 1


def test_a_model_that_needs_every_row_has_no_value():
    def refit(*given):
        raise ValueError("n_samples should be >= n_clusters")

    with pytest.raises(Undefined, match="cannot be refitted on 148 of the rows: n_samples"):
        metric("sensitivity_analysis").measure(replace(clustering_of(*people()), refit=refit))
