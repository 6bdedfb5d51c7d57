"""A fitted clustering that can place new rows: JSON and plain arrays, holding none of the rows it was fitted on."""

import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from rai_tracker.data.columns.values import Values
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.encoding.groups import GroupRule
from rai_tracker.data.files.cells import find_name
from rai_tracker.data.files.frames import as_frame, frame_columns, numbered_repeats
from rai_tracker.errors import ConfigError, DataError, RunError
from rai_tracker.prediction.rules.kinds import RULES
from rai_tracker.prediction.rules.network import Network
from rai_tracker.prediction.rules.rule import Rule
from rai_tracker.prediction.rules.tree import Tree

FORMAT = 2
"""2 may hold transforms, names and further kinds of rule, which a reader of 1 must refuse and not ignore."""
DESCRIPTION, ARRAYS = FILE_NAMES = ("model.json", "arrays.npz")
_WHOLE_RULER = "whole_ruler.json"
"""Not among `FILE_NAMES`, which are all that is published."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    algorithm: str
    encoder: Encoder
    """From raw rows to the points that the rule reads."""
    ruler: Encoder | None = None
    """The one that its run was scored with, where the model treats the columns in a way of its own."""
    whole_ruler: Encoder | None = None
    """The same with the values that few rows hold, where there are any. Only the local store has it."""
    rule: Rule
    blind_rule: Rule | None
    """Where `rule` uses the groups, the one that does without."""
    agreement: float
    """The adjusted Rand index between the rule and the labels: on held-out rows, where the rule is learned."""
    audited: dict[str, list[int]]
    """Per audited grouping, the codes of the groups that were large enough to count."""
    cluster_sizes: dict[int, int]
    """At the fit, noise included."""
    baselines: dict[str, dict[str, Any]]
    """How each feature was spread at the fit."""
    names: dict[int, str] = field(default_factory=dict)
    """Of the clusters that the user has named. Numbers are those of `rule.clusters`, and may have holes."""
    screened: bool = False
    """It holds no value that few rows hold, which release 1.0 did not ensure."""

    @property
    def scoring_encoder(self) -> Encoder:
        return self.whole_ruler or self.ruler or self.encoder

    @property
    def learned(self) -> bool:
        return isinstance(self.rule, Network)

    @property
    def needs_sensitive(self) -> tuple[str, ...]:
        """The columns whose groups steer the rule."""
        return () if self.blind_rule is None else replace(self.encoder, rules=self._audited_rules).sensitive_columns

    @property
    def _audited_rules(self) -> tuple[GroupRule, ...]:
        return tuple(rule for rule in self.encoder.rules if rule.name in self.audited)

    def predict(self, raw_frame: pd.DataFrame | np.ndarray, *, ignore_groups: bool = False) -> np.ndarray:
        """Each row's cluster; noise is -1."""
        return self.predict_values(self._read(raw_frame, ignore_groups), ignore_groups=ignore_groups)

    def segment_column(self, labels: np.ndarray) -> dict[str, pd.Series]:
        """`segment`, with each row's name or a gap. A model without names has no such column."""
        return {"segment": pd.Series(labels).map(self.names).astype("string")} if self.names else {}

    def explain(self, raw_frame: pd.DataFrame | np.ndarray, *, ignore_groups: bool = False) -> pd.DataFrame:
        """Each row's `cluster`, `why` it is there, and the `runner_up`, under the frame's own index."""
        from rai_tracker.prediction.explaining import explanations

        values = self._read(raw_frame, ignore_groups)
        table = explanations(self, values, ignore_groups=ignore_groups)
        labels = self.predict_values(values, ignore_groups=ignore_groups)
        table = pd.DataFrame({"cluster": labels, **self.segment_column(labels)}).join(table)
        return table.set_axis(raw_frame.index) if isinstance(raw_frame, pd.DataFrame) else table

    def to_sql(
        self, dialect: str = "duckdb", table: str = "people", *, ignore_groups: bool = False, run: str | None = None
    ) -> str:
        """One SELECT that gives the table's columns and each row's `cluster`. Its header comment names the `run`."""
        from rai_tracker.prediction.sql.query import model_sql

        return model_sql(self, dialect, table, ignore_groups=ignore_groups, run=run)

    def leaf_rules(self) -> dict[int, str]:
        """Each cluster's exact rule in words, where the model is a tree."""
        from rai_tracker.prediction.leaf_words import cluster_words

        return cluster_words(self.rule, self.encoder) if isinstance(self.rule, Tree) else {}

    def _read(self, raw_frame: pd.DataFrame | np.ndarray, ignore_groups: bool) -> dict[str, Values]:
        raw_frame = as_frame(raw_frame)
        self.check_columns(
            numbered_repeats([name for name, _ in frame_columns(raw_frame)]), "the table", ignore_groups=ignore_groups
        )
        wanted = dict.fromkeys([*self.encoder.features, *(() if ignore_groups else self.needs_sensitive)])
        return self.encoder.read(raw_frame, wanted)

    def predict_values(self, values: Mapping[str, Values], *, ignore_groups: bool) -> np.ndarray:
        """`predict` for columns that are already read and checked."""
        codes = None if ignore_groups or not self.needs_sensitive else self.group_codes(values)
        return self.place(self.encoder.encode(values).points, codes)

    def group_codes(self, values: Mapping[str, Values]) -> dict[str, np.ndarray]:
        """Each row's group (-1 for a new one), per audited grouping whose columns are at hand."""
        return {rule.name: rule.known_codes(values) for rule in self._audited_rules if set(rule.columns) <= set(values)}

    def place(self, points: np.ndarray, codes: Mapping[str, np.ndarray] | None = None) -> np.ndarray:
        """`predict` for encoded rows. `codes` holds each grouping's group codes; without it, groups are ignored."""
        rule, groups = self.rule_for(len(points), codes)
        return rule.place(points, groups)

    def rule_for(self, rows: int, codes: Mapping[str, np.ndarray] | None) -> tuple[Rule, np.ndarray]:
        """The rule that applies, and the groups as it reads them."""
        if codes is None or self.blind_rule is None:
            return self.blind_rule or self.rule, np.empty((rows, 0))
        return self.rule, group_indicators(self.audited, codes)

    def check_columns(self, names: list[str], source: str, *, ignore_groups: bool) -> None:
        """Refuses, before any work, a table that lacks a column or a request that the model cannot honour."""
        if ignore_groups and (
            both := [name for name in self.encoder.sensitive_columns if name in self.encoder.features]
        ):
            raise ConfigError(
                f"--ignore-groups cannot leave out {', '.join(map(repr, both))}, which this model clusters on. "
                "Fit a model that has no sensitive column among its features."
            )
        if absent := [name for name in self.encoder.features if find_name(name, names) is None]:
            raise DataError(
                f"The model clusters on {', '.join(map(repr, absent))}, which {source} lacks. "
                "Add or rename the column there."
            )
        if not ignore_groups and (absent := [name for name in self.needs_sensitive if find_name(name, names) is None]):
            raise DataError(
                f"This {self.algorithm} model uses {', '.join(map(repr, absent))} to place people fairly, but "
                f"{source} lacks it. Add the column, or pass --ignore-groups, which usually leaves the clusters "
                "less balanced."
            )

    def to_files(self) -> dict[str, bytes]:
        rules = {name: rule for name, rule in (("rule", self.rule), ("blind_rule", self.blind_rule)) if rule}
        description = {
            "format": FORMAT,
            "algorithm": self.algorithm,
            "needs_sensitive": self.needs_sensitive,
            "agreement": self.agreement,
            "rules": {name: rule.kind for name, rule in rules.items()},
            "audited": self.audited,
            "cluster_sizes": self.cluster_sizes,
            "baselines": self.baselines,
            "encoder": self.encoder.to_dict(),
            "ruler": self.ruler and self.ruler.to_dict(),
            "names": self.names,
            "screened": self.screened,
        }
        arrays = {
            f"{name}.{part.name}": getattr(rule, part.name) for name, rule in rules.items() for part in fields(rule)
        }
        packed = io.BytesIO()
        np.savez(packed, allow_pickle=False, **arrays)
        files = {DESCRIPTION: json.dumps(description, indent=1, allow_nan=False).encode(), ARRAYS: packed.getvalue()}
        return files | ({_WHOLE_RULER: json.dumps(self.whole_ruler.to_dict()).encode()} if self.whole_ruler else {})

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Self:
        try:
            description = json.loads(files[DESCRIPTION])
            if description["format"] > FORMAT:
                raise RunError(
                    f"This model has format {description['format']}, but this version reads formats up to {FORMAT}. "
                    "Upgrade rai-tracker."
                )
            with np.load(io.BytesIO(files[ARRAYS]), allow_pickle=False) as arrays:
                rules = {
                    name: RULES[kind](**{part.name: arrays[f"{name}.{part.name}"] for part in fields(RULES[kind])})
                    for name, kind in description["rules"].items()
                }
            return cls(
                algorithm=description["algorithm"],
                encoder=Encoder.from_dict(description["encoder"]),
                ruler=Encoder.from_dict(description["ruler"]) if description.get("ruler") else None,
                whole_ruler=Encoder.from_dict(json.loads(files[_WHOLE_RULER])) if _WHOLE_RULER in files else None,
                rule=rules["rule"],
                blind_rule=rules.get("blind_rule"),
                agreement=description["agreement"],
                audited=description["audited"],
                cluster_sizes={int(cluster): rows for cluster, rows in description["cluster_sizes"].items()},
                baselines=description["baselines"],
                names={int(cluster): name for cluster, name in description.get("names", {}).items()},
                screened=description.get("screened", False),
            )
        except DataError:
            raise
        except (KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise RunError(
                f"The model's files are damaged or incomplete ({type(error).__name__}: {error}). "
                "Restore them from a copy, or fit the model again."
            ) from error


def group_indicators(audited: Mapping[str, list[int]], codes: Mapping[str, np.ndarray]) -> np.ndarray:
    """Rows by counted groups, true for a row's own. A group that is new or was too small sets none."""
    return np.hstack([codes[name][:, None] == np.array(groups) for name, groups in audited.items()])
