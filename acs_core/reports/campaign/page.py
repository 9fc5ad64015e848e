"""A campaign's status as one HTML page: no script, and no other file."""

import io
import re
from collections.abc import Hashable, Iterable, Iterator
from html import escape
from importlib.resources import files

from matplotlib import rc_context

from acs_core.campaign.records import Round, Status
from acs_core.errors import listed
from acs_core.forecasting.records import Forecast
from acs_core.protocols import Estimate
from acs_core.reports import forecast, plots
from acs_core.reports.campaign import change, rounds
from acs_core.reports.campaign import status as words
from acs_core.reports.console import percent, span, text

# What fits across a page, on paper too.
_LETTERS_ACROSS, _CLASSES_ACROSS, _ROUNDS_ACROSS = 70, 14, 6


def page(status: Status) -> str:
    """The whole document."""
    style = files(__package__).joinpath("page.css").read_text("utf-8")
    parts = (_summary, _curve, _recalls, _confusions, _deliveries, _checks, _settings)
    body = "\n".join(piece for part in parts for piece in part(status))
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{_safe(status.name)}: campaign report</title>
<style>
{style}</style>
</head>
<body>
{body}
</body>
</html>
"""


def _safe(value: object) -> str:
    return escape(text(value).plain).encode(errors="backslashreplace").decode()


def _tag(name: str, value: object, kind: str = "") -> str:
    """An element that holds text."""
    return f"<{name}{f' class={kind!r}' if kind else ''}>{_safe(value)}</{name}>"


def _table(headers: Iterable[object], lines: Iterable[Iterable[str]], kind: str = "") -> str:
    """``headers`` are text, and ``lines`` hold finished cells."""
    head = "".join(_tag("th", header) for header in headers)
    body = "\n".join(f"<tr>{''.join(line)}</tr>" for line in lines)
    return (
        f'<div class="wide"><table class="{kind}">\n<thead><tr>{head}</tr></thead>\n'
        f"<tbody>\n{body}\n</tbody></table></div>"
    )


def _summary(status: Status) -> Iterator[str]:
    yield _tag("h1", status.name)
    when = f"as of {change.minute(status.last_change)} UTC."
    yield _tag(
        "p", " ".join([f"{words.holdings(status)}, {when}", *words.progress(status)]), "aside"
    )
    outlook = status.forecast
    verdict = outlook.verdict.capitalize() if outlook else "No verdict"
    tone = {"target reached": "good", "plateau": "halt", "budget spent": "halt"}
    yield f'<div class="verdict {tone.get(status.verdict or "", "")}">'
    yield _tag("strong", verdict) + _tag("p", outlook.reason if outlook else status.problem)
    yield "</div>"
    yield from (_tag("p", warning, "warning") for warning in status.warnings)
    if warned := [each.number for each in status.rounds if each.warnings]:
        which = f"round{'s' * (len(warned) > 1)} {listed(warned)}"
        yield _tag("p", f"The checks at delivery warned of {which}: see the end.", "warning")


def _curve(status: Status) -> Iterator[str]:
    outlook = status.forecast
    if outlook is None or outlook.today is None:
        return
    yield _tag("h2", "Learning curve and forecast")
    yield f'<figure role="img" aria-label="Accuracy against rows">{_picture(outlook)}</figure>'
    yield _table(
        ("", "Rows", forecast._measure(outlook), "90% interval"),
        (
            [_tag("th", when.capitalize()), _tag("td", f"{rows:,}"), *_figures(outlook.at(rows), 1)]
            for when, rows in forecast._sizes(outlook).items()
        ),
    )
    for note in (*forecast._target(outlook), *forecast._classes(outlook)):
        yield _tag("p", note.strip(), "item" if note.startswith(" ") else "")


def _picture(outlook: Forecast) -> str:
    figure, out = plots.new_figure(7.5, 3.6), io.StringIO()
    forecast.draw(outlook, figure.subplots())
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "acs"}):
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(out, format="svg", metadata=blank)
    svg = out.getvalue()
    return re.sub(r' xmlns(:\w+)?="[^"]*"', "", svg[svg.index("<svg") :])  # HTML implies them


def _figures(estimate: Estimate, digits: int) -> list[str]:
    return [_tag("td", percent(estimate.accuracy, digits)), _tag("td", span(estimate, digits))]


def _recalls(status: Status) -> Iterator[str]:
    yield _tag("h2", "Recall of each class")
    yield _tag(
        "p", "The share of a class's rows that are classified rightly when held out.", "aside"
    )
    lines = []
    for label, held in status.counts.items():
        line = [_tag("th", label), _tag("td", f"{held:,}")]
        if recall := status.recalls.get(label):
            other = words.taken_for(status, label)
            bar = (
                f'<td class="scale"><div><i style="left:{recall.low:.1%};'
                f'right:{1 - recall.high:.1%}"></i><b style="left:{recall.accuracy:.1%}"></b>'
                "</div></td>"
            )
            line += [*_figures(recall, 0), bar, _tag("td", "" if other is None else other, "name")]
        else:
            why = "too few to assess" if status.forecast else "not assessed"
            line.append(f'<td class="name aside" colspan="4">{why}</td>')
        lines.append(line)
    headers = ("Class", "Rows", "Recall", "90% interval", "0 to 100%", "Most often taken for")
    yield _table(headers, lines, "recalls")


def _confusions(status: Status) -> Iterator[str]:
    if not status.recalls:
        return
    yield _tag("h2", "Confusions")
    yield _tag("p", "Held-out rows by their true class (down) and prediction (across).", "aside")
    is_named = sum(len(str(label)) + 3 for label in status.counts) <= _LETTERS_ACROSS
    lines = []
    for i, (label, calls) in enumerate(zip(status.counts, status.confusion, strict=True)):
        line = [_tag("th", label if is_named else f"{i + 1}. {label}")]
        for j, rows in enumerate(calls):
            colour = "46 125 90" if i == j else "214 96 45"
            depth = 0.55 * (rows / sum(calls)) ** 0.5 if rows else 0
            line.append(f'<td style="background:rgb({colour} / {depth:.2f})">{rows or ""}</td>')
        lines.append(line)
    across = status.counts if is_named else range(1, len(status.counts) + 1)
    yield _table(
        ("", *across), lines, "matrix" if len(lines) <= _CLASSES_ACROSS else "matrix dense"
    )


def _deliveries(status: Status) -> Iterator[str]:
    if not status.rounds:
        return
    yield _tag("h2", "Planned against delivered")
    yield _tag("p", "Rows delivered, of those planned. Marked where the two differ.", "aside")
    labels = [*status.counts, *(c for each in status.rounds for c in rounds.classes_of(each))]
    for first in range(0, len(status.rounds), _ROUNDS_ACROSS):
        some = status.rounds[first : first + _ROUNDS_ACROSS]
        lines = [[_tag("th", c), *(_cell(r, [c]) for r in some)] for c in dict.fromkeys(labels)]
        lines.append([_tag("th", "All"), *(_cell(r, rounds.classes_of(r)) for r in some)])
        names = (f"Round {r.number}{' (open)' * (r.number == status.open_round)}" for r in some)
        yield _table(("Class", *names), lines, "totals")


def _cell(round: Round, classes: list[Hashable]) -> str:
    delivered = sum(round.delivered[label] for label in classes)
    planned = sum((round.planned or {}).get(label, 0) for label in classes)
    if round.planned is None or not (planned or delivered):
        return _tag("td", f"{delivered:,}")
    if not planned:
        return _tag("td", f"{delivered:,} unplanned", "off")
    return _tag("td", f"{delivered:,} of {planned:,}", "" if planned == delivered else "off")


def _checks(status: Status) -> Iterator[str]:
    if tried := {each.number: each.trial for each in status.rounds if each.trial}:
        yield _tag("h2", "The previous round's model on new rows")
        about = "Plans favour hard classes, so compare it with what was expected for those rows."
        yield _tag("p", about, "aside")
        yield _table(
            ("Round", "Rows", "Right", "90% interval", "Expected"),
            (
                [
                    _tag("th", n),
                    _tag("td", t.rows),
                    *_figures(t.score, 0),
                    _tag("td", rounds.expected(t)),
                ]
                for n, t in tried.items()
            ),
        )
    if said := [f"Round {each.number}: {w}" for each in status.rounds for w in each.warnings]:
        yield _tag("h2", "Warnings at delivery")
        yield from (_tag("p", warning, "warning") for warning in said)


def _settings(status: Status) -> Iterator[str]:
    yield _tag("h2", "Settings")
    pairs = words.settings(status.settings)
    yield f"<dl>{''.join(_tag('dt', name) + _tag('dd', value) for name, value in pairs)}</dl>"
