from pathlib import Path

import pandas as pd

from rai_tracker.data.cells import Cells, to_arrow
from rai_tracker.data.encoder import frame_columns
from rai_tracker.data.settings import ReadOptions
from rai_tracker.data.table import Table

Source = str | Path | pd.DataFrame


def read_table(source: Source, options: ReadOptions) -> Table:
    name = "the table"
    if isinstance(source, str | Path):
        name = Path(source).name
        source = pd.read_csv(source, sep=options.separator, engine="python", dtype=str, keep_default_na=False)
    return Table(source=name, columns={key: Cells(key, to_arrow(part), name) for key, part in frame_columns(source)})
