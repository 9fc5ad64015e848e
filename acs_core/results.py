"""What every result can do: show itself, turn into plain data, and plot."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar

from acs_core.errors import AcsError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from rich.console import RenderableType


def _report_module(name: str) -> ModuleType:
    # Bound late and by name: computation never imports reports, yet a result can show itself.
    return import_module(f"acs_core.reports.{name}")


class Result:
    """The base of the frozen records that computation returns.

    ``_report`` names the module of ``acs_core.reports`` that draws the record. That module has
    ``render``, ``as_dict`` and ``as_records``, and ``draw`` where there is a picture.
    """

    __slots__ = ()
    _report: ClassVar[str]

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data: what ``--json`` prints."""
        plain: dict[str, Any] = _report_module(self._report).as_dict(self)
        return plain

    def to_records(self) -> list[dict[str, Any]]:
        """The result's main table, a dict a row, for ``pandas.DataFrame``."""
        records: list[dict[str, Any]] = _report_module(self._report).as_records(self)
        return records

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the result on a matplotlib axis, or on a new one, and return the axis."""
        report = _report_module(self._report)
        if not hasattr(report, "draw"):
            raise AcsError(f"A {type(self).__name__} has no plot. Use to_records() for its table.")
        axis: Axes = _report_module("plots").new_axis() if ax is None else ax
        report.draw(self, axis)
        return axis

    def __rich__(self) -> RenderableType:
        shown: RenderableType = _report_module(self._report).render(self)
        return shown

    def _repr_html_(self) -> str:
        html: str = _report_module("console").as_html(self.__rich__())
        return html
