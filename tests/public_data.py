"""Public data that the project may not carry. It is read from ../shared, beside the checkout."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared(relative):
    """The path of a file such as "data/crx.data". The test is skipped where it is absent."""
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"the public file ../shared/{relative} is not beside this checkout")
    return path
