"""A console report in other forms: HTML for notebooks, plain text, and one line for ``repr``."""

import io
from collections.abc import Iterator
from html import escape

from rich.console import Console, Group, RenderableType
from rich.protocol import rich_cast
from rich.style import Style
from rich.table import Column, Table
from rich.text import Text

# Legible on a light page and on a dark one.
_COLOURS = {"green": "#2e9447", "yellow": "#b07d00", "red": "#d9453d"}
_LONGEST_HEADLINE = 90


def as_text(shown: RenderableType) -> str:
    """The report with no colour, at the terminal's width."""
    page = io.StringIO()
    _console(page).print(shown)
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


def headline(shown: RenderableType) -> str:
    """The report's first line, cut short; nothing where it opens with a table."""
    first = next(_parts(shown), None)
    words = first.plain if isinstance(first, Text) else ""
    return words if len(words) <= _LONGEST_HEADLINE else words[: _LONGEST_HEADLINE - 3] + "..."


def as_html(shown: RenderableType) -> str:
    """The report as paragraphs and real tables, which take the notebook's own style."""
    body = "\n".join(map(_block, _parts(shown)))
    # Jupyter would typeset whatever lies between two dollar signs in a label.
    return f'<div class="tex2jax_ignore mathjax_ignore">\n{body}\n</div>'


def _console(page: io.StringIO) -> Console:
    return Console(file=page, color_system=None, markup=False, emoji=False, force_jupyter=False)


def _parts(shown: RenderableType) -> Iterator[RenderableType]:
    part = rich_cast(Text(shown) if isinstance(shown, str) else shown)
    if isinstance(part, Group):
        for each in part.renderables:
            yield from _parts(each)
    elif not isinstance(part, Text) or part.plain:
        yield part


def _block(part: RenderableType) -> str:
    if isinstance(part, Table):
        return _table(part)
    if isinstance(part, Text):
        return f'<p style="margin:0.3em 0;white-space:pre-wrap">{_inline(part)}</p>'
    return f"<pre>{escape(as_text(part))}</pre>"


def _table(table: Table) -> str:
    head = "".join(_cell("th", column.header, column) for column in table.columns)
    lines = [f"<thead><tr>{head}</tr></thead>"] if table.show_header else []
    cells = zip(*(column.cells for column in table.columns), strict=True)
    for row, values in zip(table.rows, cells, strict=True):
        line = "".join(_cell("td", *each) for each in zip(values, table.columns, strict=True))
        lines.append(f'<tr style="{_css(Style.parse(str(row.style or "")))}">{line}</tr>')
    return '<table style="margin:0.5em 0">\n' + "\n".join(lines) + "\n</table>"


def _cell(tag: str, value: RenderableType, column: Column) -> str:
    inner = "".join(_inline(p) if isinstance(p, Text) else _block(p) for p in _parts(value))
    css = f"text-align:{column.justify};white-space:pre-wrap;padding:0.2em 0.6em"
    return f'<{tag} style="{css}">{inner}</{tag}>'


def _inline(words: Text) -> str:
    console = _console(io.StringIO())
    whole = console.get_style(words.style)
    pieces = ((escape(each.text), _css(whole + each.style)) for each in words.render(console))
    return "".join(f'<span style="{css}">{piece}</span>' if css else piece for piece, css in pieces)


def _css(style: Style) -> str:
    rules = ["font-weight:bold"] * bool(style.bold) + ["opacity:0.7"] * bool(style.dim)
    if style.color and style.color.name in _COLOURS:
        rules.append(f"color:{_COLOURS[style.color.name]}")
    return ";".join(rules)
