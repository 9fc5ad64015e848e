"""Works the workbench through Textual's Pilot, and reads what is on its screen."""

import asyncio
import functools
from contextlib import asynccontextmanager

from acs_core.cli.workbench import read_flags
from acs_core.workbench.app import Workbench
from acs_core.workbench.source import Source

_PATIENCE = 120  # seconds, for a loaded machine


def driven(test):
    """Lets pytest run an ``async def`` test."""
    return functools.wraps(test)(lambda **fixtures: asyncio.run(test(**fixtures)))


@asynccontextmanager
async def workbench(table="", size=(80, 24), **options):
    app = Workbench(Source(str(table), options), read_flags)
    async with app.run_test(size=size, notifications=True) as pilot:
        user = User(app, pilot)
        await user.settle()
        yield user


class User:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    def __getitem__(self, name):
        return self.app.screen.query_one(f"#{name}")

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def screen(self):
        """Its words, with one space between them."""
        return " ".join(" ".join(self.lines).split())

    @property
    def rule(self):
        return self.app.query_one("Preview").rule

    def beside(self, name):
        """What the screen shows in a field's row, after the control and its buttons."""
        area = self[f"{name}-field"].query_one(".hint").region
        return " ".join(" ".join(x[area.x :] for x in self.lines[area.y : area.bottom]).split())

    async def until(self, condition):
        async with asyncio.timeout(_PATIENCE):
            while not condition():
                await asyncio.sleep(0.02)
        await self.pilot.pause(0)

    async def settle(self):
        """Wait for the running job, the plot, and the messages that they send."""
        status, preview = (self.app.screen_stack[0].query_one(x) for x in ("Status", "Preview"))
        await self.pilot.pause()

        def quiet():
            nodes = [self.app, *self.app.screen.walk_children(with_self=True)]
            return not (status.job or preview.busy or any(x.message_queue_size for x in nodes))

        while not quiet():
            await self.until(quiet)
            await self.pilot.pause()

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.settle()

    async def click(self, name, wait=True):
        await self.until(lambda: not self[name].has_class("-active"))  # Textual's debounce
        assert await self.pilot.click(self[name]), f"{name} is out of sight"
        await (self.settle() if wait else self.pilot.pause())

    async def fill(self, name, value, enter=False):
        self[name].focus()
        self[name].value = str(value)
        await self.pilot.pause(0)
        await self.press(*["enter"] * enter)
