"""Orange's headers, which give each column a type and a role: on three lines, or as cD#kind."""

import re
from collections.abc import Sequence

from acs_core.io.tables.grid import Declared, GridRow

_TYPES = {"c": "C", "continuous": "C", "d": "D", "discrete": "D", "t": "T", "time": "T"}
_TYPES |= {"s": "S", "string": "S", "text": "S"}
_ROLES = {role[:n]: role[0] for role in ("class", "meta", "ignore", "weight") for n in (1, None)}
_FLAGGED = re.compile(r"([cmiw][CDST]?|[CDST][cmiw]?)#(.+)")


def one_line(rows: Sequence[GridRow]) -> list[str] | None:
    """A header of three lines, if the rows start with one, in the spelling of one line."""
    top = {row.line: row.cells for row in rows[:3]}
    names, types, flags = top.get(1, []), top.get(2, []), top.get(3, [])
    roles = [[word for word in cell.split() if "=" not in word] for cell in flags]
    roles = (roles + [[]] * len(names))[: len(names)]
    has_types = sum(cell in _TYPES for cell in types) > len(names) / 2 > 0
    has_roles = all(word in _ROLES for words in roles for word in words) and not all(roles)
    if not (has_types and has_roles and len(types) == len(names) == len(set(names))):
        return None
    marks = (_ROLES[words[0]] if words else "" for words in roles)
    letters = [mark + _TYPES.get(kind, "") for mark, kind in zip(marks, types, strict=True)]
    return [
        f"{each}#{name}" if each and name else name
        for each, name in zip(letters, names, strict=True)
    ]


def declared_by(names: Sequence[str]) -> tuple[list[str], Declared]:
    """The names without their flags, and what the flags say."""
    found = [_FLAGGED.fullmatch(name) for name in names]
    flags = [set(each[1]) if each else set() for each in found]
    if all(each[2].isdecimal() and len(each[1]) == 1 for each in found if each):
        return list(names), Declared()  # S#1 and m#2 are just names
    classes = [j for j, each in enumerate(flags) if "c" in each]
    unused = {j for j, each in enumerate(flags) if each & set("miwSc")} - set(classes[:1])
    return [each[2] if each else name for each, name in zip(found, names, strict=True)], Declared(
        label=classes[0] if classes else None,
        levels={j: () for j, each in enumerate(flags) if "D" in each},
        ignored=frozenset(unused),
    )
