"""Tells a class that is new from an old one that a spreadsheet or a slip has changed."""

import re
import shlex
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, timedelta
from difflib import get_close_matches

import attrs

from acs_core.campaign.delivery.incoming import IncomingRows
from acs_core.campaign.store.rows import Label
from acs_core.campaign.store.state import CampaignState
from acs_core.errors import AcsError, unknown
from acs_core.io.tables.rounds import date_of
from acs_core.io.tables.spelling import any_number
from acs_core.io.tables.table import quoted

_ON_LABELS = ("Classes ", "The label ")
_DAY_ZERO = datetime(1899, 12, 30)  # from which spreadsheets count days
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTHS = _MONTH.split("|")
_SHORT_DATE = re.compile(rf"\d\d?[-. ]+({_MONTH})|({_MONTH})[-. ]+\d\d?", re.IGNORECASE)


def with_known_classes(
    sheet: IncomingRows,
    state: CampaignState,
    read_as: Mapping[str, object],
    allowed: Collection[str],
) -> IncomingRows:
    """The sheet with each label as the campaign has it. A changed one is refused by its cell.

    ``read_as`` maps changed labels to their classes; those ``allowed`` are new, however they look.
    """
    ever = (*state.runs.values(), *(row.label for row in state.versions), *state.classes)
    known = {str(label): label for label in ever}
    for found, meant in read_as.items():
        if str(meant) not in known:
            raise unknown("class", str(meant), state.classes)
        known[found] = known[str(meant)]
    warnings = []
    for i, row in enumerate(sheet.rows):
        if str(row.label) not in known:
            if str(row.label) not in allowed:
                warnings += check_new(row.label, state.classes, sheet.where(i))
            known[str(row.label)] = row.label
    rows = [attrs.evolve(row, label=known[str(row.label)]) for row in sheet.rows]
    # The reader has its own doubts about such labels, which the user has now answered.
    settled = [quoted(label) for label in (*read_as, *allowed)]
    doubts = [
        doubt
        for doubt in sheet.warnings
        if not (doubt.startswith(_ON_LABELS) and any(label in doubt for label in settled))
    ]
    return attrs.evolve(sheet, rows=rows, warnings=(*doubts, *warnings))


def check_new(label: Label, classes: Iterable[Label], where: str) -> list[str]:
    """Refuse a label that is an old class in disguise. Warn of one that is merely like one."""
    text, names = str(label), [str(each) for each in classes]
    likely = [name for name in names if _plainly(name) == _plainly(text)]
    fault = "is not spelt like any class"
    if not likely and names and not any(map(_is_date, names)) and _is_date(text):
        fault = "is a date, unlike the classes: a spreadsheet may have converted it"
        likely = _before_conversion(text, names) or [""]
    elif not likely and (likely := _before_conversion(text, names)):
        fault = "may be what a spreadsheet made of a class that it took for a date"
    if likely:
        guess = f"It is likely {likely[0]!r}. " if likely[0] else ""
        pair = shlex.quote(f"{text}={likely[0] or 'CLASS'}")
        raise AcsError(
            f"{where}: {text!r} {fault}. {guess}Nothing was added. Format the column as text and "
            f"type it again, or give --read-as {pair}. If it is a new class, give "
            f"--new-class {shlex.quote(text)}."
        )
    # Classes such as "mix 1" and "mix 2" are alike on purpose.
    others = [name for name in names if re.sub(r"\d", "", name) != re.sub(r"\d", "", text)]
    return [
        f"{where}: the new class {text!r} is much like {near!r}. Is it a slip?"
        for near in get_close_matches(text, others, n=1, cutoff=0.82)
    ]


def _plainly(text: str) -> str | float:
    """Without what a typist or a spreadsheet changes: case, spacing, the spelling of a number."""
    number = any_number(text)
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return plain.removesuffix(".") if number is None else number


def _is_date(text: str) -> bool:
    is_whole_date = len(re.findall(r"\d+|[^\W\d]+", text)) > 2
    moment = date_of(text) or date_of(text, day_first=False)
    return bool((is_whole_date and moment) or _SHORT_DATE.fullmatch(text))


def _before_conversion(text: str, names: Iterable[str]) -> list[str]:
    """The classes that a spreadsheet would turn into that date: 75-05-8, 1/2 or SEPT2."""
    moment = date_of(text) or date_of(text, day_first=False)
    if re.fullmatch(r"\d{5}", text):
        moment = _DAY_ZERO + timedelta(int(text))
    elif not _is_date(text):
        return []
    parts = [moment.year % 100, moment.month, moment.day] if moment else _parts(text)
    # A date with no year gets this year's, and one with no day gets the first.
    readings = [sorted(parts), sorted(parts[-2:]), *([sorted(parts[:2])] if parts[-1] == 1 else [])]
    return [name for name in names if not _is_iso(name) and sorted(_parts(name)) in readings]


def _is_iso(name: str) -> bool:
    """Whether a class is plainly a date itself, so that another date is just another class."""
    return bool(re.match(r"(19|20)\d\d-\d\d-\d\d", name))


def _parts(text: str) -> list[int]:
    """The numbers in something like a date, with a month's name as its number."""
    found = re.findall(r"\d{1,4}|[^\W\d]+", text.casefold())
    if not all(part.isdecimal() or part[:3] in _MONTHS for part in found):
        return []
    return [int(part) % 100 if part.isdecimal() else _MONTHS.index(part[:3]) + 1 for part in found]
