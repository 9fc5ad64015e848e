"""A table or a ``Data``, as rows in the campaign's own columns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from acs_core.campaign import column_names
from acs_core.campaign.delivery.reading import open_table
from acs_core.campaign.settings import as_list
from acs_core.campaign.store.rows import (
    Cell,
    Label,
    StoredColumn,
    StoredRow,
    cells_of,
    packed,
    storable,
)
from acs_core.campaign.store.state import CampaignState
from acs_core.data import Data
from acs_core.datasets import example_named
from acs_core.diagnostics import Diagnostic
from acs_core.errors import AcsError, TableError, listed
from acs_core.evaluation.splitter import Splitter, numbered
from acs_core.io.tables.columns import numbers
from acs_core.io.tables.loading import labelled, remarks, role_columns
from acs_core.io.tables.records import Roles
from acs_core.io.tables.source import Source
from acs_core.io.tables.spelling import LABEL_NAME
from acs_core.io.tables.table import Table

_MOST_FAULTS, _MOST_WORDY_COLUMNS = 12, 4


@attrs.frozen(kw_only=True)
class IncomingRows:
    """A table's rows, not yet compared with those held.

    Attributes:
        rows: Each has its rank among the table's rounds, and its given fold or -1.
        columns: The campaign's features, which its first table decides.
        present: The places of those that the table has.
        blank: Lines with no readings, which are left out.
        where: For messages, the place of a row's label.
        faults: What keeps the table out. They are gathered, so that one message names them all.
        learned: From a first table, the settings that say how to read the next.
    """

    name: str
    rows: Sequence[StoredRow] = ()
    columns: tuple[StoredColumn, ...] = ()
    present: Sequence[int] = ()
    blank: int = 0
    warnings: tuple[Diagnostic, ...] = ()
    where: Callable[[int], str] = "Row {} of the data".format
    learned: dict[str, Any] = attrs.Factory(dict)
    faults: tuple[str, ...] = ()


def refusal(faults: Sequence[str]) -> AcsError:
    """One error for all that is wrong with a table."""
    if len(faults) == 1:
        return AcsError(f"{faults[0]} Nothing was added.")
    lines = [f"{number}. {fault}" for number, fault in enumerate(faults[:_MOST_FAULTS], 1)]
    more = [f"And {len(faults) - _MOST_FAULTS:,} more."] * (len(faults) > _MOST_FAULTS)
    return AcsError("\n".join([f"Nothing was added. Mend {len(faults)} faults:", *lines, *more]))


def read_sheet(
    source: Data | Source, state: CampaignState, given: Mapping[str, Any]
) -> IncomingRows:
    """``given`` holds keywords of ``Data.load``, which override those remembered."""
    if isinstance(source, Data):
        return _from_data(source._ungrouped(), state, given)
    table = open_table(source, state, given)
    keys = {name: given[name] for name in attrs.fields_dict(Roles) if given.get(name) is not None}
    keys["ignore"] = as_list(keys.get("ignore", ()))
    if (example := example_named(source)) and example.round and example.round not in keys["ignore"]:
        keys.setdefault("round", example.round)
    faults: list[str] = []
    try:
        return _from_table(table, state, Roles(**keys), faults)
    except TableError as error:
        raise (refusal([*faults, str(error)]) if faults else error) from None


def _from_table(
    table: Table, state: CampaignState, given: Roles, faults: list[str]
) -> IncomingRows:
    roles, features = _assigned(table, state, given, faults)
    filled = np.zeros(len(table), bool)
    empty = []
    for j in features.values():
        has = np.array(table.cells(j), object) != "" if table.converted([j]) is None else True
        filled |= has
        empty += [] if np.any(has) else [j]
    if not state.changes:  # a campaign starts from just the rows that `acs plan` would read
        filled[:] = True
    if not filled.any() and state.changes:
        return IncomingRows(
            name=table.name, columns=state.columns, blank=len(table), faults=tuple(faults)
        )
    blank = int((~filled).sum())
    table = _typed_as_held(table.take(filled) if blank else table, state, features)
    ignored = [*roles.ignore, *(empty if state.columns else ())]
    table = _without_words(table, state, features, faults)
    read = labelled(table, attrs.evolve(roles, ignore=ignored))
    table = read.table or table
    data = Data._from_table(read)
    asides = {role: read.roles[role] for role in ("round", "fold") if role in read.roles}
    noted = sorted({*map(int, roles.ignore), *asides.values()})
    notes = {table.columns[j]: table.cells(j) for j in noted}
    if state.columns:
        places = {name: read.positions.index(j) for name, j in features.items() if j not in empty}
        sheet = _aligned(data, state, places, notes)
        there = [j for j, column in enumerate(state.columns) if column.name in features]
        sheet = attrs.evolve(sheet, present=there)
    else:
        sheet = _first(data, notes)
        sheet.learned.update(
            {
                role: table.columns[read.roles[role]]
                for role in ("id", "group")
                if role in read.roles
            },
            ignore=[table.columns[int(j)] for j in roles.ignore],
            asides=[table.columns[j] for j in asides.values()],
            numeric=[table.columns[j] for j in sorted(table.as_numbers)] or None,
        )
    return attrs.evolve(
        sheet,
        name=table.name,
        blank=blank,
        faults=tuple(faults),
        where=lambda row: table.where(row, read.roles.get("label")),
    )


def _without_words(
    table: Table, state: CampaignState, features: Mapping[str, int], faults: list[str]
) -> Table:
    """Note each column of numbers that has a word, and read on with those words as missing."""
    wordy: dict[str, str] = {}
    for j in (features[c.name] for c in state.columns if c.kind == "number" and c.name in features):
        try:
            numbers(table, j)
        except TableError as error:
            wordy[table.columns[j]] = str(error)
    faults += list(wordy.values())[:_MOST_WORDY_COLUMNS]
    if more := list(wordy)[_MOST_WORDY_COLUMNS:]:
        faults.append(f"Cells are not numbers in these columns too: {listed(map(repr, more))}.")
    options = attrs.evolve(table.options, numeric=[*table.options.numeric, *wordy])
    return attrs.evolve(table, options=options) if wordy else table


def _assigned(
    table: Table, state: CampaignState, given: Roles, faults: list[str]
) -> tuple[Roles, dict[str, int]]:
    """Each column's role, by position: as given now, or else as remembered. And the features."""
    special, ignored = role_columns(table, given)
    if given.label is not None and table.options.labels is None:
        special["label"] = table.find(given.label)

    def find(names: Iterable[str | None]) -> dict[str, int]:
        found = column_names.matched(filter(None, names), table.columns)
        return {name: j for name, j in found.items() if j not in special.values()}

    features = find(column.name for column in state.columns)
    features = {name: j for name, j in features.items() if j not in ignored}
    if state.changes:
        remembered = {"id": state.heading("id"), "group": state.settings.group}
        remembered["label"] = None if table.options.labels else state.label
        for role, name in remembered.items():
            for j in set(find([name]).values()) - {*features.values(), *ignored}:
                ignored |= {j} if special.setdefault(role, j) != j else set()
        for role, name in (("label", state.settings.label), ("group", state.settings.group)):
            if name and role not in special and not state.columns and not table.options.labels:
                special[role] = table.find(name)  # given to `new`, perhaps as a position
        own = map(state.heading, ("round", "fold") if state.columns else ())
        unused = (
            n for key in state.settings.ignore for n in column_names.selected(key, table.columns)
        )
        aside = find([*unused, *state.settings.asides, *own])
        ignored |= set(aside.values()) - set(features.values())
    taken = {*special.values(), *ignored, *features.values()}
    ignored |= set(remarks(table, given, taken))
    rest = [j for j in range(len(table.columns)) if j not in taken | ignored]
    if state.columns:
        rest = _with_label(table, state, special, [j for j in rest if any(table.cells(j))])
        extra = [table.columns[j] for j in rest]
        faults += column_names.mismatch(table.name, state.wanted, features, extra)
        if not features:
            raise refusal(faults)
        ignored |= set(rest)
    else:
        features = {table.columns[j]: j for j in rest}
    label = special.pop("label", given.label)
    return Roles(label=label, ignore=sorted(ignored), **special), features


