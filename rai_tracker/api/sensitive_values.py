"""`sensitive=` given as each row's values."""

from dataclasses import replace
from typing import Any

from rai_tracker.api.request import Request
from rai_tracker.data.columns.given import sensitive_columns
from rai_tracker.data.files.demo import demo_table
from rai_tracker.data.files.sources import read_table


def with_sensitive_values(request: Request, values: Any) -> Request:
    """The config gets only their names, so that no value is ever logged with it."""
    from rai_tracker.config.multirun import single_valued  # Hydra is slow to import.

    options = replace(request, overrides=single_valued(request.overrides)).settings.data
    source = request.data if request.data is not None else options.file or demo_table()
    names, added = sensitive_columns(values, read_table(source, options))
    return replace(request, flags={**request.flags, "data.sensitive": names}, added_columns=added)
