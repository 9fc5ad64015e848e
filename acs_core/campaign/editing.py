"""Changes to what a campaign has already. Each adds to the file, and can be undone."""

import math
import sqlite3
from collections.abc import Hashable, Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import Any

import attrs

from acs_core import shell
from acs_core.campaign import column_names
from acs_core.campaign.folds import at_home, dealt
from acs_core.campaign.records import Change
from acs_core.campaign.settings import Settings
from acs_core.campaign.store import ledger
from acs_core.campaign.store.rows import Cell, StoredColumn, packed
from acs_core.campaign.store.state import CampaignState
from acs_core.cells import is_missing
from acs_core.diagnostics import Diagnostic
from acs_core.errors import AcsError, listed, unknown
from acs_core.models.learnable import check_classes
from acs_core.option_kinds import in_words


def change_settings(db: sqlite3.Connection, given: Mapping[str, Any]) -> tuple[Change, list[str]]:
    """Store the settings that differ, and give the warnings. Other folds deal every row again."""
    before = ledger.read(db)
    settings = before.with_column_names(before.settings.changed(given))
    held = {str(row.label): row.label for row in before.versions}
    settings = attrs.evolve(settings, classes=[held.get(str(c), c) for c in settings.classes])
    changes = settings.differences(before.settings)
    if not changes:
        return _nothing("set", "The settings are as they were"), []
    if before.versions and (settings.group is None) != (before.settings.group is None):
        raise AcsError(
            "Groups cannot be brought in or dropped once there are rows. Start a new campaign "
            "from `acs campaign export --notes`, with or without --group."
        )
    state = attrs.evolve(before, settings=settings)
    for role in (role for role in ("label", "id", "group") if changes.get(role)):
        _check_heading(role, changes[role], state)
    if changes.keys() & {"classes", "ignore", "column"}:
        check_classes(state.data)
    settings.check(changes, state.data)
    rows = []
    if "folds" in changes:
        rows = dealt(state.rows, (), settings)
        gone = [row for row in state.latest.values() if row.withdrawn]
        rows += dealt(gone, rows, settings)
    summary = _described(before.settings, settings) + (", and dealt every row again" * bool(rows))
    change = ledger.append(db, "set", summary, settings=changes, rows=rows)
    return change, list(_slips(set(settings.ignore) - set(before.settings.ignore), state))


def _check_heading(role: str, name: str, state: CampaignState) -> None:
    """Refuse a name that would give run sheets and exports two columns with one heading."""
    if column_names.matched([name], [column.name for column in state.columns]):
        raise AcsError(
            f"Column {name!r} came in as a feature, so it cannot be the {role} now. Stop using it "
            f"with --ignore {shell.quote(name)}, or start a new campaign with "
            f"--{role} {shell.quote(name)}."
        )
    others = {"label": state.label, "id": state.settings.id, "group": state.settings.group}
    for other, taken in others.items():
        if other != role and taken and column_names.matched([name], [taken]):
            raise AcsError(f"Column {name!r} cannot be both the {other} and the {role}.")


def _slips(ignored: Iterable[str], state: CampaignState) -> Iterator[Diagnostic]:
    """A column may be ignored before any table has it, so a mistyped one is only pointed out."""
    for name in sorted(set(ignored) - {column.name for column in state.columns}):
        for near in get_close_matches(name, state.wanted, n=1, cutoff=0.75):
            said = f"No feature is called {name!r}, so none is left out. Did you mean {near!r}?"
            yield Diagnostic("unknown-column", said, [name])


def setting_in_words(name: str, value: Any) -> str:
    """A setting's value, much as it is typed."""
    return f"{100 * value:g}%" if name == "target" else in_words(value)


def _described(before: Settings, after: Settings) -> str:
    old, new = before.keywords(), after.keywords()
    changed = {name: new.get(name) for name in old | new if old.get(name) != new.get(name)}
    cleared = [name for name, value in changed.items() if value in (None, [], {})]
    given = [f"{k} to {setting_in_words(k, v)}" for k, v in changed.items() if k not in cleared]
    said = [f"Set {'; '.join(given)}"] if given else []
    return ". ".join(said + ([f"Cleared {listed(cleared)}"] if cleared else []))


