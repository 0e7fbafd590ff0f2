"""A world from above."""

from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from bugbot_firmware.dimensions import RADIUS

from .drawing import BLUE, DOTTED, GREEN, GREY, HALF_WIDTH, INK, Array, Box, Canvas, Line, Mark, Plot

GOAL_FILL = "#b9e6d3"
_SCALES = (88, 86)  # pixels round a map, across and down, for its scales and a line above it


class Mapped(Protocol):
    """What a map needs of a `World`, which imports this module to show itself."""

    @property
    def size(self) -> tuple[float, float]: ...
    @property
    def desk(self) -> bool: ...
    @property
    def walls(self) -> Array: ...
    @property
    def box_bounds(self) -> Array: ...
    @property
    def goal(self) -> Any: ...
    @property
    def track(self) -> Any: ...


def world_picture(world: Mapped, title: str, pose: tuple[float, float, float]) -> bytes:
    canvas = Canvas(*map_size(world))
    plot = world_plot(canvas, canvas.box.inset(68, 32, 20, 54), world)
    draw_scales(plot)
    draw_robot(plot, *pose)
    canvas.text((plot.box.at(0.5, 0)[0], plot.box.top - 16), title)
    return canvas.png()


def map_size(world: Mapped) -> tuple[float, float]:
    """The pixels for a map with its scales. A wide world needs less height."""
    inside = HALF_WIDTH - _SCALES[0]
    return HALF_WIDTH, float(np.clip(inside * world.size[1] / world.size[0], 80, inside)) + _SCALES[1]


def world_plot(canvas: Canvas, box: Box, world: Mapped, view: Array | None = None) -> Plot:
    """Walls, boxes and the track's centre line from above. `view` is the lowest and highest corner shown."""
    (west, south), (east, north) = np.array([(-1, -1), np.add(world.size, 1)]) if view is None else view
    plot = Plot(canvas, box.fit(east - west, north - south), (west, east), (south, north))
    if world.desk:
        x, y = (np.array([(0, 0), (0, 1), (1, 1), (1, 0), (0, 0)]) * world.size).T
        plot.draw(x, y, Line(GREY, width=1.3))
    if goal := world.goal:
        (x, y), (end_x, end_y) = plot.at(np.clip(goal.x, west, east), np.clip(goal.y[::-1], south, north))
        canvas.rectangle(Box(x, y, end_x - x, end_y - y), GOAL_FILL, GREEN)
    for left, right, near, far in world.box_bounds:
        (x, y), (end_x, end_y) = plot.at([left, right], [far, near])
        canvas.rectangle(Box(x, y, end_x - x, end_y - y), "#c5ccd6")
    ends = world.walls.reshape(-1, 2, 2)
    canvas.lines(plot.at(ends[..., 0], ends[..., 1]), Line(INK, width=1.6))
    if world.track:
        x, y = np.vstack([world.track.centre, world.track.centre[:1]]).T
        plot.draw(x, y, Line(GREY, DOTTED, 1.3))
    return plot


def draw_scales(plot: Plot, grid: bool = False) -> None:
    """They stand a little way off, so that they do not look like walls."""
    replace(plot, box=plot.box.inset(left=-6, right=6)).y_axis("cm", grid=grid)
    replace(plot, box=plot.box.inset(top=6, bottom=-6)).x_axis("cm")


def draw_robot(plot: Plot, x: float, y: float, heading: float) -> None:
    """To scale, unless that is too small to see. The white spot is its front."""
    radius, angle = max(RADIUS * plot.box.width / (plot.x[1] - plot.x[0]), 7), np.radians(heading)
    front = plot.at(x, y) + 0.55 * radius * np.array([np.sin(angle), -np.cos(angle)])
    plot.draw(x, y, Mark("dot", BLUE, radius=radius))
    plot.canvas.draw(front, Mark("dot", "white", radius=0.28 * radius))
