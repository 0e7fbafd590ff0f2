"""Several entrants in one fleet, which steps a hundred robots in little more time than twenty."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, cast

import numpy as np

from bugbot.errors import MemberFileError
from bugbot.pilot.driver import Decision, Driver
from bugbot.progress import OnProgress
from bugbot.race.runs import race_teams
from bugbot.race.standing import Standing
from bugbot_sim.camera import Image
from bugbot_sim.fleet import Fleet
from bugbot_sim.world import World


def run_heat(
    drivers: Mapping[str, Driver],
    worlds: Sequence[World],
    seconds: float,
    seed: int,
    path_every: int,
    on_progress: OnProgress,
) -> list[Standing]:
    """The runs that each would have had alone. One that fails loses all of its own, and no other's."""
    heat, runs = _Heat(list(drivers.values())), []
    teams = [list(map(driver.race_world, worlds)) for driver in drivers.values()]
    with suppress(_AllFailed):
        runs = race_teams(heat, teams, seconds, seed, path_every, on_progress)
    return [
        Standing.failed(name, worlds, heat.errors[number])
        if number in heat.errors
        else Standing(name, runs[number], teams[number])
        for number, name in enumerate(drivers)
    ]


class _AllFailed(Exception):
    pass


class _Heat(Driver):
    """Each driver has an equal share of the robots. One that fails is put in `errors`, and the rest go on."""

    def __init__(self, drivers: Sequence[Driver]) -> None:
        super().__init__(drivers[0].speed)
        self.fleet_size = min(driver.fleet_size for driver in drivers)
        self.errors: dict[int, MemberFileError] = {}  # by the driver's place in the list
        self._drivers = drivers
        self._racing = dict(enumerate(drivers))

    def start_fleet(self, fleet: Fleet) -> None:
        self._robots = len(fleet.worlds)
        each = self._robots // len(self._drivers)
        self._rows = [slice(first, first + each) for first in range(0, self._robots, each)]
        for number, driver in list(self._racing.items()):
            with self._may_fail(number):
                driver.start_fleet(cast(Fleet, _Share(fleet, self._rows[number])))

    def decide(self, frame: Any) -> Decision:
        turns = [(number, each, _Share(frame, self._rows[number])) for number, each in self._racing.items()]
        numbers, gave_up = np.zeros((4, self._robots)), np.full(self._robots, "gave up", "U20")
        turns[0][1].look_ahead(turns[0][2])
        for turn, (number, driver, share) in enumerate(turns):
            # Two files think at once. More would slow each other down, and might seem to have hung.
            for _, following, its_share in turns[turn + 1 : turn + 2]:
                following.look_ahead(its_share)
            with self._may_fail(number):
                decision, rows = driver.decide(share), self._rows[number]
                for row, part in zip(numbers, decision, strict=False):  # steering, speed, slide and spin
                    row[rows] = part
                gave_up[rows] = decision.gave_up
        return Decision(*numbers)._replace(gave_up=gave_up)

    def close(self) -> None:
        with ExitStack() as stack:
            for driver in self._drivers:
                stack.callback(driver.close)

    @contextmanager
    def _may_fail(self, number: int) -> Iterator[None]:
        try:
            yield
        except MemberFileError as error:
            self.errors[number] = error
            del self._racing[number]
            if not self._racing:
                raise _AllFailed from None


class _Share:
    """Some of the robots in a fleet, or in a fleet's frame, as if they were all of it."""

    def __init__(self, whole: Any, rows: slice) -> None:
        self._whole, self._rows = whole, rows

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._whole, name)
        return value[self._rows] if isinstance(value, np.ndarray | tuple) else value

    @property
    def position(self) -> tuple[Any, Any]:
        x, y = self._whole.position
        return x[self._rows], y[self._rows]

    def image(self, robot: int) -> Image:
        image: Image = self._whole.image(self._rows.start + robot)
        return image