def correct(
    db: sqlite3.Connection,
    id: object,
    label: Hashable | None,
    values: Mapping[Any, Any],
    group: object,
) -> Change:
    """Give one row another class, group or readings. It keeps its round."""
    state = ledger.read(db)
    row = held = state.find(id)
    if label is None and group is None and not values:
        raise AcsError(
            "Say what to correct: --class NAME, --value COLUMN=VALUE or --specimen NAME."
        )
    said, cells = [], held.cells
    if label is not None and str(label) != str(held.label):
        classes = {str(each): each for each in state.classes}
        if str(label) not in classes:
            error = unknown("class", str(label), classes)
            raise AcsError(f"{error} Declare a new one first with `acs campaign set --classes`.")
        row = attrs.evolve(row, label=classes[str(label)])
        said.append(f"class from {held.label} to {label}")
    if group is not None and str(group) != held.specimen:
        if held.specimen is None:
            raise AcsError("The campaign's rows have no groups, so there is none to correct.")
        row = attrs.evolve(row, specimen=str(group))
        said.append(f"group from {held.specimen} to {group}")
    for key, value in values.items():
        column = state.column(key)
        j, cell = state.columns.index(column), _cell(column, value)
        if cell != cells[j]:
            said.append(f"{column.name} from {shown(cells[j])} to {shown(cell)}")
            cells[j] = cell
    if not said:
        return _nothing("correct", f"{held.id} is like that already")
    rows = at_home([attrs.evolve(row, readings=packed(cells))], state)
    return ledger.append(db, "correct", f"Corrected {held.id}: {'; '.join(said)}", rows=rows)


def withdraw(
    db: sqlite3.Connection, ids: Iterable[object], reason: str | None, *, withdrawn: bool
) -> Change:
    """Stop counting rows, or count them again. No other row changes fold."""
    state = ledger.read(db)
    kind, did = ("withdraw", "Withdrew") if withdrawn else ("restore", "Restored")
    named = {row.id: row for row in map(state.find, ids)}
    if not named:
        raise AcsError(f"Give the ID of a row to {kind}. `acs campaign export` shows them.")
    rows = [
        attrs.evolve(r, withdrawn=withdrawn) for r in named.values() if r.withdrawn != withdrawn
    ]
    if not rows:
        return _nothing(kind, f"{'Already' if withdrawn else 'Not'} withdrawn: {listed(named)}")
    summary = f"{did} {listed(row.id for row in rows)}" + (f" ({reason})" if reason else "")
    return ledger.append(db, kind, summary, rows=rows)


def undo(db: sqlite3.Connection) -> Change:
    """Reverse the latest change that stands."""
    last = _standing(ledger.read(db))[-1]
    if last.kind == "new":
        raise AcsError("There is nothing to undo: the campaign is as it was made.")
    return ledger.append(db, "undo", f"Undid: {last.summary}", reverses=last.number)


def redo(db: sqlite3.Connection) -> Change:
    """Reverse the latest undo, if nothing has been built on it."""
    state = ledger.read(db)
    undos = [each for each in state.changes if each.kind == "undo" and not each.undone]
    if not undos or (undos[-1].number or 0) < (_standing(state)[-1].number or 0):
        raise AcsError(
            "There is nothing to redo: only an undo with no other change after it can be. "
            "`acs campaign export --everything` has every row that was ever told."
        )
    summary = undos[-1].summary.replace("Undid", "Redid", 1)
    return ledger.append(db, "redo", summary, reverses=undos[-1].number)


def shown(cell: Cell) -> str:
    """A reading, for a message."""
    return "missing" if cell is None else cell if isinstance(cell, str) else f"{cell:.12g}"


def _standing(state: CampaignState) -> list[Change]:
    return [each for each in state.changes if not each.undone and each.number not in state.reverses]


def _nothing(kind: str, summary: str) -> Change:
    return Change(number=None, kind=kind, time="", summary=summary)


def _cell(column: StoredColumn, value: Any) -> Cell:
    if is_missing(value):
        return None
    if column.kind == "text":
        return str(value).strip()
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.inf
    if not math.isfinite(number):
        raise AcsError(f"Column {column.name!r} holds numbers, such as 1.25, not {value!r}.")
    return number
