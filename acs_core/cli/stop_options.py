"""The options that say when to stop."""

from typing import Annotated

from cyclopts import Parameter

from acs_core.errors import AcsError

Target = Annotated[str | None, Parameter(help="The accuracy that you need: 0.9 or 90%.")]
StopRule = Annotated[str | None, Parameter(help="The stopping rule; `acs plugins` lists them.")]


def fraction(target: str | None) -> float | None:
    """What ``--target`` was given, as a number."""
    if target is None:
        return None
    try:
        return float(target.removesuffix("%")) / (100 if target.endswith("%") else 1)
    except ValueError:
        raise AcsError(f"--target takes an accuracy, such as 0.9 or 90%, not {target!r}.") from None
