"""Short, watched moves, and measurements between them.

Trial settings are applied here on the laptop, so the robot keeps its old ones until the very end.
"""

from collections.abc import Sequence
from typing import NamedTuple

from bugbot.connection.frame import Frame
from bugbot.errors import BugBotError
from bugbot.robot import Robot
from bugbot_firmware.boards.calibration import Calibration
from bugbot_firmware.motion import mix, shortest_turn
from bugbot_sim.geometry import Floats

from .sight import Wall, find_wall, nearest_ahead, regrid, sees_mat, steady_grid
from .stored import Settings

CLOSEST = 9.0  # cm from the sensor to the wall, at which any move is given up
_LOOK_FRAMES = 8
_COAST_SECONDS = 0.6
_STEP_SECONDS = 0.05
_BLIND_SECONDS = 0.3


class CalibrationError(BugBotError):
    """The readings made no sense, so nothing was stored."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} The robot keeps its old settings.")


class Pulse(NamedTuple):
    seconds: float
    turned: float  # degrees, by the gyro


class Rig:
    """A robot in front of a wall."""

    def __init__(self, robot: Robot, stored: Settings) -> None:
        self.robot = robot
        self.stored = stored
        self.trial = dict(stored)
        self._heading = 0.0  # as the robot reports it, but without wrapping at 360
        self._last = robot.next_frame()

    @property
    def heading(self) -> float:
        """Degrees turned since the start; clockwise once the trial's gyro_sign is right."""
        return float(self._heading * self.stored["gyro_sign"] * self.trial["gyro_sign"])

    def outputs_for(self, fwd: float, lat: float, rot: float) -> list[float]:
        """The board's outputs, in percent, that the firmware would set with the trial settings."""
        outputs = [0.0] * 4
        Calibration(self.trial).set_outputs(mix(fwd, lat, rot), outputs)
        return [100 * output for output in outputs]

    def look(self) -> Floats:
        """A steady grid, as the robot reports it."""
        return steady_grid([self._follow(self.robot.next_frame()) for _ in range(_LOOK_FRAMES)])

    def wall(self, angle: float | None = None) -> Wall:
        wall = find_wall(regrid(self.look(), self.stored, self.trial), angle)
        if not wall:
            raise CalibrationError(
                "The robot lost sight of the wall. Use a flat one, at least 60 cm wide, and keep hands clear."
            )
        return wall

    def pulse(
        self,
        outputs: Sequence[float] | Floats,
        seconds: float,
        most_turn: float = 25,
        most_travel: float = 11,
        on_the_spot: bool = False,
    ) -> Pulse:
        """Run the motors for `seconds`, or until the robot has turned or gone that far, and let it settle."""
        robot, link = self.robot, self.robot.connection.link
        self._follow(robot.next_frame())
        self._check(on_the_spot)
        start_heading, start_gap = self.heading, nearest_ahead(self._grid())
        try:
            robot.test_motors(*map(round, outputs))
            started_at = link.now()
            while (left := started_at + seconds - link.now()) > 1e-6:
                robot.wait(min(left, _STEP_SECONDS))
                self._follow(robot.connection.frame)
                self._check(on_the_spot)
                travelled = 0 if on_the_spot else abs(nearest_ahead(self._grid()) - start_gap)
                if abs(self.heading - start_heading) >= most_turn or travelled >= most_travel:
                    break
            robot.stop()
            ran_for = link.now() - started_at
        except BaseException:
            robot.let_go()
            raise
        robot.wait(_COAST_SECONDS)
        self._follow(robot.next_frame())
        return Pulse(ran_for, self.heading - start_heading)

    def _follow(self, frame: Frame) -> Frame:
        self._heading += shortest_turn(frame.heading - self._last.heading)
        self._last = frame
        return frame

    def _grid(self) -> Floats:
        return regrid(steady_grid([self._last]), self.stored, self.trial)

    def _check(self, on_the_spot: bool) -> None:
        frame, connection = self._last, self.robot.connection
        if frame.latched or frame.battery_flat or frame.faults:
            cause = "stopped or restarted" if frame.latched else "let down by its battery or a chip"
            raise CalibrationError(f"The robot was {cause}. Run `bugbot doctor`.")
        if connection.link.now() - connection.frame_made_at + frame.ranges_delay > _BLIND_SECONDS:
            raise CalibrationError("The range sensor's frames stopped coming. Run `bugbot doctor`.")
        if frame.bumped:
            raise CalibrationError("The robot bumped into something. Clear a hand's width all round it.")
        grid = self._grid()
        if not on_the_spot and nearest_ahead(grid) < CLOSEST:
            raise CalibrationError("The robot came too near to something. Start it 25 cm from the wall.")
        if not on_the_spot and not sees_mat(grid):
            raise CalibrationError("The robot lost sight of the mat. Keep it away from the desk's edge.")
