"""A campaign as it stands: the sum of the changes that are not undone."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import attrs

from acs_core.campaign.column_names import matched, selected
from acs_core.campaign.records import Change, PlannedRun, PreviousModelScore, Round
from acs_core.campaign.settings import Settings
from acs_core.campaign.store.rows import Label, StoredColumn, StoredRow, as_data
from acs_core.data.data import Data, _natural
from acs_core.errors import AcsError, unknown


@attrs.frozen(kw_only=True)
class StoredDelivery:
    """What is kept of a delivery beside its rows. ``digest`` knows the same table again."""

    change: int = 0
    round: int
    source: str
    digest: str
    repeats: int
    scored: int
    correct: int
    expected: float | None
    warnings: Sequence[str]


@attrs.frozen(kw_only=True)
class StoredPlan:
    """A stored plan: the settings that it answered, its figures, and its run sheet."""

    change: int = 0
    round: int
    request: dict[str, Any]
    advice: dict[str, Any]
    runs: tuple[PlannedRun, ...]


@attrs.frozen(eq=False, slots=False, kw_only=True)
class CampaignState:
    """Everything but the cache. Only ``changes`` and ``issued`` include what was undone.

    Attributes:
        reverses: For each undo or redo, the change that it reverses.
        made_with: For each change, the versions of the software and the methods that it used.
        versions: Every version of every row, oldest first.
    """

    changes: tuple[Change, ...] = ()
    reverses: dict[int, int] = attrs.Factory(dict)
    made_with: dict[int, dict[str, str]] = attrs.Factory(dict)
    settings: Settings = attrs.Factory(Settings)
    columns: tuple[StoredColumn, ...] = ()
    versions: tuple[StoredRow, ...] = ()
    receipts: tuple[StoredDelivery, ...] = ()
    issued: tuple[StoredPlan, ...] = ()

    @cached_property
    def latest(self) -> dict[int, StoredRow]:
        """Each row as it now is, withdrawn or not, by number."""
        return {row.number: row for row in self.versions}

    @cached_property
    def rows(self) -> list[StoredRow]:
        """The rows that count, in the order in which they came."""
        return [row for row in self.latest.values() if not row.withdrawn]

    @cached_property
    def by_id(self) -> dict[str, StoredRow]:
        """Each row, withdrawn or not, by ID."""
        return {row.id: row for row in self.latest.values()}

    @cached_property
    def classes(self) -> tuple[Label, ...]:
        """Those declared and those with rows. A misspelt class goes with its last row."""
        labels = (*self.settings.classes, *(row.label for row in self.rows))
        return tuple(sorted({str(label): label for label in labels}.values(), key=_natural))

    @cached_property
    def plans(self) -> list[StoredPlan]:
        """The plans that are not undone, oldest first."""
        undone = {change.number for change in self.changes if change.undone}
        return [plan for plan in self.issued if plan.change not in undone]

    @cached_property
    def runs(self) -> dict[str, Label]:
        """The class of each ID that was ever on a run sheet, which may be in the lab by now."""
        return {run.id: run.label for plan in self.issued for run in plan.runs}

    @property
    def open_round(self) -> int:
        """The round that a delivery joins. The first table is closed from the start."""
        first = (row.round + 1 for row in self.versions if row.change == 1)
        planned, told = (p.round for p in self.plans), (r.round for r in self.receipts)
        return max([1, *first, *planned, *told])

    @property
    def next_round(self) -> int:
        """The round that a plan is for: the open one, until that has had a delivery."""
        return max(self.open_round, max((row.round for row in self.versions), default=0) + 1)

    @property
    def label(self) -> str:
        """The name of the label column."""
        return self.settings.label or "class"

    @cached_property
    def wanted(self) -> list[str]:
        """The features that every delivery must have."""
        return [column.name for column in self.columns if column.name not in self.settings.ignore]

    @cached_property
    def data(self) -> Data:
        """The rows that count, with the features that the classifier uses."""
        whole = as_data(self.rows, self.columns, self.label, self.classes)
        used = self.settings.planning["column"] or self.wanted
        return whole.column(*used) if self.columns and tuple(used) != whole.columns else whole

    def find(self, id: object) -> StoredRow:
        """The row with that ID, or the error that says how to find it."""
        if str(id) not in self.by_id:
            error = unknown("row", str(id), self.by_id)
            raise AcsError(f"{error} `acs campaign export` shows every row's ID.")
        return self.by_id[str(id)]

    def column(self, key: object) -> StoredColumn:
        """The feature with that name, or else at that position in the first table."""
        if not (found := self._column(str(key))):
            raise unknown("feature column", key, (column.name for column in self.columns))
        return found

    def _column(self, key: str) -> StoredColumn | None:
        key = key.strip()
        by_key = {str(c.position): c for c in self.columns} | {c.name: c for c in self.columns}
        loosely = matched([key], [column.name for column in self.columns])
        return by_key.get(key) or (self.columns[loosely[key]] if loosely else None)

    def with_column_names(self, settings: Settings) -> Settings:
        """``settings`` with features by name: a later table may have them in another order."""
        if not self.columns:
            return settings
        ignore = [name for key in settings.ignore for name in self._ignored(key)]
        used = [self.column(key).name for key in settings.planning["column"]]
        for name in set(used).intersection(ignore):
            raise AcsError(f"Column {name!r} cannot be both used and ignored.")
        return settings.changed({"column": used, "ignore": ignore})

    def _ignored(self, key: str) -> list[str]:
        """Features, as --ignore takes it. Any other name stays as it is."""
        if key in self.settings.ignore:
            return [key]
        names = [column.name for column in self.columns]
        by_position = (self._column(part) for part in key.split(",") if part.strip().isdecimal())
        if (columns := list(filter(None, by_position))) and len(columns) == len(key.split(",")):
            return [column.name for column in columns]
        return selected(key, names)

    def heading(self, role: str) -> str:
        """What the campaign's own tables call their column of IDs, rounds or folds."""
        if role == "id" and self.settings.id:
            return self.settings.id
        names = (self.label, self.settings.group, self.settings.id, *(c.name for c in self.columns))
        taken = {name.casefold() for name in names if name}
        while role in taken:
            role = f"acs_{role}"
        return role

    def rounds(self) -> tuple[Round, ...]:
        """Each round that has a plan or has had rows."""
        delivered: dict[int, Counter[Hashable]] = defaultdict(Counter)
        for row in self.latest.values():
            delivered[row.round].update([] if row.withdrawn else [row.label])
        planned = {plan.round: Counter[Hashable](r.label for r in plan.runs) for plan in self.plans}
        receipts = defaultdict(list)
        for receipt in self.receipts:
            receipts[receipt.round].append(receipt)
        return tuple(
            Round(
                number=number,
                planned=planned.get(number),
                delivered=delivered[number],
                trial=_together(receipts[number]),
                warnings=tuple(dict.fromkeys(w for r in receipts[number] for w in r.warnings)),
            )
            for number in sorted({*delivered, *planned})
        )


def _together(receipts: list[StoredDelivery]) -> PreviousModelScore | None:
    tried = [receipt for receipt in receipts if receipt.scored]
    if not tried:
        return None
    expected = [each.expected for each in tried if each.expected is not None]
    return PreviousModelScore(
        rows=sum(each.scored for each in tried),
        correct=sum(each.correct for each in tried),
        expected=sum(expected) if len(expected) == len(tried) else None,
    )
