import json
import tarfile
from pathlib import Path

import pandas as pd
import pytest

from rai_tracker.errors import RunError
from rai_tracker.prediction.model import Model
from tests.formats.freeze_models import MODELS
from tests.prediction.databases import in_sqlite

STORED = [
    (release, name) for release in (1, 2) for name in MODELS if release > 1 or name not in ("tree", "own_columns")
]


@pytest.mark.parametrize(("release", "name"), STORED)
def test_every_kind_of_rule_that_a_release_stored_places_rows_as_it_did(release, name):
    with tarfile.open(Path(__file__).with_name(f"models-{release}.tar.xz")) as tar:
        new = pd.read_csv(tar.extractfile("new.csv"))
        files = {Path(e.name).name: tar.extractfile(e).read() for e in tar if e.name.startswith(f"{name}/")}
    placed, stored = json.loads(files.pop("placed.json")), Model.from_files(files)
    assert len(set(placed[0])) > 1
    for model in (stored, Model.from_files(stored.to_files())):
        assert [model.predict(new, ignore_groups=ignore).tolist() for ignore in (False, True)] == placed
    assert stored.explain(new).cluster.tolist() == placed[0]
    assert set(stored.scoring_encoder.features) >= {"age", "plan"}
    if stored.learned:
        with pytest.raises(RunError, match="no SQL"):
            stored.to_sql()
    else:
        assert in_sqlite(new, stored.to_sql("sqlite")).cluster.tolist() == placed[0]
