"""A user's metric whose messages quote the table."""

from dataclasses import dataclass

from rai_tracker import Measurement, Metric, Undefined


@dataclass(frozen=True, kw_only=True)
class Gossip(Metric):
    def measure(self, clustering):
        table = clustering.dataset.table
        cells = [f"{table[column].value_counts().index[-1]} in {column}" for column in table]
        cells += [f"up to {table[column].max():,.0f}" for column in table.select_dtypes("number")]
        if clustering.k == 4:
            raise ValueError(f"cannot judge {', '.join(cells)}")
        if clustering.k == 3:
            raise Undefined(f"of {', '.join(cells)}")
        return Measurement(value=1.0, score=1.0)
