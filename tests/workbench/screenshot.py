"""Takes the manual's screenshot: ``python -m tests.workbench.screenshot``."""

import asyncio
from pathlib import Path

from tests.workbench.driver import workbench

IMAGE = Path(__file__).resolve().parents[2] / "docs" / "images" / "workbench.svg"


async def main():
    async with workbench("landsat", size=(100, 36)) as user:
        await user.press("f3")
        await user.fill("column", "p5_b2")
        await user.click("crossvalidate")
        await user.fill("classifier", "parzen")
        await user.fill("parameter", 3, enter=True)
        await user.fill("value", 45, enter=True)
        await user.fill("parameter", 3)
        IMAGE.write_text(user.app.export_screenshot(simplify=True), encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main())
