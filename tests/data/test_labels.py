import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from rai_tracker.data.prepare import prepare
from rai_tracker.errors import DataError
from tests.data.people import people, saved

P = people().assign(cluster=np.arange(80) % 3)
REPEATED = P.assign(id=P.id.mask(P.index == 3, P.id[0]))
CLASHING = P.assign(id=P.id.mask(P.index == 4, P.id[0]))


def matched(folder, table, file):
    return prepare(saved(folder, table.drop(columns="cluster")), labels=saved(folder, file, "labels.csv")).labels


@pytest.mark.parametrize(
    ("table", "file"),
    [
        (REPEATED, REPEATED[["id", "cluster"]][::-1]),
        (REPEATED, REPEATED[["id", "cluster"]].drop_duplicates()[::-1]),
        (CLASHING, CLASHING[["id", "cluster"]]),
        (CLASHING, CLASHING[["id", "income", "cluster"]][::-1]),
        (P[:50], P[["id", "cluster"]][::-1]),
        (P, P[["id", "cluster"]].astype(float)[::-1].rename(columns={"id": "ID"})),
        (P.assign(row=range(80)), P[["id", "cluster"]][::-1].assign(row=range(80))),
        (P, P[["sex", "cluster"]]),
    ],
)
def test_labels_land_on_their_people(tmp_path, table, file):
    assert_array_equal(matched(tmp_path, table, file), table.cluster)


@pytest.mark.parametrize(
    ("table", "file", "fault"),
    [
        (CLASHING, CLASHING[["id", "cluster"]][::-1], "repeats an id with different labels, by its 'id'"),
        (P, P[["sex", "cluster"]][::-1], "different labels, by its 'sex'"),
        (P, pd.DataFrame({"id": "C" + P.id, "cluster": P.cluster}), "lacks some of the table's rows"),
        (P, P[["id", "cluster"]][1:], "lacks some of the table's rows"),
    ],
)
def test_labels_that_cannot_be_matched_by_id_are_refused(tmp_path, table, file, fault):
    with pytest.raises(DataError, match=fault):
        matched(tmp_path, table, file)
