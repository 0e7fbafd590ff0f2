"""The worlds of the challenges that ship. Each is laid out by a seed; their tasks are in `bugbot.challenges`.

What a program must choose goes round in turn with the seed, so a few runs in a row catch any fixed guess.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from bugbot_firmware.dimensions import SENSOR_AHEAD

from .fleet import Fleet
from .geometry import Ints
from .world import Box, Goal, Wall, World

SIGNS = ("wedge", "bowl", "flat")
_SIGN_AWAY = 24  # cm from where a robot should stand to the middle of the sign
_CELL, _CELLS = 30, 3  # of the maze


def challenge_world(name: str, seed: int) -> World:
    return replace(LAYOUTS[name](seed, np.random.default_rng(seed)), name=name).as_marked(seed)


def sign_samples(count: int) -> tuple[Ints, list[str]]:
    """The 16 readings and the label of each of that many signs, seen from roughly in front."""
    random, labels = np.random.default_rng(0), [SIGNS[row % len(SIGNS)] for row in range(count)]
    places = 150 + 150j + random.uniform(-8, 8, count) + 1j * (random.uniform(12, 28, count) + SENSOR_AHEAD)
    worlds = [
        World("sign", (300, 300), (150, 150, 0), thin_walls=(_sign(label, place, 1j, random),))
        for label, place in zip(labels, places.tolist(), strict=True)
    ]
    return Fleet(worlds, 0).readings(), labels


def _wall(seed: int, random: Generator) -> World:
    depth = 60 + 20 * (seed % 3) + random.uniform(0, 10)
    return World("", (60, depth), (30, 10, 0), goal=Goal((4, 56), (depth - 24, depth - 14), 20))


def _corner(seed: int, random: Generator) -> World:
    block = Box((40, 100), (0, 40))
    return World("", (100, 80), (20, 15, 0), boxes=(block,), goal=Goal((62, 96), (44, 76), 30))


def _parking(seed: int, random: Generator) -> World:
    left = 35 + 25 * (seed % 3) + random.uniform(0, 10)
    cars = Box((0, left), (40, 70)), Box((left + 26, 140), (40, 70))
    return World("", (140, 70), (15, 20, 0), boxes=cars, goal=Goal((left, left + 26), (48, 66), 40))


def _corridor(seed: int, random: Generator) -> World:
    along = np.linspace(0, 200, 41)
    swing = random.uniform(16, 19) * (-1) ** seed * np.clip((along - 15) / 40, 0, 1)
    middle = 40 + swing * np.sin((along - 15) / random.uniform(24, 30))
    sides = tuple(_line(middle + side + 1j * along) for side in (-17, 17))
    end = float(middle[-1])
    return World(
        "", (80, 200), (40, 10, 0), thin_walls=sides, goal=Goal((end - 24, end + 24), (172, 196), 40)
    )


def _gap(seed: int, random: Generator) -> World:
    barrier = Box((0, 82) if seed % 2 else (18, 100), (62, 70))
    start = (random.uniform(40, 60), 15.5, 0)
    return World("", (100, 100), start, boxes=(barrier,), goal=Goal((4, 96), (76, 96), 45))


def _maze(seed: int, random: Generator) -> World:
    """Wander at random, opening a door into each new cell, and go back along the way from a dead end."""
    cells = [complex(x, y) for x in range(_CELLS) for y in range(_CELLS)]
    doors = {cell + way / 2: way for cell in cells for way in (1, 1j) if cell + way in cells}
    unseen, route = set(cells[1:]), [cells[0]]
    while unseen:
        if onward := [route[-1] + way for way in (1, 1j, -1, -1j) if route[-1] + way in unseen]:
            route.append(onward[random.integers(len(onward))])
            unseen.remove(route[-1])
            del doors[(route[-2] + route[-1]) / 2]
        else:
            route.pop()
    ends = np.array([-0.5j, 0.5j])
    walls = tuple(_line(_CELL * (door + 0.5 + 0.5j + way * ends)) for door, way in doors.items())
    size, start = _CELL * _CELLS, (_CELL / 2, _CELL / 2, 0)
    last = size - _CELL, size
    return World("", (size, size), start, thin_walls=walls, goal=Goal(last, last, 120))


def _signs(seed: int, random: Generator) -> World:
    goals = {"wedge": ((4, 30), (45, 115)), "bowl": ((130, 156), (45, 115)), "flat": ((45, 115), (4, 30))}
    label = SIGNS[seed % len(SIGNS)]
    sign = _sign(label, complex(80 + random.uniform(-4, 4), 80 + _SIGN_AWAY), 1j, random)
    return World("", (160, 200), (80, 80, 0), thin_walls=(sign,), goal=Goal(*goals[label], 30))


def _trail(seed: int, random: Generator) -> World:
    """A wrong turn leads to a flat sign too, so a robot cannot find the way by looking round."""
    place, way, signs = 150 + 100j, 1j, []
    for step in range(3):
        goes_left = (5 * seed % 8) >> step & 1
        signs.append(_sign("wedge" if goes_left else "bowl", place + _SIGN_AWAY * way, way, random))
        way *= 1j if goes_left else -1j
        signs.append(_sign("flat", place - (50 + _SIGN_AWAY) * way, -way, random))
        place += 50 * way
    signs.append(_sign("flat", place + _SIGN_AWAY * way, way, random))
    goal = Goal((place.real - 16, place.real + 16), (place.imag - 16, place.imag + 16), 60)
    return World("", (300, 250), (150, 70, 0), thin_walls=tuple(signs), goal=goal)


def _sign(label: str, middle: complex, facing: complex, random: Generator) -> Wall:
    """For a robot that faces that way. No two are quite alike, or stand square."""
    across = np.linspace(-1, 1, 9)
    depth = {"wedge": abs(across) - 0.3, "bowl": 0.3 - across**2, "flat": 0 * across}[label]
    points = random.uniform(15, 18) * across * -1j + random.uniform(12, 15) * depth
    return _line(middle + facing * points * np.exp(1j * np.radians(random.uniform(-12, 12))))


def _line(points: np.ndarray) -> Wall:
    return Wall(tuple((point.real, point.imag) for point in points.tolist()))


LAYOUTS: dict[str, Callable[[int, Generator], World]] = {
    "wall": _wall,
    "corner": _corner,
    "corridor": _corridor,
    "parking": _parking,
    "gap": _gap,
    "signs": _signs,
    "trail": _trail,
    "maze": _maze,
}
