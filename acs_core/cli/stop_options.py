"""The options that say when to stop."""

from contextlib import suppress
from typing import Annotated

from cyclopts import Parameter

from acs_core.errors import AcsError

Target = Annotated[str | None, Parameter(help="The accuracy that you need: 0.9 or 90%.")]
StopRule = Annotated[str | None, Parameter(help="The stopping rule; `acs plugins` lists them.")]


def fraction(target: str | None) -> float | None:
    """What ``--target`` was given, as a number above 0 and below 1."""
    if target is None:
        return None
    with suppress(ValueError):
        value = float(f"{target[:-1].strip()}e-2" if target.endswith("%") else target)
        if 0 < value < 1:
            return value
    raise AcsError(
        f"--target takes an accuracy above 0 and below 100%, such as 0.9 or 90%, not {target!r}."
    )
