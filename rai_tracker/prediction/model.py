"""A fitted clustering that can place new rows: JSON and plain arrays, holding none of the rows it was fitted on."""

from __future__ import annotations

import zipfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd

from rai_tracker.data.columns.values import Values
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.encoding.groups import GroupRule
from rai_tracker.data.encoding.typed import SqlRow, TypedTable
from rai_tracker.errors import ConfigError, DataError, RunError
from rai_tracker.prediction.formats import packed, unpacked
from rai_tracker.rules.rule import Rule, rule_kinds

if TYPE_CHECKING:
    from rai_tracker.data.dataset import Dataset

_STORED_AS_THEY_ARE = ("algorithm", "learned", "agreement", "audited", "baselines", "screened", "is_coarse")
_BY_CLUSTER = ("cluster_sizes", "names")


class Scoring(NamedTuple):
    """The encoder that a model's run was scored with, as JSON. Placing a row never reads it."""

    published: dict[str, Any] | None = None
    """None where that is the model's own."""
    local: dict[str, Any] | None = None
    """With its rare values and exact figures. Only the local store has it."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    algorithm: str
    encoder: Encoder
    """From raw rows to the columns that the rule reads."""
    rule: Rule
    blind_rule: Rule | None
    """Where `rule` reads the groups, the one that does without."""
    learned: bool
    """Whether the rule only imitates the labels."""
    agreement: float
    """The adjusted Rand index between the rule and the labels: on held-out rows, where the rule is learned."""
    audited: dict[str, list[int]]
    """Per audited grouping, the codes of the groups that were large enough to count."""
    cluster_sizes: dict[int, int]
    """At the fit, noise included."""
    baselines: dict[str, dict[str, Any]]
    """How each feature was spread at the fit."""
    scoring: Scoring = field(default_factory=Scoring)
    names: dict[int, str] = field(default_factory=dict)
    """Of the clusters that the user has named. Numbers are those of `rule.clusters`, and may have holes."""
    screened: bool = True
    """It holds no value that few rows hold, which release 1.0 did not ensure."""
    is_coarse: bool = True
    """Its figures are rounded so that no row shows, which releases 1 and 2 did not do."""

    @property
    def scoring_encoder(self) -> Encoder:
        """For scoring other rows as the model's run was scored."""
        stored = self.scoring.local or self.scoring.published
        return Encoder.from_dict(stored) if stored else self.encoder

    @property
    def needs_sensitive(self) -> tuple[str, ...]:
        """The columns whose groups steer the rule."""
        return replace(self.encoder, rules=self._audited_rules).sensitive_columns if self.rule.reads_groups else ()

    @property
    def _audited_rules(self) -> tuple[GroupRule, ...]:
        return tuple(rule for rule in self.encoder.rules if rule.name in self.audited)

    def predict(self, raw_frame: pd.DataFrame | np.ndarray, *, ignore_groups: bool = False) -> np.ndarray:
        """Each row's cluster; -1 for noise, and for a row with no feature at all."""
        return self.predict_values(self._read(raw_frame, ignore_groups), ignore_groups=ignore_groups)

    def predict_values(self, values: Mapping[str, Values], *, ignore_groups: bool) -> np.ndarray:
        """`predict` for columns that are already read."""
        rule, table = self._rule_and_table(values, ignore_groups)
        labels, gaps = rule.place(table), self.encoder.unanswered(values)
        return labels if gaps is None else np.where(gaps, -1, labels)

    def place(self, dataset: Dataset, *, ignore_groups: bool = False) -> np.ndarray:
        """`predict` for the rows that it was fitted on, or for others that were prepared with one of its encoders."""
        rule = self.blind_rule if ignore_groups and self.blind_rule else self._rule(list(dataset.table), False)
        table, codes = dataset.typed_by(self.encoder), {grouping.name: grouping.codes for grouping in dataset.groupings}
        return rule.place(table.with_groups(codes, self.audited) if rule.reads_groups else table)

    def explain(self, raw_frame: pd.DataFrame | np.ndarray, *, ignore_groups: bool = False) -> pd.DataFrame:
        """Each row's `cluster`, `why` it is there, the `runner_up` and any `probability`, under the frame's index."""
        table = self.explain_values(self._read(raw_frame, ignore_groups), ignore_groups=ignore_groups)
        return table.set_axis(raw_frame.index) if isinstance(raw_frame, pd.DataFrame) else table

    def explain_values(self, values: Mapping[str, Values], *, ignore_groups: bool) -> pd.DataFrame:
        """From the same arithmetic that places the rows. A model of one cluster has no runner-up."""
        rule, table = self._rule_and_table(values, ignore_groups)
        affinities = rule.affinities(table)
        best = rule.best(affinities)
        labels, is_rival = rule.clusters[best].astype(np.int32), rule.clusters != rule.clusters[best, None]
        second = np.where(is_rival, affinities, -np.inf).argmax(axis=1)
        why = rule.why(table, values, best, second) if is_rival.any() else ["the only cluster"] * len(table)
        runner_up = pd.arrays.IntegerArray(rule.clusters[second].astype(np.int32), ~is_rival.any(axis=1))
        columns = {
            "cluster": labels,
            **self.segment_column(labels),
            "why": pd.array(why, "str"),
            "runner_up": runner_up,
        }
        if rule.has_probability:
            odds = np.exp(affinities - affinities.max(axis=1, keepdims=True))
            columns["probability"] = np.round(odds.sum(axis=1, where=~is_rival) / odds.sum(axis=1), 4)
        explained = pd.DataFrame(columns)
        if (gaps := self.encoder.unanswered(values)) is not None:
            explained.loc[gaps, explained.columns[1:]] = None
            explained.loc[gaps, ["cluster", "why"]] = -1, "nothing to go by"
        return explained

    def segment_column(self, labels: np.ndarray) -> dict[str, pd.Series]:
        """`segment`, with each row's name or a gap. A model without names has no such column."""
        return {"segment": pd.Series(labels).map(self.names).astype("string")} if self.names else {}

    def to_sql(
        self, dialect: str = "duckdb", table: str = "people", *, ignore_groups: bool = False, run: str | None = None
    ) -> str:
        """One SELECT that gives the table's columns and each row's `cluster`. Its header comment names the `run`."""
        from rai_tracker.data.sql.people import PeopleQuery  # A served model has no SQLGlot.
        from rai_tracker.data.sql.query import Query, commented

        encoder, options = self.encoder, self.encoder.layout.options
        query = (
            PeopleQuery(dialect, encoder.readings, options, encoder.summary)
            if encoder.summary
            else Query(dialect, encoder.readings, options)
        )
        rule, groupings = self._rule(encoder.readings, ignore_groups), {rule.name: rule for rule in encoder.rules}
        counted = self.audited if rule.reads_groups else {}
        members = [member for name, groups in counted.items() for member in groupings[name].members_sql(query, groups)]
        origin = f" of the run {commented(run)}" if run else ""
        placed = rule.sql(SqlRow(query, encoder.encodings, members))
        answered = [(f"NOT ({query.is_missing(column)})", "1") for column in encoder.answers]
        return query.placing(
            table,
            query.case([(f"{query.case(answered, '0')} = 0", "-1")], placed) if answered else placed,
            self.names,
            about=f"Places each row as rai-tracker's {commented(self.algorithm)} model{origin} does.",
            taken=(*encoder.raw_readings, *encoder.ids, *encoder.outcomes),
        )

    def leaf_rules(self) -> dict[int, str]:
        """Each cluster's exact rule in words, where the model is a tree."""
        return self.rule.cluster_words(self.encoder.encodings)

    def group_codes(self, values: Mapping[str, Values]) -> dict[str, np.ndarray]:
        """Each row's group (-1 for a new one), per audited grouping whose columns are at hand."""
        return {rule.name: rule.known_codes(values) for rule in self._audited_rules if set(rule.columns) <= set(values)}

    def _read(self, frame: Any, ignore_groups: bool) -> dict[str, Values]:
        return self.encoder.read(frame, () if ignore_groups else self.needs_sensitive)

    def _rule(self, columns: Collection[str], ignore_groups: bool) -> Rule:
        """The one that places rows with these columns, unless the model cannot honour the request."""
        if not ignore_groups:
            if absent := [name for name in self.needs_sensitive if name not in columns]:
                raise DataError(
                    f"This {self.algorithm} model uses {', '.join(map(repr, absent))} to place people fairly, but "
                    "the table lacks it. Add the column, or pass --ignore-groups, which usually leaves the clusters "
                    "less balanced."
                )
            return self.rule
        if both := [name for name in self.encoder.sensitive_columns if name in self.encoder.features]:
            raise ConfigError(
                f"--ignore-groups cannot leave out {', '.join(map(repr, both))}, which this model clusters on. "
                "Fit a model that has no sensitive column among its features."
            )
        if self.rule.reads_groups and self.blind_rule is None:
            raise ConfigError(f"This {self.algorithm} model cannot place rows without their groups. Add the column.")
        return self.blind_rule or self.rule

    def _rule_and_table(self, values: Mapping[str, Values], ignore_groups: bool) -> tuple[Rule, TypedTable]:
        rule, table = self._rule(values, ignore_groups), self.encoder.encode(values)
        return rule, table.with_groups(self.group_codes(values), self.audited) if rule.reads_groups else table

    def to_files(self) -> dict[str, bytes]:
        rules = {name: rule for name, rule in (("rule", self.rule), ("blind_rule", self.blind_rule)) if rule}
        description = {name: getattr(self, name) for name in (*_STORED_AS_THEY_ARE, *_BY_CLUSTER)} | {
            "needs_sensitive": self.needs_sensitive,
            "rules": {name: rule.kind for name, rule in rules.items()},
            "encoder": self.encoder.to_dict(),
            "scoring_encoder": self.scoring.published,
        }
        arrays = {
            f"{name}.{part.name}": getattr(rule, part.name) for name, rule in rules.items() for part in fields(rule)
        }
        return packed(description, arrays, self.scoring.local)

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Self:
        try:
            description, arrays, local_scoring = unpacked(files)
            kinds = {name: rule_kinds()[kind] for name, kind in description["rules"].items()}
            rules = {
                name: kind(**{part.name: arrays[f"{name}.{part.name}"] for part in fields(kind)})
                for name, kind in kinds.items()
            }
            plain = {name: description[name] for name in _STORED_AS_THEY_ARE}
            plain |= {name: {int(key): own for key, own in description[name].items()} for name in _BY_CLUSTER}
            return cls(
                **plain,
                encoder=Encoder.from_dict(description["encoder"]),
                scoring=Scoring(description["scoring_encoder"], local_scoring),
                rule=rules["rule"],
                blind_rule=rules.get("blind_rule"),
            )
        except (KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise RunError(
                f"The model's files are damaged or incomplete ({type(error).__name__}: {error}). "
                "Restore them from a copy, or fit the model again."
            ) from error
