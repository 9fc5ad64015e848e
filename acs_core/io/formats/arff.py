"""Weka's ARFF, dense and sparse, and KEEL's dialect of it."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from acs_core.errors import TableError
from acs_core.io.tables.grid import Declared, ReadingDecision, TextBody
from acs_core.io.tables.options import ReadOptions
from acs_core.io.tables.table import Table, distinct_names, quoted

_KEYWORD = re.compile(r"\s*@(relation|attribute)(\s|$)", re.IGNORECASE)
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+(?P<name>{_QUOTED}|[^{{]+?(?= ?\{{)|\S+|[^{{]+?(?= \S+$))\s*"
    r"(?:\{(?P<values>.*)\}|(?P<number>numeric|real|integer)|string|date)",
    re.IGNORECASE,
)
_COMMENT = re.compile(rf"({_QUOTED})|(?<=[\s}}])%.*")
_BETWEEN_COMMAS = re.compile(rf"(?:^|,)\s*((?:{_QUOTED})(?=\s*(?:,|$))|[^,]*)")
_BETWEEN_SPACES = re.compile(rf"({_QUOTED}|\S+)")
_IS_QUOTED = re.compile(_QUOTED).fullmatch
_IS_PLAIN = re.compile(r"""(?:[^\s'"{}]++|(?<=,) )*+""").fullmatch


def recognises(lines: list[str]) -> bool:
    """Whether a header starts near the top. Prose above it does not always have its %."""
    content = islice(filter(_is_content, lines), 200)
    return any(_KEYWORD.match(line) for line in content)


def read(lines: list[str], name: str, options: ReadOptions) -> Table:
    """The table, with the types and the label that its header declares."""
    import arff

    declared_on, output, start = _header(lines, name)
    attributes = list(declared_on.values())
    names = [each["name"].strip().strip("'\"") for each in attributes]
    numbers = [n for n in range(start + 1, len(lines) + 1) if _is_content(lines[n - 1])]
    if numbers and lines[numbers[-1] - 1].strip().lower() == "@end":
        numbers.pop()
    options.check("max_columns", len(names), name)
    options.check("max_cells", len(names) * len(numbers), name)
    at = start

    def standard() -> Iterator[str]:
        """The file as liac-arff takes it: no ranges, no dates, and numbers left as text."""
        nonlocal at
        yield "@relation table"
        for at, each in declared_on.items():
            values = each["values"] and _standard_values(each["values"].strip(", "))
            yield f"@attribute a{at} {f'{{{values}}}' if values else 'string'}"
        yield "@data"
        for at in numbers:
            yield _standard_row(lines[at - 1])

    cells = np.empty((len(numbers), len(names)), np.dtypes.StringDType())
    try:
        decoded = arff.load(standard(), return_type=arff.DENSE_GEN)
        for row, values in enumerate(decoded["data"]):
            cells[row] = ["?" if value is None else value.strip() for value in values]
    except (arff.ArffException, ValueError, IndexError, AttributeError, OSError) as error:
        line = lines[at - 1]
        raise TableError(
            f"{name}, line {at}: {_fault(error, len(names), line)}, in {quoted(line)}. "
            "Correct the line or its @attribute, or put % before it."
        ) from None
    longest = int(np.strings.str_len(cells).max(initial=0))
    options.check("max_cell_length", longest, f"{name}: a cell")
    levels = {
        j: tuple(value.strip() for value in values if value) if isinstance(values, list) else ()
        for j, (_, values) in enumerate(decoded["attributes"])
        if not attributes[j]["number"]
    }
    return Table(
        name=name,
        columns=distinct_names(names),
        lines=np.array(numbers, np.intp),
        has_header=True,
        options=options,
        decisions=(),
        declared=Declared(
            label=names.index(output) if output in names else None,
            levels=levels,
            numeric=frozenset(j for j, each in enumerate(attributes) if each["number"]),
        ),
        body=TextBody(cells),
        kept=range(len(names)),
    ).noting(ReadingDecision("header", f"the @attribute lines above line {start}", ""))


def _standard_row(line: str) -> str:
    line = _uncommented(line).replace("<null>", "?").rstrip(", \t")
    return line if line.startswith("{") or _IS_PLAIN(line) else _standard_values(line)


def _standard_values(text: str) -> str:
    """Values between commas, each in quotes. Weka takes spaces for commas, and KEEL no quotes."""
    has_commas = "," in re.sub(_QUOTED, "", text)
    values = map(str.strip, (_BETWEEN_COMMAS if has_commas else _BETWEEN_SPACES).findall(text))
    return ",".join(map(_in_quotes, values))


def _in_quotes(value: str) -> str:
    if value in ("", "?") or _IS_QUOTED(value):
        return value
    if value[0] in "'\"{":
        raise ValueError(value)
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _uncommented(line: str) -> str:
    return (_COMMENT.sub(r"\1", line) if "%" in line else line).strip()


def _is_content(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "%")


def _statements(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Each line of the header, joined with those over which its list of values runs on."""
    parts: list[str] = []
    first, is_open = 0, False
    for number, line in enumerate(lines, 1):
        if not _is_content(line):
            continue
        text = _uncommented(line)
        runs_on = is_open or (text[0] == "{" and len(parts) == 1)
        if text[0] == "@" or not runs_on:
            if parts:
                yield first, " ".join(parts)
            first, parts, is_open = number, [], False
        parts.append(text)
        is_open = (is_open or "{" in text) and "}" not in text
    yield first, " ".join(parts)


def _header(lines: list[str], name: str) -> tuple[dict[int, re.Match[str]], str | None, int]:
    """The attributes by line, the name that KEEL gives as the output, and the line of @data."""
    attributes, output, inputs = {}, None, set()
    for number, line in _statements(lines):
        keyword, *rest = line.split(maxsplit=1) or [""]
        if keyword.lower() == "@attribute":
            if not (found := _ATTRIBUTE.match(line)):
                raise TableError(
                    f"{name}, line {number}: {quoted(line)} is not an attribute that can be read. "
                    "Give a name and then numeric, string, date or {values}."
                )
            attributes[number] = found
        elif keyword.lower() in ("@output", "@outputs") and rest:
            output = rest[0].strip().strip("'\"")
        elif keyword.lower() in ("@input", "@inputs") and rest:
            inputs = set(map(str.strip, rest[0].split(",")))
        elif keyword.lower() == "@data" and attributes:
            others = [
                n for each in attributes.values() if (n := each["name"].strip()) not in inputs
            ]
            return attributes, output or (others[0] if len(others) == 1 else None), number
    raise TableError(f"{name} has no @attribute lines followed by @data. Is it the whole file?")


def _fault(error: Exception, width: int, line: str) -> str:
    if re.search(r",\s*\{[\d.]+\}\s*$", line):
        return "the row ends with a weight, which cannot be read"
    kind = type(error).__name__
    if kind == "BadNominalValue":
        value = error.message.removeprefix("Data value ").split(" not found in")[0]  # type: ignore[attr-defined]
        return f"{quoted(value)} is not among the values declared for its column"
    if kind == "BadDataFormat":
        return f"the row does not have the {width} cells that are declared"
    return "a quote, a brace or a space is out of place"
