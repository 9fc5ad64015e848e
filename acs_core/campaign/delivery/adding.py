"""Rows coming in: a campaign's first table, and each delivery."""

import re
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

import attrs

from acs_core.auditing.detection import check_accept
from acs_core.auditing.screening import screen
from acs_core.campaign import column_names
from acs_core.campaign.cached_fits import history_of, method_versions
from acs_core.campaign.delivery.checks import (
    DeliveryChecks,
    check_delivery,
    check_history,
    history_warning,
)
from acs_core.campaign.delivery.class_names import with_known_classes
from acs_core.campaign.delivery.incoming import IncomingRows
from acs_core.campaign.delivery.reading import read_sheet
from acs_core.campaign.delivery.row_matching import RowMatches, check_whole, digest, sort_out
from acs_core.campaign.folds import at_home, placed
from acs_core.campaign.records import Delivery, PreviousModelScore, Round
from acs_core.campaign.settings import ONE_FILE, READING, Settings
from acs_core.campaign.store import connection, ledger
from acs_core.campaign.store.rows import StoredRow, packed
from acs_core.campaign.store.state import CampaignState, StoredDelivery
from acs_core.data import Data
from acs_core.diagnostics import Diagnostic
from acs_core.errors import AcsError, listed
from acs_core.io.tables.records import Roles
from acs_core.io.tables.source import Source
from acs_core.models.learnable import check_classes

_READING = {*attrs.fields_dict(Roles), *READING}


def first_sheet(source: Data | Source | None, given: Mapping[str, Any]) -> IncomingRows:
    """The table that a campaign starts from, read with those of ``given`` that are about it."""
    if source is None:
        return IncomingRows(name="no table")
    sheet = read_sheet(source, CampaignState(), {k: v for k, v in given.items() if k in _READING})
    check_whole(sheet)
    return sheet


def start(
    db: sqlite3.Connection, path: Path, sheet: IncomingRows, given: Mapping[str, Any]
) -> tuple[str, ...]:
    """Write a new campaign's first change, and return the warnings. Every row is kept."""
    kept = {k: v for k, v in given.items() if k not in ONE_FILE or not sheet.columns}
    settings = _learned(Settings().changed(kept), sheet)
    state = CampaignState(settings=settings, columns=sheet.columns, samples=sheet.samples)
    spelt = {str(label): label for label in (*settings.classes, *(r.label for r in sheet.rows))}
    once = {row.id or i: row for i, row in enumerate(sheet.rows)}.values()
    rows = placed([attrs.evolve(row, label=spelt[str(row.label)]) for row in once], state, 1)
    state = attrs.evolve(state, versions=tuple(rows))
    state = attrs.evolve(state, settings=state.with_column_names(settings))
    if not sheet.rows and len(state.classes) < 2:
        raise AcsError(
            "A campaign needs two classes or more. Start it --from a table, or name them with "
            "--classes A,B."
        )
    check_classes(state.data)
    state.settings.check(state.settings.stored(), state.data)
    history = history_of(state)
    if state.columns:
        check_accept(state.settings.planning["accept"], history.data)
    noticed = attrs.evolve(history, data=attrs.evolve(history.data, warnings=sheet.warnings))
    standing = screen(noticed, campaign=path).warnings
    source, last = PurePath(sheet.name).name, max((row.round for row in rows), default=0)
    checked = {last: DeliveryChecks()} | check_history(history, state) if rows else {}
    receipts = [
        _receipt(sheet, n, (*(standing if n == last else ()), *each.warnings), trial=each.trial)
        for n, each in checked.items()
    ]
    ledger.append(
        db,
        "new",
        f"Started with {_rows(len(rows))} from {source}" if rows else "Started with no rows",
        settings=state.settings.stored(),
        columns=sheet.columns,
        rows=rows,
        samples=sheet.samples,
        receipts=receipts,
        methods=method_versions(state, sampler=True),
    )
    return (*standing, *history_warning(checked))


