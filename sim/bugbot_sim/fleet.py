"""Any number of robots, each alone in its world, stepped together."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import DTypeLike

from bugbot_firmware.dimensions import FIRST_READING, GRID_SIDE, RADIUS, READINGS, ROW_ANGLES

from .body import FRAME, Body
from .camera import Camera, Image
from .contact import Walls, find_close_walls, room_around, slide
from .floor import Floor
from .geometry import Floats, Ints, Number, Points, turned_left
from .noise import Noise
from .range_sensor import sensor_for
from .wall_index import WallIndex
from .world import World

_HAND_CM = 3.0


class Fleet:
    """One robot for each world. State is an array over the robots, or a plain number for a lone one.

    x, y, heading: where the robot truly is.
    gyro: how far it believes it has turned since the start, in degrees clockwise.
    touching: whether a wall got in its way during the last step.
    fallen: whether its centre has passed the edge of a desk. It then stays there until it is placed.

    A robot's noise depends only on the seed and its index. To rerun robot 7 of a fleet alone, use
    `Fleet([worlds[7]], seed, first_index=7)`. With `teams`, the fleet is that many equal parts, and each
    part counts its indexes from `first_index`. So all of the teams meet the same noise.
    """

    heading: Number
    touching: Number
    fallen: Number
    _place: Number  # x + 1j * y
    _facing: Number  # the heading, as a step of 1 cm
    _room: Number  # cm that each robot can surely travel before a wall, other than its close ones
    _close_walls: dict[int, Walls]  # by robot

    def __init__(
        self, worlds: Sequence[World], seed: int | None = None, first_index: int = 0, teams: int = 1
    ) -> None:
        if not worlds:
            raise ValueError("A fleet needs at least one world.")
        self.worlds = tuple(worlds)
        self.frame = 0
        self._seed = None if seed is None else int(seed)
        self._indexes = [first_index + robot % (len(worlds) // teams) for robot in range(len(worlds))]
        self._cameras: dict[int, Camera] = {}
        self.hand_until = 0  # before that frame, a hand covers the sensor
        self._alone = len(worlds) == 1
        self._noise = Noise(worlds, seed, self._indexes)
        self._quirks = self._noise.quirks
        self._body = Body(self._quirks)
        self._walls = WallIndex(worlds, [quirks.wall_height for quirks in self._noise.each])
        self.floor = Floor(worlds)
        self._rough = np.array([world.rough for world in worlds])
        self._sensors: dict[int, Callable[[Number, Number], Floats]] = {}
        self.gyro: Number = self._state(0.0)
        self.put(*np.transpose([world.start for world in worlds]).astype(float))

    @property
    def x(self) -> Number:
        return self._place.real

    @property
    def y(self) -> Number:
        return self._place.imag

    @property
    def pose(self) -> tuple[Number, Number, Number]:
        return self._place.real, self._place.imag, self.heading

    def step(self, motors: Sequence[Number]) -> None:
        """Advance one frame, with the four outputs of `motion.mix` on the motors."""
        move, turn = self._body.step(motors, self._noise.shake(self.frame))
        if self.floor.ends:
            move, turn = move * (1 - self.fallen), turn * (1 - self.fallen)
        if self._alone and type(move) is not complex:
            move, turn = self._state(move), self._state(turn)
        self._move(move * self._facing)
        if self.floor.ends:
            self.fallen = self._state(~self.floor.is_under(self._place))
        self._face(self.heading + turn)
        quirks = self._quirks
        self.gyro = self.gyro + turn * (1 + quirks.gyro_scale_error) + quirks.gyro_drift * FRAME
        self.frame += 1

    def place(self, x: Number, y: Number, heading: Number) -> None:
        """Lift the robots to a new pose, unnoticed by their gyros. Raises WorldError if one does not fit."""
        poses = [np.broadcast_to(value, len(self.worlds)).astype(float) for value in (x, y, heading)]
        doubtful: Iterable[int] = range(len(self.worlds))
        if not self._alone and len(set(map(id, self.worlds))) == 1 and np.isfinite(poses).all():
            # In one world they can all be measured at once, which is far quicker.
            doubtful = np.flatnonzero(self.worlds[0].clearance(*poses[:2]) < RADIUS).tolist()
        for robot in doubtful:
            at_x, at_y, facing = (float(part[robot]) for part in poses)
            self.worlds[robot].check_pose(at_x, at_y, facing)
        self.put(*poses)

    def halt(self, which: Number) -> None:
        """Stop those robots dead, as a hand would. The commands on their way to the motors are lost."""
        self._body.halt(self._state(which))

    def room(self) -> Floats:
        """The cm between each robot's rim and the nearest wall, up to 12."""
        return room_around(self._walls, np.atleast_1d(self._place))

    def ray_lengths(self) -> Floats:
        """This frame's (robots, 64) ranges, with noise but not yet rounded."""
        rays = self._sense(0, GRID_SIDE)
        return np.minimum(rays, _HAND_CM) if self.frame < self.hand_until else rays

    def grid(self, dtype: DTypeLike = np.intp) -> Ints:
        """This frame's (robots, 64) ranges in whole cm."""
        return _whole(self.ray_lengths(), dtype)

    def readings(self) -> Ints:
        """The (robots, 16) level rows of `grid()`, for less work."""
        return _whole(self._sense(FIRST_READING // GRID_SIDE, READINGS // GRID_SIDE))

    def image(self, robot: int) -> Image:
        """What that robot's camera sees. Its light, like its noise, depends on the seed and its index."""
        if robot not in self._cameras:
            seed = None if self._seed is None else self._seed + (self._indexes[robot] << 64)
            self._cameras[robot] = Camera(self.worlds[robot], seed)
        x, y, heading = (float(np.atleast_1d(part)[robot]) for part in (self.x, self.y, self.heading))
        return self._cameras[robot].image(x, y, heading, self.frame * FRAME)

    def _sense(self, first_row: int, rows: int) -> Floats:
        if rows not in self._sensors:
            angles = np.array(ROW_ANGLES[first_row : first_row + rows])
            self._sensors[rows] = sensor_for(self._walls, self.floor, angles, self._rough, self._quirks)
        return self._noise.blur(self._sensors[rows](self._place, self._facing), self.frame)

    def _move(self, move: Number) -> None:
        length = abs(move)
        self._room = self._room - length
        out_of_room = self._room < 0
        if self._alone and out_of_room:
            self._look_around(np.array([self._place]), np.array([length]), np.array([True]))
        elif not self._alone and out_of_room.any():
            self._look_around(self._place, length, out_of_room)
        before = self._place
        self._place, self.touching = before + move, out_of_room & False
        for robot, walls in self._close_walls.items():
            if self._alone:
                self._place, self.touching = slide(before, move, walls)
            elif length[robot]:
                self._place[robot], self.touching[robot] = slide(before.item(robot), move.item(robot), walls)

    def _look_around(self, places: Points, lengths: Floats, asking: Number) -> None:
        found, room = find_close_walls(self._walls, places, lengths, asking)
        kept = {robot: walls for robot, walls in self._close_walls.items() if not asking[robot]}
        self._close_walls = kept | found
        self._room = self._state(np.where(asking, room, self._room))

    def put(self, x: Floats, y: Floats, heading: Floats) -> None:
        """`place`, for poses that are known to be clear of the walls."""
        self._place = self._state(x + 1j * y)
        self._room, self._close_walls = self._state(0.0), {}
        self.touching, self.fallen = self._state(False), self._state(False)
        self._face(self._state(heading))

    def _face(self, heading: Number) -> None:
        self.heading = heading % 360 % 360  # once would turn -1e-20 into 360
        self._facing = 1j * turned_left(self.heading * (-math.pi / 180))

    def _state(self, values: Number) -> Number:
        """numpy is slow on arrays of one, so a lone robot keeps plain numbers."""
        if self._alone:
            return np.asarray(values).item()
        return np.full(len(self.worlds), values)


def _whole(lengths: Floats, dtype: DTypeLike = np.intp) -> Ints:
    return (lengths + 0.5).astype(dtype)
