"""The robot, as a program sees it. It is the same class whatever the link."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from bugbot.connection.frame import Frame, printable
from bugbot.errors import NoPiezoError, RobotBusyError
from bugbot.files import PathLike
from bugbot.robot import advice, arguments, moves
from bugbot.robot.access import exclusive
from bugbot.robot.arguments import number, percent
from bugbot.robot.showing import Showing
from bugbot_firmware import messages
from bugbot_firmware.motion import fit_motors, spin_for

if TYPE_CHECKING:
    from bugbot.data.recording import RecordingWriter
    from bugbot_sim.camera import Image

_IMAGE_LASTS = 0.2  # seconds; on a slow link, newer frames arrive while a picture does


class Robot(Showing):
    """Get one from `connect()`. Units are centimetres, seconds, degrees and percent.

    The motors stop half a second after the last motion command. `wait` and the blocking moves keep
    them going; reading a sensor does not. Threads may share a robot.
    """

    _image: tuple[Frame, Image] | None = None

    @property
    def wifi_address(self) -> str | None:
        """Where the robot said that it listens, if it was on Wi-Fi when it greeted us."""
        address = self.connection.greeting.get("wifi")
        return printable(str(address)) if address else None

    @property
    def source(self) -> str:
        """Where samples come from, to keep with them: a robot's name, or the simulator and its world."""
        return self.address if self.simulator else self.name

    # Moving

    def drive(self, fwd: float, lat: float, rot: float = 0, *, guarded: bool = False) -> None:
        """Move forward, right and clockwise all at once, each from -100 to 100.

        Pass guarded=True when a net chooses the move: the robot then stops short of a wall too.
        Guarded or not, it sees only ahead, so a sideways part can take it off a desk.
        """
        fwd, lat, rot = (
            percent("drive(): fwd", fwd),
            percent("drive(): lat", lat),
            percent("drive(): rot", rot),
        )
        self._drive(fwd, lat, rot, guarded, not guarded)

    def steer(self, steering: float, speed: float = 50) -> None:
        """Drive along a curve, under the guard. Steering is -1 (hard left) to 1 (hard right)."""
        speed = percent("steer(): speed", speed)
        self._drive(speed, 0, spin_for(number("steer(): steering", steering, -1, 1), speed), guarded=True)

    def forward(self, speed: float = 50, distance: float | None = None) -> None:
        """Drive forward. With a distance, go that far and stop."""
        self._travel("forward", 1, 0, speed, distance)

    def backward(self, speed: float = 50, distance: float | None = None) -> None:
        """Drive backward. With a distance, go that far and stop."""
        self._travel("backward", -1, 0, speed, distance)

    def left(self, speed: float = 50, distance: float | None = None) -> None:
        """Slide left without turning. With a distance, go that far and stop."""
        self._travel("left", 0, -1, speed, distance)

    def right(self, speed: float = 50, distance: float | None = None) -> None:
        """Slide right without turning. With a distance, go that far and stop."""
        self._travel("right", 0, 1, speed, distance)

    def spin_left(self, speed: float = 50) -> None:
        """Spin anticlockwise on the spot."""
        self._drive(0, 0, -self._speed("spin_left", speed))

    def spin_right(self, speed: float = 50) -> None:
        """Spin clockwise on the spot."""
        self._drive(0, 0, self._speed("spin_right", speed))

    @exclusive
    def turn(self, degrees: float, speed: float = 30) -> None:
        """Turn clockwise by that many degrees, or anticlockwise if negative, and stop."""
        degrees, speed = number("turn(): degrees", degrees), self._speed("turn", speed)
        with self._blocking_move("turn()"):
            moves.Turn(self.status, lambda rot: self._drive(0, 0, rot), self._motors).by(degrees, speed)

    @exclusive
    def stop(self) -> None:
        """Stop the motors, and end any other thread's move."""
        if self.closed and self._access.is_cut_off:
            return
        self._access.check_open()
        self._motors.explain_last_command("stop() came", too_soon=0.02)
        self._motors.forget()
        self._change(messages.STOP)

    @exclusive
    def emergency_stop(self) -> None:
        """Stop the robot, whoever is driving it, and keep it still until `arm()`."""
        self._motors.forget()
        self._change(messages.EMERGENCY_STOP)

    @exclusive
    def arm(self) -> None:
        """Allow motion again after an emergency stop. The robot stays still until it is told to move."""
        # The robot stays latched unless we show that we know of its latest stop.
        self._senses.expect_change()
        if self._change(messages.ARM, self.status().emergency_stops) != messages.DONE:
            raise RobotBusyError("Someone pressed emergency stop again just now. Ask them why, then arm().")
        self.connection.rebooted = False
        self._motors.arm()
        self.status()

    @exclusive
    def wait(self, seconds: float) -> None:
        """Let time pass. A moving robot keeps moving."""
        seconds = number("wait(): seconds", seconds, 0)
        self.connection.link.now()  # a pause before this call still counts
        with self.ignoring_pauses():
            self._motors.keep_going(seconds)

    @exclusive
    def clock(self) -> float:
        """Seconds of robot time since `connect()`."""
        return self.connection.listen(self._link.poll_seconds) - self.connection.started_at

    # Sensing

    def sensors(self) -> Frame:
        """The newest frame. It waits rather than give a stale one, and raises TimeoutError after 2 s."""
        return self._senses.newest_frame()

    def next_frame(self) -> Frame:
        """Wait for a frame that was measured after this call."""
        return self._senses.next_frame()

    def status(self) -> Frame:
        """The newest report, which keeps coming even if the range sensor has failed."""
        return self._senses.status()

    def frames(self, seconds: float | None = None) -> Iterator[Frame]:
        """Each new frame, for ever or for that many seconds. A slow loop skips frames, never lags."""
        return self._senses.frames(math.inf if seconds is None else number("frames(): seconds", seconds))

    def readings(self) -> list[int]:
        """The 16 readings: the two level rows of the grid, each from left to right."""
        return self.sensors().readings

    def tof_grid(self) -> list[int]:
        """All 64 distances, row by row from the top. 400 means no valid return."""
        return self.sensors().grid

    def distance(self) -> int:
        """How far it is to the nearest thing straight ahead."""
        return self.sensors().distance

    def heading(self) -> float:
        """Degrees clockwise from where the robot first faced, 0 to 360."""
        return self.status().heading

    def position(self) -> tuple[float, float]:
        """The robot's guess at how far right and forward it is of where it started."""
        x, y = self.status().position
        return round(x, 2) + 0.0, round(y, 2) + 0.0  # adding 0.0 turns -0.0 into 0.0

    def velocity(self) -> tuple[float, float]:
        """The robot's guess at its speed to its own right and ahead, in cm/s."""
        right, ahead = self.status().velocity
        return round(right, 2) + 0.0, round(ahead, 2) + 0.0

    def imu(self) -> tuple[float, float, float]:
        """Heading, pitch and roll."""
        frame = self.status()
        return frame.heading, *frame.tilt

    @exclusive
    def reset_heading(self) -> None:
        """Call the way that the robot faces now 0."""
        self.connection.count_from(self.status().position, 0.0)

    @exclusive
    def reset_position(self) -> None:
        """Call the place where the robot is now (0, 0)."""
        self.connection.count_from((0.0, 0.0), self.status().heading)

    def battery(self) -> int:
        """Charge left, in percent."""
        return self.status().battery

    def bumped(self) -> bool:
        """True for about 0.3 s after a knock."""
        return self.status().bumped

    @exclusive
    def camera_image(self, width: int = 32, height: int = 24) -> list[list[tuple[int, int, int]]]:
        """Rows of (r, g, b) from the top, up to 64 by 48. Only the simulator has a camera."""
        from bugbot.robot.camera import take_image

        self.connection.listen(self._link.poll_seconds)
        return [[(r, g, b) for r, g, b in row] for row in take_image(self.connection, width, height).tolist()]

    @exclusive
    def frame_image(self) -> Image:
        """The camera's whole picture, as an array, to go with the last frame. It is fetched only once."""
        from bugbot.robot.camera import take_image

        frame = self._senses.handed_over
        is_recent = self._connection.frame.time - frame.time < _IMAGE_LASTS
        if not (self._image and self._image[0] is frame and is_recent):
            self._image = frame, take_image(self.connection)
        return self._image[1]

    # The rest

    @exclusive
    def led(
        self,
        colour: str | float | None = None,
        g: float | None = None,
        b: float | None = None,
        *,
        r: float | None = None,
    ) -> None:
        """Light the LED: led("red"), led("#FF8000") or led(255, 128, 0)."""
        if not self._access.is_cut_off:
            self.connection.request(messages.LED, *arguments.colour(colour if r is None else r, g, b))

    @exclusive
    def servo(self, index: int, angle: float) -> None:
        """Turn servo 0 or 1 to an angle from 0 to 180."""
        if number("servo(): index", index) not in (0, 1):
            raise ValueError(f"There is no servo {index!r}. The robot has servos 0 and 1.")
        degrees = round(number("servo(): angle", angle, 0, 180))
        self.connection.refresh()
        self._motors.send_once(messages.SERVO, int(index), degrees)

    @exclusive
    def tone(self, freq: float, seconds: float | None = None) -> None:
        """Sound 100 to 10,000 Hz; 0 is silence. With `seconds`, wait that long and then go quiet."""
        hertz = round(number("tone(): freq", freq, 0, messages.HIGHEST_TONE))
        seconds = None if seconds is None else number("tone(): seconds", seconds, 0)
        self.connection.refresh()
        status, reason = self.connection.request(messages.TONE, hertz)
        if status == messages.UNKNOWN:
            raise NoPiezoError("This robot's firmware is too old for tone(). Run `bugbot deploy`.")
        if reason == b"no piezo":
            raise NoPiezoError("This robot has no piezo, so it cannot make a sound. Use led() instead.")
        if seconds is not None:
            try:
                self.wait(seconds)
            except KeyboardInterrupt:
                self._connection.send(messages.TONE, 0)  # there is no time to wait for an answer
                raise
            self.no_tone()

    def no_tone(self) -> None:
        """Go quiet."""
        if not self._access.is_cut_off:
            self.tone(0)

    @contextmanager
    def recording(self, path: PathLike) -> Iterator[RecordingWriter]:
        """Record every frame while the block runs, whoever is driving."""
        connection, newest = self.connection, 0

        def add(frame: Frame) -> None:
            nonlocal newest
            if frame.sequence > newest:  # reports go on when the sensor stalls
                newest = sys.maxsize  # and so it stays, if the disk is full: stop() must still work
                writer.add(frame)
                newest = frame.sequence

        with self.open_recording(path) as writer:
            connection.on_report += (add,)
            try:
                yield writer
            finally:
                with self._access.lock:
                    connection.on_report = tuple(each for each in connection.on_report if each is not add)

    def open_recording(self, path: PathLike, camera: bool = False) -> RecordingWriter:
        """A new recording to `add` this robot's frames to, with its camera's pictures if wanted."""
        from bugbot.data.recording import RecordingWriter  # these need numpy, which is slow to import
        from bugbot.robot.camera import need_camera

        if camera:
            need_camera(self.connection)
        return RecordingWriter(path, self.source, camera=self.frame_image if camera else None)

    @exclusive
    def let_net_drive(self, checksum: int, speed: float) -> None:
        """Let the uploaded net drive for the next half second. `bugbot.pilot.drive(onboard=True)` uses it."""
        self._access.check_open()
        self._motors.send(messages.PILOT, checksum, round(number("speed", speed, 0, 100) * 100), 0)

    @exclusive
    def test_motors(self, first: float, second: float, third: float, fourth: float) -> None:
        """Run the board's four outputs, in percent, with no mixing or calibration, as `doctor` does."""
        outputs = [round(percent("A motor's power", power)) for power in (first, second, third, fourth)]
        self._access.check_open()
        self._motors.send(messages.TEST_MOTORS, *outputs)

    def _speed(self, call: str, speed: float) -> float:
        speed = percent(f"{call}(): speed", speed)
        if speed < 0:
            self._motors.adviser.explain_negative_speed(call)
        return max(speed, 0.0)

    @exclusive
    def _drive(
        self, fwd: float, lat: float, rot: float, guarded: bool = False, by_learner: bool = True
    ) -> bool:
        self._access.check_open()
        frame = self._connection.frame
        if fwd > 0 and not (frame.stops_at_edges or frame.dark_floor):
            self._motors.adviser.say(advice.OLD_FIRMWARE)
        elif not frame.sequence and fwd > 0 and by_learner and _is_starting(frame):
            self.next_frame()  # it has just been switched on, and will not go forward until it can see
        fwd, lat, rot = fit_motors(fwd, lat, rot)
        ahead, right, clockwise = round(fwd * 100), round(lat * 100), round(rot * 100)
        return self._motors.send(messages.DRIVE, ahead, right, clockwise, guarded, by_learner=by_learner)

    @exclusive
    def _travel(self, call: str, ahead: int, right: int, speed: float, distance: float | None) -> None:
        speed = self._speed(call, speed)
        if distance is None:
            self._drive(ahead * speed, right * speed, 0)
            return
        distance = number(f"{call}(): distance", distance)
        if distance < 0:
            raise ValueError(f"distance must be 0 or more, not {distance:g}. To reverse, use backward().")
        arrived = False
        with self._blocking_move("a move by distance"):
            start = self.status()
            if speed >= 0.01 and distance and self._drive(ahead * speed, right * speed, 0):
                arrived = moves.travel(self.status, self._motors, start, distance, speed)
        if arrived:
            self.wait(moves.COAST_SECONDS)

    @contextmanager
    def _blocking_move(self, call: str) -> Iterator[None]:
        self.connection.link.now()  # a pause before this call still counts
        self._motors.explain_before_move(call)
        with self.ignoring_pauses(), self.one_move() as was_cut_short:  # then the robot is another thread's
            try:
                yield
            except BaseException:
                if not was_cut_short():
                    self.let_go()  # after Ctrl-C or a lost link, there is no time to wait for an answer
                raise
            if not was_cut_short():
                self.stop()

    def _change(self, kind: int, *values: int) -> int:
        status, _ = self.connection.request(kind, *values)
        self._senses.expect_change()
        return status


def _is_starting(frame: Frame) -> bool:
    return frame.stops_at_edges and not frame.latched and "range sensor" not in frame.faults