def _with_label(
    table: Table, state: CampaignState, special: dict[str, int], rest: list[int]
) -> list[int]:
    """See that there is a label column, and return the columns that are still left over."""
    if "label" in special or table.options.labels:
        return rest
    for j in (j for j in rest if LABEL_NAME.fullmatch(table.columns[j])):
        special["label"] = j
        return [other for other in rest if other != j]
    if not table.has_header:
        raise AcsError(
            f"{table.name} has no header, and columns are matched by name. Nothing was added. "
            f"Put the names above the rows: {listed([state.label, *state.wanted])}."
        )
    raise AcsError(
        f"{table.name} has no column {state.label!r} of classes, so nothing was added. Add it, or "
        f"name it with --label. The columns are {listed(table.columns)}."
    )


def _typed_as_held(table: Table, state: CampaignState, features: Mapping[str, int]) -> Table:
    """With each feature to be read as the kind that it was in the first table."""
    if not state.columns:
        return table
    there = [column for column in state.columns if column.name in features]
    for column in (c for c in there if c.kind == "number" and features[c.name] in table.as_text):
        raise AcsError(
            f"Column {column.name!r} holds numbers in this campaign, so it cannot be --text. "
            "Correct its words, or read them as missing with --numeric."
        )
    lenient = {*column_names.matched(table.options.numeric, table.columns).values()}
    lenient |= {features[column.name] for column in there if column.name not in state.wanted}
    lenient |= {j for name, j in features.items() if name.casefold() == "id"}  # still a feature
    text = {features[column.name] for column in there if column.kind == "text"}
    text |= set(column_names.matched([state.label], table.columns).values())
    options = attrs.evolve(
        table.options,
        text=[table.columns[j] for j in text],
        numeric=[table.columns[j] for j in lenient - text],
    )
    return attrs.evolve(table, options=options)


