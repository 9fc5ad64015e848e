"""The .ts files of the UEA archive: a line a recording, with a colon after each channel."""

import re
from collections.abc import Iterator

import numpy as np

import acs_core as acs


def read(file: acs.RecordingFile) -> Iterator[tuple[acs.Recording, str]]:
    lines = enumerate(map(str.strip, file.content.decode("utf-8-sig", "replace").splitlines()), 1)
    said = {}
    for _, line in lines:
        if line.lower() == "@data":
            break
        if line.startswith("@"):
            key, *words = line.split()
            said[key.lower()] = words or [""]
    else:
        raise acs.AcsError("it has no @data line, so it is not in the .ts format.")
    has_classes, *classes = said.get("@classlabel", [""])
    if has_classes.lower() != "true":
        raise acs.AcsError("it has no classes: its header lacks '@classLabel true'.")
    spelt = {name.lower(): name for name in classes}
    is_timed = said.get("@timestamps", [""])[0].lower() == "true"
    for number, line in lines:
        if not line or line.startswith(("#", "%")):
            continue
        series, _, label = line.rpartition(":")
        try:
            if label.strip() not in classes and label.strip().lower() not in spelt:
                raise ValueError("it does not end in one of the classes of the header")
            label = label.strip() if label.strip() in classes else spelt[label.strip().lower()]
            yield _recording(series, is_timed, f"line {number}"), label
        except ValueError as error:
            raise acs.AcsError(f"line {number} cannot be read: {str(error).rstrip('.')}.") from None


def _recording(series: str, is_timed: bool, name: str) -> acs.Recording:
    if is_timed:
        pairs = [
            re.findall(r"\(([^(),]*),([^()]*)\)", each) for each in re.split(r"(?<=\)):", series)
        ]
        cells = [[value for _, value in channel] for channel in pairs]
    else:
        cells = [each.split(",") for each in series.split(":")]
    values = np.full((len(cells), max(map(len, cells))), np.nan)
    for row, channel in zip(values, cells, strict=True):
        row[: len(channel)] = [np.nan if cell.strip() == "?" else float(cell) for cell in channel]
    end = np.flatnonzero(~np.isnan(values).all(axis=0)).max(initial=0) + 1
    at = _times([time for time, _ in max(pairs, key=len)][:end]) if is_timed else None
    return acs.Recording(values[:, :end], positions=at, name=name)


def _times(cells: list[str]) -> list[float]:
    if re.match(r"\d{4}-\d\d", cells[0]):
        moments = np.array(cells, "datetime64[us]")
        return list((moments - moments[0]) / np.timedelta64(1, "s"))
    return [float(cell) for cell in cells]


@acs.hookimpl
def acs_readers() -> list[acs.ReaderSpec]:
    return [acs.ReaderSpec("ts", "A data set of the UEA archive", read, endings=(".ts",))]
