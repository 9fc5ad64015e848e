"""Faults of a channel: codes in place of readings, no movement, and a limit that it runs into."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

import acs_core as acs
from acs_plugins.audits._shared import Floats, Ints, number, quoted
from acs_plugins.audits.recordings._wording import named

_CODES = (
    *(sign * (10.0**n - 1) for sign in (1, -1) for n in range(3, 10)),
    *(2.0**n - 1 for n in (15, 16, 31, 32)),
    *(-(2.0**n) for n in (15, 31)),
)
_WILD = 100  # times the range of the rest; a known code needs to lie only twice as far
_MANY_VALUES = 12  # a channel with fewer in a run is coarse, and may well stand still


def _ranges(recordings: Sequence[acs.Recording]) -> Floats:
    """Shape (rows, 2, channels): the least and the greatest sample; NaN where there is none."""
    ends = np.fmin, np.fmax
    return np.array([[end.reduce(r.values, axis=1) for end in ends] for r in recordings], float)


def _channels(request: acs.AuditRequest) -> Iterator[tuple[str, list[Floats], Floats, Floats]]:
    """Each channel's name, and each row's samples of it, their least and their greatest."""
    recordings = request.data.recordings
    assert recordings is not None
    ranges = _ranges(list(recordings))
    for place, name in enumerate(recordings.channels):
        lows, highs = ranges[:, :, place].T
        yield name, [each.values[place] for each in recordings], lows, highs


def wild(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    for name, samples, lows, highs in _channels(request):
        for value, rows in _wild_values(samples, lows, highs):
            count = sum(int((samples[row] == value).sum()) for row in rows)
            yield acs.Finding(
                f"Channel {name!r} reads {number(value)} in {count:,} "
                f"{'steps' if count > 1 else 'step'} of {named(request, rows)}, far from its "
                "other values.",
                columns=[name],
                rows=rows,
                remedy=acs.Remedy(
                    advice="If that stands for no reading", flags=[f"--missing={number(value)}"]
                ),
            )


def _wild_values(samples: list[Floats], lows: Floats, highs: Floats) -> list[tuple[float, Ints]]:
    """Those of a channel's two extremes that lie far from the rest, each with its rows."""
    ends = (highs, float(np.fmax.reduce(highs))), (lows, float(np.fmin.reduce(lows)))
    found = [(value, np.flatnonzero(extremes == value)) for extremes, value in ends]
    return [
        (v, rows) for v, rows in found if len(rows) and _lies_apart(v, samples, rows, lows, highs)
    ]


def _is_mostly_codes(samples: list[Floats], lows: Floats, highs: Floats) -> bool:
    """Whether a channel's wild values are so common that they explain its other faults."""
    return any(len(rows) > len(samples) / 10 for _, rows in _wild_values(samples, lows, highs))


def _lies_apart(
    value: float, samples: list[Floats], rows: Ints, lows: Floats, highs: Floats
) -> bool:
    rest = [samples[row][samples[row] != value] for row in rows]
    ends = [end.reduce(each) for each in rest if len(each) for end in (np.fmin, np.fmax)]
    others = np.concatenate([np.delete(lows, rows), np.delete(highs, rows), ends])
    others = others[~np.isnan(others)]
    if not len(others):
        return False
    gap, span = np.abs(others - value).min(), np.ptp(others)
    return bool(gap > (span if value in _CODES else _WILD * (span or np.inf)))


def flat(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    dead, count, stuck = [], 0, defaultdict(list)
    for name, samples, lows, highs in _channels(request):
        count += 1
        still = ~(highs > lows) & np.array([len(each) >= _MANY_VALUES for each in samples])
        if not np.fmax.reduce(highs) > np.fmin.reduce(lows):
            dead.append(name)
        elif still.any() and not still.all() and not _is_mostly_codes(samples, lows, highs):
            moving = [len(np.unique(samples[row])) for row in np.flatnonzero(~still)[:30]]
            if np.median(moving) >= _MANY_VALUES:
                stuck[tuple(np.flatnonzero(still))].append(name)
    for rows, names in stuck.items():
        yield acs.Finding(
            f"{'Channels' if names[1:] else 'Channel'} {quoted(names)} "
            f"{'are' if names[1:] else 'is'} flat or empty in {named(request, rows)}, and not in "
            "the others.",
            columns=names,
            rows=rows,
            remedy=acs.Remedy(advice="Check the sensor, and repeat those runs."),
        )
    if dead:
        yield acs.Finding(
            f"{'Channels' if dead[1:] else 'Channel'} {quoted(dead)} never "
            f"{'change' if dead[1:] else 'changes'}.",
            columns=dead,
            remedy=acs.Remedy(
                advice="If a sensor should respond, check it. Otherwise leave it out.",
                flags=[word for name in dead if len(dead) < count for word in ("--ignore", name)],
            ),
        )


def clipped(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    for name, samples, lows, highs in _channels(request):
        for sign, extremes in ((1, highs), (-1, -lows)):
            limit = np.fmax.reduce(extremes)
            reached = np.flatnonzero(extremes == limit)
            rows = [row for row in reached if _stays(sign * samples[row], limit)]
            if rows and not _is_mostly_codes(samples, lows, highs):
                yield acs.Finding(
                    f"Channel {name!r} stays at its limit, {number(sign * limit)}, in "
                    f"{named(request, rows)}. What lies beyond it is lost.",
                    columns=[name],
                    rows=rows,
                    remedy=acs.Remedy(advice="Lower the gain or the dose."),
                )
                break


def _stays(values: Floats, limit: float) -> bool:
    """Whether samples pile up at the limit. A run that begins there is resting, not clipped."""
    at, (_, counts) = values == limit, np.unique(values[~np.isnan(values)], return_counts=True)
    if at[0] or len(counts) < _MANY_VALUES or not (at[2:] & at[1:-1] & at[:-2]).any():
        return False
    return bool(counts[-1] >= max(5, len(values) / 500, 5 * counts[-6:-1].mean()))
