"""Which revision of each run an MLflow has received."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from rai_tracker.store.store import Store

OWN = "local"
"""The destination of the store's own database, which stays the same when the store moves."""
_WORKSPACE = "#workspace="


class Destination(NamedTuple):
    """An MLflow, and the workspace in it. The store keeps the two as one text."""

    address: str
    workspace: str | None

    @classmethod
    def parse(cls, text: str) -> Self:
        address, _, workspace = text.partition(_WORKSPACE)
        return cls(address, workspace or None)

    def __str__(self) -> str:
        return self.address if self.workspace in (None, "default") else f"{self.address}{_WORKSPACE}{self.workspace}"


@dataclass(frozen=True)
class Ledger:
    store: Store
    destination: str

    def pending(self, family: str) -> list[tuple[str, int]]:
        """Keys and revisions still to publish: trials in order, and their sweep last, as it links to them."""
        return self.store.query(
            "SELECT runs.key, runs.revision FROM runs "
            "LEFT JOIN publications p ON p.key = runs.key AND p.destination = ? "
            "WHERE family = ? AND runs.revision > coalesce(p.revision, 0) ORDER BY number IS NULL, number",
            self.destination,
            family,
        )

    def run_id(self, key: str) -> str | None:
        rows = self.store.query(
            "SELECT run_id FROM publications WHERE key = ? AND destination = ?", key, self.destination
        )
        return rows[0][0] if rows else None

    def mark(self, key: str, run_id: str, revision: int) -> None:
        self.store.query("REPLACE INTO publications VALUES (?, ?, ?, ?)", key, self.destination, run_id, revision)

    def keep_only(self, family: str, run_ids: Mapping[str, str]) -> None:
        """Forget what MLflow turns out not to have, as after its database was replaced."""
        claimed = self.store.query(
            "SELECT key, run_id FROM publications JOIN runs USING (key) WHERE family = ? AND destination = ?",
            family,
            self.destination,
        )
        gone = [(key, self.destination) for key, run_id in claimed if run_ids.get(key) != run_id]
        with self.store.transaction() as database:
            database.executemany("DELETE FROM publications WHERE key = ? AND destination = ?", gone)


def known_destinations(store: Store, family: str) -> list[tuple[Destination, str | None]]:
    """Where the family has been published, each with the id of one of its runs there; then where it is meant for."""
    rows = store.query(
        "SELECT destination, min(run_id) FROM publications JOIN runs USING (key) WHERE family = ? GROUP BY destination",
        family,
    )
    rows += store.query("SELECT destination, NULL FROM origins WHERE key = ?", family)
    return [(Destination.parse(text), run_id) for text, run_id in rows]