def _from_data(data: Data, state: CampaignState, given: Mapping[str, Any]) -> IncomingRows:
    for name in given.keys() - {"ignore"}:
        raise AcsError(f"{name}= says how to read a file. Give it to Data.load instead.")
    if (data.weights != 1).any():
        raise AcsError("A campaign holds experiments, one a row, so rows cannot have weights.")
    ignored = [data.columns[data._find(key)] for key in as_list(given.get("ignore", ()))]
    if not state.columns:
        kept = [name for name in data.columns if name not in {*ignored, *state.settings.ignore}]
        sheet = _first(data.column(*kept), {})
        sheet.learned["ignore"] = ignored
        is_grouped = data.groups is not None
        sheet.learned["group"] = (
            (state.settings.group or state.heading("group")) if is_grouped else None
        )
        return sheet
    places = column_names.matched((column.name for column in state.columns), data.columns)
    if data.columns == tuple(map(str, range(len(state.columns)))):  # an array has only an order
        places = {column.name: j for j, column in enumerate(state.columns)}
    known = {*ignored, *state.settings.ignore, *state.settings.asides}
    extra = [n for j, n in enumerate(data.columns) if j not in places.values() and n not in known]
    if faults := column_names.mismatch("The data", state.wanted, places, extra):
        raise refusal(faults)
    return _aligned(attrs.evolve(data, rounds=None, folds=None, warnings=()), state, places, {})


def _first(data: Data, notes: Mapping[str, list[str]]) -> IncomingRows:
    kinds = ("number" if levels is None else "text" for levels in data._levels)
    columns = tuple(map(StoredColumn, data.columns, kinds, data._positions))
    empty: list[Label] = [storable(label) for label, rows in data.counts.items() if not rows]
    return IncomingRows(
        name="the data",
        rows=_rows(data, cells_of(data), notes),
        columns=columns,
        present=range(len(columns)),
        warnings=data.warnings,
        learned={"label": data.label, "classes": empty},
    )


def _aligned(
    data: Data, state: CampaignState, places: Mapping[str, int], notes: Mapping[str, list[str]]
) -> IncomingRows:
    """``places`` has the position in ``data`` of each of the campaign's features that it has."""
    for column in state.columns:
        words = data._levels[places[column.name]] if column.name in places else None
        if words and column.kind == "number":
            raise AcsError(f"Column {column.name!r} holds numbers, and {words[0]!r} is not one.")
    if (data.groups is None) != (state.settings.group is None):
        raise AcsError(
            f"The campaign's rows are grouped by {state.settings.group!r}, and these have no "
            "group. Add that column, or name it with --group."
            if data.groups is None
            else "The campaign's rows have no groups, so these cannot have any. To bring groups "
            "in, start a new campaign with --group from `acs campaign export --notes`."
        )
    order = [(places.get(column.name), column.kind == "text") for column in state.columns]
    readings = (
        [None if j is None else _text(cells[j]) if is_text else cells[j] for j, is_text in order]
        for cells in cells_of(data)
    )
    unused = set(state.settings.ignore)
    warnings = [w for w in data.warnings if not (w.columns and unused.issuperset(w.columns))]
    if gaps := [
        n for n in state.wanted if n not in places or np.isnan(data._values[:, places[n]]).all()
    ]:
        said = f"No row has a value of {listed(map(repr, gaps))}: read as missing."
        warnings.append(Diagnostic("empty-columns", said, gaps))
    if data.folds is not None:
        said = "Only the first table's folds are kept. These rows are dealt into them."
        warnings.append(Diagnostic("folds-dealt", said))
    return IncomingRows(
        name="the data",
        rows=_rows(attrs.evolve(data, folds=None), readings, notes),
        columns=state.columns,
        present=[j for j, (place, _) in enumerate(order) if place is not None],
        warnings=tuple(warnings) if len(data) else (),
    )


def _text(cell: Cell) -> Cell:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else cell


def _rows(
    data: Data, readings: Iterable[list[Cell]], notes: Mapping[str, list[str]]
) -> list[StoredRow]:
    labels = [storable(label) for label in data.classes]
    rounds = numbered(data.rounds, len(data)).tolist()
    folds = [-1] * len(data) if data.folds is None else Splitter().deal(data).tolist()
    ids = [""] * len(data) if data.ids is None else [str(each).strip() for each in data.ids]
    return [
        StoredRow(
            id=ids[i],
            named=bool(ids[i]),
            round=rounds[i],
            fold=folds[i],
            label=labels[data._codes[i]],
            specimen=None if data.groups is None else str(data.groups[i]),
            notes=packed({name: str(column[i]) for name, column in notes.items() if column[i]}),
            readings=packed(cells),
        )
        for i, cells in enumerate(readings)
    ]