def tell(
    db: sqlite3.Connection,
    path: Path,
    source: Data | Source,
    given: Mapping[str, Any],
    *,
    correct: bool,
    keep_repeats: bool,
    new_round: bool,
    read_as: Mapping[str, object],
    new_classes: Collection[str],
) -> Delivery:
    """Add a table's new rows to the open round, and check them."""
    before = ledger.read(db)
    sheet = _without_blanks(read_sheet(source, before, given))
    sheet = with_known_classes(sheet, before, read_as, new_classes)
    found = sort_out(sheet, before, keep_repeats)
    state = attrs.evolve(before, samples={**before.samples, **sheet.samples})
    if found.new and not before.columns:
        lasting = given.keys() & _READING - {*ONE_FILE, "ignore"}
        settings = _learned(before.settings.changed({k: given[k] for k in lasting}), sheet)
        state = attrs.evolve(state, columns=sheet.columns, settings=settings)
    round = before.next_round if new_round and found.new else before.open_round
    change = len(before.changes) + 1  # by which the cache will know these rows
    corrected = [attrs.evolve(row, change=change) for row, _ in found.corrections]
    fixed = at_home(corrected, state) if correct else []
    state = attrs.evolve(state, versions=(*state.versions, *fixed))
    new = [attrs.evolve(_in_planned_block(row, state), change=change) for row in found.new]
    added = placed(new, state, round)
    state = attrs.evolve(state, versions=(*state.versions, *added))
    if added and not before.columns:
        state = attrs.evolve(state, settings=state.with_column_names(state.settings))
    checks = DeliveryChecks()
    if added:
        checks = check_delivery(state, len(added), round, path, connection.cached(db))
        connection.cache(db, checks.fits)
    warnings = (*sheet.warnings, *_about_rows(found, added, state), *checks.warnings)
    round = max([round, *(row.round for row in added)])
    if added or fixed:
        kept = (*warnings, *_not_yet_said(checks.findings, before))
        receipt = _receipt(sheet, round, kept, found.by_content, checks.trial)
        told = {row.cells[0] for row in (*fixed, *added)}
        did = [f"added {_rows(len(added))} to round {round}"] if added else []
        did += [f"corrected {listed(row.id for row in fixed)}"] if fixed else []
        ledger.append(
            db,
            "tell",
            f"{receipt.source}: {' and '.join(did)}",
            settings=state.settings.differences(before.settings),
            columns=() if before.columns else state.columns,
            rows=[*fixed, *added],
            samples={d: each for d, each in sheet.samples.items() if d in told},
            receipts=[receipt],
            methods=checks.methods,
        )
        state = attrs.evolve(state, receipts=(*state.receipts, receipt))
    nothing = Round(number=round, planned=None, delivered=Counter(), trial=None, warnings=())
    return Delivery(
        source=sheet.name,
        added=len(added),
        repeats=found.repeats,
        by_content=found.by_content,
        withdrawn=tuple(found.withdrawn),
        blank=sheet.blank,
        corrections=tuple(correction for _, correction in found.corrections),
        corrected=bool(fixed),
        new_classes=tuple(label for label in state.classes if label not in before.classes),
        trial=checks.trial,
        round=next((each for each in state.rounds() if each.number == round), nothing),
        rows=len(state.rows),
        warnings=(*warnings, *checks.findings),
    )


def _learned(settings: Settings, sheet: IncomingRows) -> Settings:
    """With what a first table shows of how to read the later ones."""
    if not sheet.learned:
        return settings
    learned = dict(sheet.learned)
    asides = learned.pop("asides", [])
    learned["classes"] = [*settings.classes, *learned["classes"]]
    learned.setdefault("ignore", [])
    keys = (key for key in settings.ignore if not re.fullmatch(r"[-\d, ]+", key))  # no positions
    by_name = [name for key in keys for name in column_names.selected(key, learned["ignore"])]
    learned["ignore"] = [*by_name, *learned["ignore"]]
    if sheet.rows and sheet.rows[0].fold >= 0:
        learned["folds"] = max(2, *(row.fold + 1 for row in sheet.rows))
    return attrs.evolve(settings.changed(learned | {"text": None}), asides=asides)


def _without_blanks(sheet: IncomingRows) -> IncomingRows:
    """A line with nothing but "n/a" was not delivered either."""
    kept = [i for i, row in enumerate(sheet.rows) if any(cell is not None for cell in row.cells)]
    return attrs.evolve(
        sheet,
        rows=[sheet.rows[i] for i in kept],
        blank=sheet.blank + len(sheet.rows) - len(kept),
        where=lambda row: sheet.where(kept[row]),
    )


def _in_planned_block(row: StoredRow, state: CampaignState) -> StoredRow:
    """A row that names no block has that of its line on the run sheet."""
    run = state.runs.get(row.id)
    if run is None or run.block is None:
        return row
    return attrs.evolve(row, notes=packed({state.heading("block"): run.block} | row.noted))


def _about_rows(
    found: RowMatches, added: Sequence[StoredRow], state: CampaignState
) -> Iterator[Diagnostic]:
    if found.twins:
        yield Diagnostic(
            "repeated-readings",
            "Kept as new, but with exactly the readings of another row: "
            f"{listed(added[i].id for i in found.twins)}. Check that nothing was pasted twice.",
        )
    block = state.settings.block
    if block and not all(state.cells(block, added)):
        said = f"Some rows have no {block!r}, so their round is taken as their block."
        yield Diagnostic("no-block", said, [block])
    planned = {id: run.label for id, run in state.runs.items()}
    if others := [row.id for row in found.new if planned.get(row.id, row.label) != row.label]:
        yield Diagnostic(
            "off-plan-class",
            f"The class of {listed(others)} is not the one on the run sheet, and is kept as told. "
            "Check that no column was sorted by itself.",
        )


def _not_yet_said(findings: Sequence[str], state: CampaignState) -> list[str]:
    """A finding that stands is kept only with the delivery that brought it."""

    def about(warning: str) -> object:
        return (warning.kind, warning.columns) if isinstance(warning, Diagnostic) else warning

    said = {about(warning) for receipt in state.receipts for warning in receipt.warnings}
    return [each for each in findings if about(each) not in said]


def _receipt(
    sheet: IncomingRows,
    round: int,
    warnings: Sequence[str],
    repeats: int = 0,
    trial: PreviousModelScore | None = None,
) -> StoredDelivery:
    return StoredDelivery(
        round=round,
        source=PurePath(sheet.name).name.encode(errors="backslashreplace").decode(),
        digest=digest(sheet),
        repeats=repeats,
        scored=trial.rows if trial else 0,
        correct=trial.correct if trial else 0,
        expected=trial.expected if trial else None,
        warnings=tuple(warnings),
    )


def _rows(count: int) -> str:
    return f"{count:,} row{'' if count == 1 else 's'}"
