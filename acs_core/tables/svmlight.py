"""The sparse format of SVMlight and LIBSVM: a label, then index:value pairs."""

import io
import re
from itertools import islice

import attrs
import numpy as np

from acs_core.arrays import Floats
from acs_core.errors import TableError
from acs_core.tables.grid import Decision, Declared, number_text
from acs_core.tables.options import ReadOptions
from acs_core.tables.table import Table, quoted

_START = re.compile(r"\s*[-+.\d][-+.,\de]*\s+(qid:\d+\s+)?\d+:[-+.\deE]+(\s+\d+:|\s*$)")


def is_svmlight(lines: list[str]) -> bool:
    """Whether the first rows start with a label and index:value pairs. A row may have none."""
    rows = list(islice(filter(None, map(_content, lines)), 5))
    with_pairs = [row for row in rows if len(row.split(maxsplit=1)) > 1]
    return 2 * sum(bool(_START.match(row)) for row in with_pairs) > len(with_pairs)


def read(lines: list[str], name: str, options: ReadOptions) -> Table:
    """The table, with the label in column 0 and zeros for the entries that are left out."""
    from sklearn.datasets import load_svmlight_file

    stream = io.BytesIO("\n".join(map(_content, lines)).encode())
    try:
        features, labels = load_svmlight_file(stream)
    except (ValueError, OverflowError) as error:
        line = stream.getvalue().count(b"\n", 0, max(stream.tell() - 1, 0)) + 1
        if isinstance(error, OverflowError):
            raise options.past("max_columns", f"{name}, line {line},") from None
        raise TableError(
            f"{name}, line {line}: {quoted(lines[line - 1])} is not one label and then "
            "index:value pairs in rising order. Correct the line, or put # before it."
        ) from None
    rows, width = features.shape[0], features.shape[1] + 1
    options.check("max_columns", width, name)
    options.check("max_cells", rows * width, name)
    numbers, entries = np.zeros((rows, width)), features.tocoo()
    numbers[:, 0], numbers[entries.row, entries.col + 1] = labels, entries.data
    return Table(
        name=name,
        columns=tuple(map(str, range(width))),
        lines=np.flatnonzero([bool(_content(line)) for line in lines]) + 1,
        has_header=False,
        options=options,
        decisions=(Decision("omitted entries", "zeros", ""),),
        declared=Declared(label=0),
        body=_NumberBody(numbers),
        kept=range(width),
    )


def _content(line: str) -> str:
    return line.partition("#")[0].strip()


@attrs.frozen(eq=False)
class _NumberBody:
    numbers: Floats

    def is_numeric(self, column: int) -> bool:
        return True

    def column(self, column: int) -> list[str]:
        return list(map(number_text, self.numbers[:, column].tolist()))

    def row(self, row: int) -> list[str]:
        return list(map(number_text, self.numbers[row].tolist()))
