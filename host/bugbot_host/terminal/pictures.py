"""The heat map and the simulator's map, drawn in text."""

import numpy as np
from rich.text import Text

from bugbot.connection.frame import Frame
from bugbot_firmware.dimensions import FIRST_READING, GRID_SIDE, NO_RETURN, READINGS
from bugbot_sim.world import World

# From near to far. They go from light to dark, and yellow to blue, so no one needs to tell red from green.
_SHADES = (
    (8, "color(16) on color(227)"),
    (12, "color(16) on color(185)"),
    (18, "color(16) on color(144)"),
    (27, "color(16) on color(246)"),
    (40, "color(231) on color(60)"),
    (60, "color(231) on color(24)"),
    (NO_RETURN, "color(231) on color(17)"),
)
_MAP_COLUMNS, _MAP_ROWS, _ROBOT_ROW = 37, 12, 9
_DOT_CM = 3.5
_MAP_REACH = 30  # dots from the robot to the furthest corner


def heat_map(frame: Frame) -> Text:
    """All 64 zones in cm, as the robot sees them, with the two rows that a net reads picked out."""
    text, grid = Text(f" {'< left':<15}cm{'right >':>15}\n", no_wrap=True), frame.grid
    for start in range(0, len(grid), GRID_SIDE):
        is_read = FIRST_READING <= start < FIRST_READING + READINGS
        text.append(">" if is_read else " ", "bold")
        for cm in grid[start : start + GRID_SIDE]:
            shade = next((style for limit, style in _SHADES if cm < limit), "")
            text.append(f"{cm if cm < NO_RETURN else '-':>3} ", f"bold {shade}" if is_read else shade)
        text.append("< net\n" if is_read else "\n", "bold")
    return text.append(" The net reads the 16 between > <.\n Light is near; - is no return.", "dim")


def local_map(world: World, x: float, y: float, heading: float) -> Text:
    """The walls round the robot, from above. It always faces up, so its left is the left key's."""
    # As complex numbers, one multiplication turns them all. Right is real, and ahead imaginary.
    ends = world.walls[:, ::2] - x + 1j * (world.walls[:, 1::2] - y)
    start, end = (ends * np.exp(1j * np.radians(heading)) / _DOT_CM).T
    length, direction = np.abs(end - start), np.exp(1j * np.angle(end - start))
    nearest = np.clip((-start / direction).real, 0, length)
    near = np.abs(start + nearest * direction) < _MAP_REACH
    along = np.clip(nearest[near, None] + np.arange(-_MAP_REACH, _MAP_REACH, 0.5), 0, length[near, None])
    points = start[near, None] + along * direction[near, None]
    # A character is twice as tall as it is wide, so each holds two dots.
    middle = _MAP_COLUMNS // 2
    rows, columns = 2 * _ROBOT_ROW + 1 - points.imag, middle + 0.5 + points.real
    edges = np.arange(2 * _MAP_ROWS + 1), np.arange(_MAP_COLUMNS + 1)
    dots = np.histogram2d(rows.ravel(), columns.ravel(), edges)[0] > 0
    lines = [Text("".join(" ▀▄█"[both] for both in row)) for row in dots[::2] + 2 * dots[1::2]]
    ours = lines[_ROBOT_ROW]
    lines[_ROBOT_ROW] = ours[:middle] + Text("▲", "bold") + ours[middle + 1 :]
    return Text("\n", no_wrap=True).join(lines)
