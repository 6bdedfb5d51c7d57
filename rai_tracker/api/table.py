"""Reading the table that a request names."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow

from rai_tracker.api.request import Request
from rai_tracker.config.schema import Settings
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.files.demo import demo_table
from rai_tracker.data.files.sources import Source
from rai_tracker.data.files.writing import refuse_overwrite, write_labels
from rai_tracker.data.prepare import Prepared, by_table_row, prepare
from rai_tracker.data.settings import ReadOptions
from rai_tracker.evaluation.checks.contract import TableCase

_WRAPPERS = (".gz", ".zip")


@dataclass(frozen=True, kw_only=True, eq=False)
class OpenTable:
    prepared: Prepared
    source: Source
    reading: ReadOptions
    name: str
    """The file's name, or what stands in for it."""
    file: Path | None
    is_demo: bool
    labels_output: str | None

    @property
    def stem(self) -> str:
        name = Path(self.name)
        return Path(name.stem).stem if name.suffix.lower() in _WRAPPERS else name.stem

    def case(self, settings: Settings, dataset: Dataset) -> TableCase:
        suspects = self.prepared.looks_sensitive
        return TableCase(
            dataset=dataset.by_person, settings=settings.findings, seed=settings.seed, looks_sensitive=suspects
        )

    def save_labels(self, labels: Any) -> None:
        if self.labels_output is not None and labels is not None:
            write_labels(self.labels_output, self.prepared.ids, by_table_row(labels, self.prepared.positions))


def open_table(request: Request, *, labels: Any = None, encoder: Encoder | None = None) -> OpenTable:
    settings = request.settings
    roles = settings.data
    file = None if request.data is not None or settings.data.file is None else Path(settings.data.file).expanduser()
    is_demo = file is None and request.data is None
    if is_demo and not roles.sensitive and "sex" not in (*roles.drop, *roles.features):
        roles = replace(roles, sensitive=("sex",))
    if (output := settings.output.labels) is not None:
        refuse_overwrite(output, [file, labels, request.preset, settings.policy, *request.store.root.glob("*.db")])
    source = demo_table() if is_demo else file or request.data
    prepared = prepare(
        source,
        roles,
        settings.scoring.space,
        settings.data,
        seed=settings.seed,
        labels=labels,
        encoder=encoder,
        forbidden=() if encoder else settings.limits.forbidden_columns,
        added_columns=request.added_columns,
    )
    pyarrow.default_memory_pool().release_unused()  # Or the parsed text stays resident for the whole sweep.
    name = "diabetes" if is_demo else file.name if file else "table"
    return OpenTable(
        prepared=prepared,
        source=source,
        reading=settings.data,
        name=name,
        file=file and file.resolve(),
        is_demo=is_demo,
        labels_output=output,
    )
