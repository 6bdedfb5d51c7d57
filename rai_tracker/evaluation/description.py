"""A clustering in the table's own terms, with small counts already hidden."""

from rai_tracker.evaluation.record import Record


class Description(Record):
    pass
